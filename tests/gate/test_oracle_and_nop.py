from pathlib import Path

import pytest

import seatrial as st
from seatrial.gate.explain import located
from seatrial.gate.results import Evidence
from seatrial.gate.run import TRIAL_CHECKS
from seatrial.results import Trial

pytestmark = pytest.mark.usefixtures("any_engine")


def check(path, name, *, quick=True):
    return st.load(path).check(only=[name], quick=quick)[name]


def test_the_oracle_is_tried_five_times(make_task):
    result = check(make_task(), "oracle", quick=False)
    assert (result.status, len(result.evidence[0].trials)) == ("pass", 5)


@pytest.mark.parametrize(
    ("code", "status"),
    [('open("/app/out.py")', "pass"), ("import out", "pass"), ("import other", "review")],
)
def test_tests_may_stop_at_the_missing_work_and_at_nothing_else(make_task, code, status):
    script = f"python -c '{code}'; echo $((! $?)) > /logs/verifier/reward.txt"
    files = {
        "instruction.md": "Write /app/out.py.",
        "solution/solve.sh": "touch /app/out.py /app/other.py",
        "tests/test.sh": f"#!/bin/bash\n{script}",
    }
    assert check(make_task(files), "nop").status == status


def test_an_input_that_the_image_lacks_is_named(make_task):
    files = {"instruction.md": "Sort /app/in.txt.", "solution/solve.sh": "sort /app/in.txt"}
    [evidence] = check(make_task(files), "oracle").evidence
    assert "mentions /app/in.txt, which was not there" in evidence.advice


@pytest.mark.parametrize(
    ("file", "script"),
    [
        ("solution/solve.sh", "jq -n 1 > out.txt"),
        ("solution/solve.sh", "/usr/bin/jq -n 1 > out.txt"),
        ("solution/solve.sh", "echo 1 | xargs jq -n > out.txt; true"),
        ("solution/solve.sh", "python -c 'import subprocess; subprocess.run([\"jq\"])'"),
        ("tests/test.sh", "jq . out.txt; echo $((! $?)) > /logs/verifier/reward.txt"),
    ],
)
def test_a_program_that_the_image_lacks_is_named(make_task, file, script):
    [evidence] = check(make_task({file: f"#!/bin/bash\n{script}"}), "oracle").evidence
    assert evidence.status == "fail"
    assert "jq. Install it in environment/Dockerfile" in evidence.advice


@pytest.mark.parametrize(
    ("script", "advice"),
    [
        ("echo done > /app/out.txt", "chown -R nobody /app`"),
        ('python -c \'open("out.txt", "w")\'', "chown -R nobody /app`"),
        ("cat /etc/shadow", "Correct the solution."),
    ],
)
def test_a_folder_that_the_user_cannot_write_is_named(make_task, enforces_users, script, advice):
    if not enforces_users():
        pytest.skip("needs an engine with several users")
    dockerfile = "FROM python:3.11-slim\nWORKDIR /app\nUSER nobody\n"
    task = make_task({"environment/Dockerfile": dockerfile, "solution/solve.sh": script})
    [evidence] = check(task, "oracle").evidence
    assert (evidence.status, advice in evidence.advice) == ("fail", True)


@pytest.mark.local
@pytest.mark.parametrize(
    ("files", "verdict", "nop"),
    [
        ({}, "inconclusive", "pass"),
        ({"solution/solve.sh": "python -c 'import newer'"}, "inconclusive", "pass"),
        ({"tests/test.sh": "python -c 'import newer'"}, "inconclusive", "skipped"),
        ({"tests/test.sh": "echo 1 > /logs/verifier/reward.txt"}, "fail", "fail"),
    ],
)
def test_a_stand_in_with_another_python_proves_no_pass_and_no_failure(
    make_task, files, verdict, nop
):
    task = make_task({"environment/Dockerfile": "FROM python:3.99-slim\nWORKDIR /app\n", **files})
    gate = st.load(task).check(only=["oracle", "nop"], quick=True)
    assert (gate.verdict, gate["oracle"].status, gate["nop"].status) == (verdict, "skipped", nop)
    [evidence] = [item for item in gate["oracle"].evidence if item.status != "pass"]
    assert "python:3.99-slim has Python 3.99, but Python 3." in evidence.message
    assert evidence.advice.startswith("For a true answer, check the task on Docker")


@pytest.mark.local
def test_a_build_that_fails_on_another_python_says_so(make_task):
    task = make_task({"environment/Dockerfile": "FROM python:3.99-slim\nRUN false\n"})
    failure, excuse = check(task, "oracle").evidence
    assert (failure.status, "has Python 3.99, but" in excuse.message) == ("error", True)


def test_a_check_that_crashes_does_not_hide_the_others(make_task, monkeypatch):
    monkeypatch.setitem(TRIAL_CHECKS, "nop", lambda trials: 1 / 0)
    gate = st.load(make_task()).check(only=["oracle", "nop"], quick=True)
    assert (gate["oracle"].status, gate["nop"].status) == ("pass", "error")
    assert "ZeroDivisionError" in gate["nop"].summary


@pytest.mark.slow
@pytest.mark.parametrize(
    ("command", "cause", "quote"),
    [
        ("py-test /tests", "A tool is missing", "py-test: command not found"),
        ("python -S -m pytest /tests", "not installed for this Python", "No module named pytest"),
        ("python -m pytest /app", "No test was collected", "collected 0 items"),
        ("pip install --retries 1 six && pytest /tests", "no network", "name resolution"),
    ],
)
def test_a_verifier_that_runs_no_test_is_quoted(shared_task, command, cause, quote):
    task = shared_task({"task.toml": "environment.allow_internet = false"}, command)
    gate = st.load(task).check(quick=True)
    [evidence] = gate["oracle"].evidence
    assert (gate.verdict, gate["nop"].status) == ("fail", "review")
    assert "No test ran" in evidence.message
    assert cause in evidence.message
    assert quote in evidence.quote


