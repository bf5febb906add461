"""A task's page, pressed as its hosts press it, with real trials behind it."""

import uuid

import pytest

from seatrial.gate.trials import GateOptions
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.workbench.page import Action
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

from ..waiting import wait_until

ENDLESS = {"solution/solve.sh": "#!/bin/bash\nsleep 600\n"}
SHARING = "shared-verifier"
SHARED = {"task.toml": "[agent]\ntimeout_sec = 60\n"}


def press(page, button, /, **fields):
    """Press a button, and wait for any run that it starts."""
    effects = page.act(Action(button, fields))
    wait_until(lambda: page.session.run is None)
    return effects


def is_running_the_agent(session):
    return (run := session.run) and run.progress and "the agent" in "".join(run.progress.activities)


@pytest.fixture
def open_page(make_task):
    sessions = []

    def make(files=()):
        sessions.append(TaskSession(make_task(files), lambda _: None))
        return TaskPage(sessions[-1])

    yield make
    for session in sessions:
        session.close(wait=True)


@pytest.fixture
def cheated(open_page, any_engine):
    """A page whose task shares its verifier, and the card that proves it."""
    page = open_page(SHARED)
    page.session.check(GateOptions(only=["oracle", "nop", "cheats"]))
    wait_until(lambda: page.session.run is None)
    return page, next(
        card for card in page.board().cards() if card.can_harden and card.evidence.id == SHARING
    )


def test_looking_and_saving_run_nothing(open_page, tmp_path, monkeypatch):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    page = open_page()
    page.html()
    press(page, "tab", tab="matrix")
    (page.session.path / "instruction.md").write_text("Something else.")
    page.session.notice_saves()

    assert page.session.run is None
    assert "Something else." in page.html()
    assert not (tmp_path / "cache").exists()


def test_each_file_is_a_button_and_a_crowd_is_counted(open_page):
    data = {f"environment/data/{number:02}.csv": "" for number in range(25)}
    page = open_page({"tests/<b>.py": "", **data})
    press(page, "tab", tab="files")

    for name in ("instruction.md", "solution/solve.sh", "tests/&lt;b&gt;.py"):
        assert f'data-file="{name}"' in page.html()
    assert "has 5 more" in page.html()


@pytest.mark.parametrize(
    ("button", "fields", "words"),
    [
        ("open", {"file": "../../etc/hostname"}, "has no file"),
        ("open", {"file": "a\0b"}, "has no file"),
        ("trial", {"trial": "/etc"}, "no longer on the board"),
        ("accept", {"card": "gone", "reason": "Why not."}, "no longer on the board"),
        ("fix", {"finding": "gone"}, "no longer on the board"),
        ("apply", {"proposal": "gone"}, "Nothing was written"),
        ("dance", {}, "There is no action"),
    ],
)
def test_a_stale_or_wrong_action_says_so(open_page, button, fields, words):
    page = open_page()
    assert not press(page, button, **fields)
    assert words in page.html()


def test_a_notebook_is_made_once(open_page):
    page = open_page()
    notebook = page.session.path / "task.ipynb"
    press(page, "notebook")
    assert "Board(task)" in notebook.read_text()

    notebook.write_text("mine")
    assert press(page, "notebook")[0]["path"] == str(notebook)
    assert notebook.read_text() == "mine"


@pytest.mark.slow
def test_a_newer_save_cancels_the_older_run(open_page, make_task, any_engine):
    page = open_page(ENDLESS)
    page.act(Action("check-on-save"))
    wait_until(lambda: is_running_the_agent(page.session))
    older = page.session.run

    make_task()  # Written as another editor would, with no word to the session.
    wait_until(lambda: page.session.run is None)

    assert older.cancel.requested
    assert page.board().headline.title == "Passes so far"


@pytest.mark.slow
def test_a_trial_that_met_a_save_is_not_cached_for_the_older_files(
    open_page, make_task, any_engine
):
    slow = {"solution/solve.sh": f"# {uuid.uuid4()}\nsleep 2; echo done > out.txt"}
    page = open_page(slow)
    page.act(Action("quick-check"))
    wait_until(lambda: is_running_the_agent(page.session))
    make_task(slow | {"tests/test.sh": "echo 0 > /logs/verifier/reward.txt"})
    wait_until(lambda: page.session.run is None)

    make_task(slow)
    press(page, "quick-check")

    assert page.board().gate["oracle"].status == "pass"


@pytest.mark.slow
def test_a_proof_is_rerun_saved_as_a_case_and_accepted(cheated):
    page, card = cheated
    proof = card.evidence.trials[0]
    press(page, "rerun", trial=proof.name)
    assert (page.trial.agent, page.trial.reward) == (proof.agent, 1)
    assert page.trial.path != proof.path
    press(page, "back")

    press(page, "accept", card=card.key, reason=" ")
    assert "say why" in page.html()
    press(page, "save-case", card=card.key, expect="fail", reason="It does no work.")
    press(page, "accept", card=card.key, reason="We accept it.")

    settled = load_expectations(page.session.path)
    assert [(case.settles, case.expect) for case in settled.case] == [(card.evidence.id, "fail")]
    assert settled.reason_for(card.evidence.id) == "We accept it."


@pytest.mark.thorough
def test_hardening_writes_only_the_patch_that_was_shown(cheated):
    page, card = cheated
    config = page.session.path / "task.toml"
    press(page, "harden")
    assert "+environment_mode" in page.html()
    assert config.read_text() == SHARED["task.toml"]

    press(page, "apply", proposal=page.session.proposal.key)

    assert "separate" in config.read_text()
    assert card.evidence.id not in {item.id for item in page.board().gate["cheats"].evidence}


@pytest.mark.release
def test_an_edit_made_while_hardening_is_not_undone(make_task, any_engine):
    def save_meanwhile(_change):
        if session.run and session.run.progress:
            (session.path / "instruction.md").write_text("Write `done` to /app/out.txt, please.")

    slow = {"solution/solve.sh": f"# {uuid.uuid4()}\nsleep 1; echo done > out.txt"}
    session = TaskSession(make_task(SHARED | slow), save_meanwhile)
    page = TaskPage(session)
    press(page, "harden")

    assert session.proposal is None
    assert "changed while it was being hardened" in page.html()


@pytest.mark.release
def test_repairing_shows_one_patch_and_writes_nothing(cheated):
    page, _ = cheated
    press(page, "repair")
    assert page.session.proposal.title == "Repair"
    assert "+environment_mode" in page.html()
    assert (page.session.path / "task.toml").read_text() == SHARED["task.toml"]
