"""An edit reruns only the trials that it can affect."""

import pickle
import shutil
import uuid

import pytest

import seatrial as st
from seatrial.settings import load_settings

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

EVERYTHING = {"oracle", "nop", "case:alone", "case:after"}
FILES = {
    "cases/alone.sh": "true\n",
    "cases/after.sh": "true\n",
    "seatrial.toml": """
        case = [
          {name = "alone", expect = "fail", reason = "It does nothing."},
          {name = "after", expect = "pass", reason = "It is the solution.", after_oracle = true},
        ]
    """,
}


def trials(path, **options):
    gate = st.load(path).check(quick=True, only=["oracle", "nop", "cases"], **options)
    return {t.agent: t for check in gate.checks for item in check.evidence for t in item.trials}


def rerun(path, **options):
    found = trials(path, **options)
    assert set(found) == EVERYTHING
    return {agent for agent, trial in found.items() if not trial.cached}


def append(file, text):
    file.write_text(f"{file.read_text()}\n{text}\n")


@pytest.fixture
def checked(make_task):
    """A task that no earlier run of the suite has seen, checked once."""
    path = make_task(FILES | {"tests/unique.txt": uuid.uuid4().hex})
    assert rerun(path) == EVERYTHING
    return path


def test_an_edit_reruns_only_what_it_can_affect(checked):
    assert rerun(checked) == set()
    for file, text, affected in [
        ("instruction.md", "Please.", set()),
        ("task.toml", "[metadata]\ndifficulty = 'easy'", set()),
        ("seatrial.toml", "capability = 'Writing.'", set()),
        ("cases/alone.sh", "# Edited.", {"case:alone"}),
        ("solution/solve.sh", "# Edited.", {"oracle", "case:after"}),
        ("tests/test.sh", "# Edited.", EVERYTHING),
        ("task.toml", "[verifier]\ntimeout_sec = 77", EVERYTHING),
        ("environment/Dockerfile", "ENV EDITED=1", EVERYTHING),
    ]:
        append(checked / file, text)
        assert rerun(checked) == affected, file


def test_an_unchanged_task_runs_no_trial_of_any_check(make_task):
    task = st.load(make_task(FILES))
    first, second = task.check(), task.check()
    shown = [t for check in second.checks for item in check.evidence for t in item.trials]
    assert {trial.cached for trial in shown} == {True}
    assert [check.summary for check in second.checks] == [check.summary for check in first.checks]


def test_the_cache_can_be_turned_off(checked):
    assert rerun(checked, cache=False) == EVERYTHING


def test_a_deleted_or_damaged_trial_is_a_miss(checked):
    found = trials(checked)
    shutil.rmtree(found["nop"].path)
    (found["oracle"].path / "result.json").write_text("{")
    assert rerun(checked) == {"nop", "oracle"}
    assert rerun(checked) == set()


def test_a_damaged_entry_is_a_miss(checked):
    damage = {"nop": b"", "oracle": b"\x80garbage", "case:alone": pickle.dumps(7)}
    found = trials(checked)
    for entry in (load_settings().cache_dir / "checks/by-content").glob("?" * 32):
        for agent, data in damage.items():
            if found[agent].path.name.encode() in entry.read_bytes():
                entry.write_bytes(data)
    assert rerun(checked) == set(damage)


def test_a_failure_is_kept_like_a_pass(checked):
    append(checked / "solution/solve.sh", "rm /app/out.txt; exit 1")
    first, second = trials(checked)["oracle"], trials(checked)["oracle"]
    assert (first.reward, first.cached) == (0, False)
    assert (second.reward, second.cached, second.path) == (0, True, first.path)