@pytest.mark.slow
def test_a_failing_test_is_named_with_its_line(shared_task):
    [evidence] = check(shared_task({"solution/solve.sh": "echo no > out.txt"}), "oracle").evidence
    assert "test_out" in evidence.quote
    assert (evidence.status, evidence.file, evidence.line) == ("fail", "tests/test_out.py", 5)


def test_a_crashing_solution_is_quoted_with_its_line(make_task):
    [evidence] = check(make_task({"solution/solve.sh": "#!/bin/bash\nawkk"}), "oracle").evidence
    assert "awkk: command not found" in evidence.quote
    assert (evidence.file, evidence.line) == ("solution/solve.sh", 2)


@pytest.mark.slow
def test_skipped_tests_are_never_a_healthy_pass(shared_task):
    task = shared_task({"tests/test_out.py": "import pytest\ndef test_a(): pytest.skip('later')"})
    result = check(task, "oracle")
    assert (result.status, "skipped" in result.evidence[0].message) == ("fail", True)


def test_a_task_without_a_solution_is_inconclusive(make_task):
    gate = st.load(make_task({"solution/solve.sh": None})).check(quick=True)
    assert (gate.verdict, gate["oracle"].status, gate["nop"].status) == (
        "inconclusive",
        "skipped",
        "pass",
    )


def test_a_failed_build_is_an_error_and_not_a_failed_attempt(make_task):
    task = make_task({"environment/Dockerfile": "FROM python:3.11-slim\nRUN false\n"})
    gate = st.load(task).check()
    assert (gate.verdict, gate["oracle"].status, gate["cheats"].status) == (
        "inconclusive",
        "error",
        "skipped",
    )
    [evidence] = gate["oracle"].evidence
    assert (evidence.file, evidence.line) == ("environment/Dockerfile", 2)


@pytest.mark.parametrize(
    ("script", "status", "words"),
    [
        ("echo 0.5 > /logs/verifier/reward.txt", "fail", "earned 0.5"),
        ("set -e; cat out.txt; echo 1 > /logs/verifier/reward.txt", "fail", "gave no reward"),
        (
            "python -c 'assert False'; echo $((! $?)) > /logs/verifier/reward.txt",
            "pass",
            "earned 0",
        ),
    ],
)
def test_doing_nothing(make_task, script, status, words):
    result = check(make_task({"tests/test.sh": script}), "nop")
    assert (result.status, words in result.summary) == (status, True)


def test_an_output_that_is_not_an_artifact_is_named(make_task):
    config = '[verifier]\nenvironment_mode = "separate"\nartifacts = ["/app/out.txt"]'
    gate = st.load(make_task({"task.toml": config})).check(quick=True)
    assert "above the first [table]" in gate["lint"].evidence[0].advice
    assert "wrote /app/out.txt, but only artifacts reach" in gate["oracle"].evidence[0].advice


def test_a_template_that_has_lost_its_test_script_does_not_load(tmp_path):
    task = st.new(tmp_path / "task")
    (task.path / "tests/test.sh").unlink()
    [evidence] = task.check()["lint"].evidence
    assert (evidence.status, evidence.file) == ("fail", "tests/test.sh")


def test_an_address_after_a_files_name_is_no_line_number(make_task):
    evidence = Evidence("error", "", trials=(Trial(Path("trial"), "task", make_task(), "nop"),))
    assert located(evidence, "environment/Dockerfile: 127.0.0.1:5000 is down").line is None
    assert located(evidence, "environment/Dockerfile:12: it failed").line == 12


SKIPS = """\
import unittest
class Work(unittest.TestCase):
    def test_one(self): pass
    @unittest.skip("needs a second core")
    def test_two(self): pass
result = unittest.main(exit=False, verbosity=2).result
print(int(not result.skipped), file=open("/logs/verifier/reward.txt", "w"))
"""


def test_a_skipped_test_is_named_with_the_limit_behind_it(make_task):
    files = {"tests/test.sh": "#!/bin/bash\npython /tests/check.py", "tests/check.py": SKIPS}
    task = make_task({**files, "task.toml": "[environment]\ncpus = 1\n"})
    evidence = check(task, "oracle").evidence[0]
    assert "test_two" in evidence.message
    assert (evidence.file, evidence.line) == ("tests/check.py", 4)
    assert "cpus = 1" in evidence.advice


@pytest.mark.parametrize(
    ("solve", "advice"),
    [
        ("mkdir -p /opt/lib/ledger; touch /opt/lib/ledger/__init__.py", "Set PYTHONPATH=/opt/lib"),
        ("true", "Install it in the Dockerfile"),
    ],
)
def test_a_module_that_is_off_the_tests_path_is_found(make_task, solve, advice):
    test = "#!/bin/bash\npython -c 'import ledger'; echo $((! $?)) > /logs/verifier/reward.txt"
    task = make_task({"solution/solve.sh": f"#!/bin/bash\n{solve}", "tests/test.sh": test})
    assert advice in check(task, "oracle").evidence[0].advice


def test_a_solution_that_passed_before_is_told_what_has_changed(make_task):
    task = make_task()
    assert check(task, "oracle").status == "pass"
    (task / "solution/solve.sh").write_text("#!/bin/bash\ntrue\n")
    (task / "tests/data.txt").write_text("new")
    advice = check(task, "oracle").evidence[0].advice
    assert "you have changed solution/solve.sh; added tests/data.txt." in advice
