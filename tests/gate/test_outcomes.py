"""Real runners' output, read back to the line of the task that failed."""

import os
import subprocess
import sys

import pytest

from seatrial.gate.explain import failed_tests
from seatrial.gate.outcomes import failures_in, outcomes_of
from seatrial.results import Trial

PYTEST = """\
import json
def check(value):
    assert value == 2
class TestAll:
    def test_helper(self):
        check(1)
def test_library():
    json.loads("{")
def test_fine():
    print("other.py:1: not a frame")
"""
UNITTEST = """\
import unittest
class A(unittest.TestCase):
    def test_a(self):
        self.assertEqual(1, 2)
    def test_b(self): pass
unittest.main()
"""
SHELL = """\
fail() { echo "FAIL: $1"; }
echo "PASS: the report exists"
[ 1 = 2 ] || fail "the total is $((1 + 2)), which is wrong"
[ 1 = 1 ] || fail "the total is missing"
"""


def tried(tmp_path, name, text, *argv):
    tests, logs = tmp_path / "task" / "tests", tmp_path / "trial" / "verifier"
    for folder in (tests, logs):
        folder.mkdir(parents=True)
    (tests / name).write_text(text)
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PATH": os.environ["PATH"]}
    with (logs / "test-stdout.txt").open("w") as log:
        subprocess.run(
            [*argv, tests / name], cwd=logs, env=env, stdout=log, stderr=log, check=False
        )
    return Trial(logs.parent, "task", tests.parent, "nop", {"reward": 0})


def failed_lines(trial):
    return [[place.line for place in test.places] for test in failures_in(trial)]


@pytest.mark.parametrize("options", ["-q", "-rA --tb=short", "--tb=native", "--junitxml=r.xml"])
def test_pytest(tmp_path, options):
    trial = tried(tmp_path, "test_a.py", PYTEST, sys.executable, "-m", "pytest", *options.split())
    assert failed_lines(trial) == [[6, 3], [8]]
    evidence = failed_tests(trial, "fail", "No.", "")
    assert (evidence.file, evidence.line) == ("tests/test_a.py", 3)
    assert evidence.message == "No. Of 3 tests, 2 failed."


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (UNITTEST, [[4]]),
        ("def main():\n    assert 1 == 2\nmain()\n", [[3, 2]]),
        ("import sys\nn = 3\nsys.exit(f'expected four rows, and got {n}')\n", [[3]]),
        ("print('something that no line spells ' 'out'.upper()[::-1])\n", []),
    ],
)
def test_python_without_pytest(tmp_path, text, lines):
    assert failed_lines(tried(tmp_path, "check.py", text, sys.executable)) == lines


@pytest.mark.parametrize("options", [[], ["-v"]])
def test_unittest_counts_the_tests_that_it_does_not_name(tmp_path, options):
    text = UNITTEST.replace("main()", f"main(argv={['check', *options]})")
    trial = tried(tmp_path, "check.py", text, sys.executable)
    assert failed_tests(trial, "fail", "No.", "").message == "No. Of 2 tests, 1 failed."


def test_a_shell_script_that_marks_its_checks(tmp_path):
    trial = tried(tmp_path, "test.sh", SHELL, "bash")
    assert [test.status for test in outcomes_of(trial)] == ["passed", "failed"]
    assert failed_lines(trial) == [[3]]
