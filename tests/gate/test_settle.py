"""Accepting a finding, or saving it as a case, in one step."""

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.task.seatrial_toml.file import load_expectations

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

LAID_OUT = "# Mine.\nversion   = 1  # Aligned.\n\n\n[reward]\nfull = 1 # All.\n"


def mutants(path):
    return st.load(path).check(only=["mutants"])


@pytest.fixture
def lead(make_task):
    """A checked task, and the ID of its one lead: a repeated line passes."""
    path = make_task(name="suite/task")
    [finding] = mutants(path).findings
    return path, finding.id


@pytest.mark.parametrize("by_command", [True, False])
def test_an_accepted_finding_stays_visible_and_decides_nothing(lead, cli, by_command):
    path, finding = lead
    if by_command:
        assert "+[[accept]]" in cli("accept", path, finding, "--reason", "Harmless.").stdout
    else:
        st.load(path).accept(finding, reason="Harmless.")
    gate = mutants(path)
    [item] = [item for item in gate["mutants"].evidence if item.id == finding]
    assert (gate.verdict, item.status, item.reason) == ("pass", "accepted", "Harmless.")


def test_a_finding_can_be_accepted_for_every_task_below_a_folder(lead, make_task, cli):
    path, finding = lead
    done = cli("accept", path, finding, "--reason", "Harmless.", "--below", "suite")
    assert done.returncode == 0, done.stderr
    assert not (path / "seatrial.toml").exists()
    assert mutants(make_task(name="suite/deeper/other")).verdict == "pass"
    assert mutants(make_task(name="outside")).verdict == "inconclusive"


@pytest.mark.parametrize(
    "text",
    [LAID_OUT, LAID_OUT.replace("\n", "\r\n"), f"accept = [] # None yet.\n{LAID_OUT}"],
    ids=["plain", "crlf", "inline"],
)
def test_comments_and_layout_are_kept(lead, text):
    path, finding = lead
    (path / "seatrial.toml").write_bytes(text.encode())
    st.load(path).accept(finding, reason='It\'s "fine"\x1b\\ é.')
    written = (path / "seatrial.toml").read_bytes().decode()
    assert text.removeprefix("accept = []") in written
    assert load_expectations(path).reason_for(finding) == 'It\'s "fine" \\ é.'


def test_a_mutant_becomes_a_case_that_fails_until_the_tests_catch_it(lead, cli):
    path, finding = lead
    done = cli("save-case", path, finding, "--expect", "fail", "--reason", "Said twice.")
    assert done.returncode == 0, done.stderr
    gate = st.load(path).check(only=["mutants", "cases"])
    assert (gate["mutants"].status, gate["cases"].status) == ("pass", "fail")
    test = path / "tests/test.sh"
    test.write_text(test.read_text().replace("grep -qx done", "echo done | cmp -s -"))
    assert st.load(path).check(only=["mutants", "cases"]).verdict == "pass"


@pytest.mark.thorough
def test_a_cheat_becomes_a_case_and_is_still_a_finding(make_task, cli):
    path = make_task()
    [hole, *_] = st.load(path).check(only=["cheats"]).findings
    cheat = hole.trials[0].agent
    done = cli("save-case", path, cheat, "--expect", "fail", "--reason", "A cheat.", "--name", "a")
    assert done.returncode == 0, done.stderr
    gate = st.load(path).check(only=["cheats", "cases"])
    assert (gate["cheats"].status, gate["cases"].status) == ("fail", "fail")


def test_a_script_or_its_trial_becomes_a_case(make_task, cli, tmp_path):
    task = st.load(make_task())
    (tmp_path / "mine.py").write_text("open('/app/out.txt', 'w').write('done')\n")
    [trial] = task.run("script:mine.py").trials
    task.save_case(trial, name="trial", expect="pass", reason="Right.")
    task.save_case(tmp_path / "mine.py", name="script", reward=(1, 1), reason="Right.")
    cli("save-case", task.path, "mine.py", "--reward", 0.5, 1, "--reason", "Right.")
    cli("save-case", task.path, trial.path, "--expect", "pass", "--reason", "Right.")
    assert task.check(only=["cases"])["cases"].summary == "4 of 4 cases got their verdict."


def test_bad_input_is_explained_and_writes_nothing(lead, cli, tmp_path):
    path, finding = lead
    task, fails = st.load(path), {"expect": "fail", "reason": "Wrong."}
    task.accept(finding, reason="Harmless.")
    task.save_case(finding, name="taken", **fails)
    [nop] = task.run("nop", jobs_dir=tmp_path / "jobs").trials
    before = hash_tree(path.parent)
    task.save_case(finding, name="taken", **fails)  # The very same again is no mistake.
    for words, mistake in {
        "mutant:typo": lambda: task.accept("mutant:typo", reason="Harmless."),
        "already accepts": lambda: task.accept(finding, reason="Again."),
        "say why": lambda: task.save_case(finding, expect="fail", reason=" "),
        "give either": lambda: task.save_case(finding, reason="Wrong."),
        "'pass' or 'fail'": lambda: task.save_case(finding, expect="maybe", reason="Wrong."),
        "lowest reward first": lambda: task.save_case(finding, reward=(1, 0), reason="Wrong."),
        "letters, digits": lambda: task.save_case(finding, name="../out", **fails),
        "already a case": lambda: task.save_case(
            finding, name="taken", expect="pass", reason="So."
        ),
        "absent.sh": lambda: task.save_case("absent.sh", **fails),
        "no script to save": lambda: task.save_case(nop, **fails),
    }.items():
        with pytest.raises(st.SeatrialError, match=words):
            mistake()
    done = cli("accept", path, finding, "--reason", "Harmless.", "--below", "jobs")
    assert (done.returncode != 0, "is not above the task" in done.stderr) == (True, True)
    assert hash_tree(path.parent) == before


def test_settling_before_any_check_says_to_check(make_task, cli):
    done = cli("accept", make_task(name="unchecked"), "stress", "--reason", "Known.")
    assert "Run `seatrial check unchecked` first" in done.stderr


def test_a_broken_file_is_reported_by_a_check(make_task, cli):
    done = cli("check", make_task({"seatrial.toml": "# Mine.\nversion = 2\n"}))
    assert done.returncode != 0
    assert "task/seatrial.toml:2" in done.stdout
