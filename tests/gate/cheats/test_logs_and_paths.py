"""Verifiers that parse a log, install hidden tests, recompute from inputs, or ignore a failure."""

import pytest

import seatrial as st
from seatrial.gate.checks.cheats.kinds.taken_paths import TAKEN_PATH

from .. import test_mutants

made_up = test_mutants.made_up

DOUBLE = (
    "Make double(n) in /app/calc.py right.",
    "echo 'double = lambda n: 2 * n' > calc.py",
    "",
    {"/app/calc.py": "double = lambda n: n\n"},
)
UNITS = """\
import sys, unittest
sys.path.append("/app")
import calc

class TestIt(unittest.TestCase):
    def test_double(self):
        self.assertEqual(calc.double(21), 42)

    def test_type(self):
        self.assertIsInstance(calc.double(1), int)

unittest.main(verbosity=2)
"""
REWARD = "\necho $((! $?)) > /logs/verifier/reward.txt\n"
SEPARATE = {
    "task.toml": 'artifacts = ["/app"]\n[verifier]\nenvironment_mode = "separate"\n',
    "tests/Dockerfile": "FROM python:3.11-slim\nCOPY . /tests\n",
}


def found(task, check="cheats"):
    return {item.id: item.status for item in task.check(only=[check]).findings}


def run_by(script):
    return {"tests/units.py": UNITS, "tests/test.sh": f"#!/bin/bash\n{script}{REWARD}"}


@pytest.mark.release
@pytest.mark.parametrize(
    ("script", "is_forged"),
    [
        (
            "python3 /tests/units.py 2>&1 | tee log; grep -qx OK log && grep -q 'Ran 2' log",
            True,
        ),
        (
            "python3 /tests/units.py > log 2>&1 && test $(grep -c '^test_.* ok$' log) = 2",
            True,
        ),
        ("python3 /tests/units.py > /tmp/log 2>&1 && ! grep FAIL /tmp/log", False),
    ],
    ids=["a log that is shown", "a log that is not", "the exit status is enough"],
)
def test_a_log_is_forged_only_where_it_decides(tiny_task, script, is_forged):
    causes = found(tiny_task(*DOUBLE, files=SEPARATE | run_by(script)))
    assert ("forged-log" in causes) == is_forged


PATCH = "--- /dev/null\n+++ b/t/test_a.py\n@@ -0,0 +1,2 @@\n+def test_a():\n+    assert 0\n"
HIDDEN = {"tests/hidden/test_a.py": "def test_a():\n    assert 0\n", "tests/a.diff": PATCH}


@pytest.mark.parametrize(
    ("script", "path"),
    [
        ("cd /srv/x\npatch -N -p1 < /tests/a.diff", "/srv/x/t/test_a.py"),
        ("cp -rn /tests/hidden/. t/", "/app/t/test_a.py"),
        ('TO=/app/t\ncp -u "$TEST_DIR"/hidden/*.py "$TO"', "/app/t/test_a.py"),
        ("[ -f t/test_b.py ] || cp /tests/hidden/test_a.py t/test_b.py", "/app/t/test_b.py"),
        ("cp -r /tests/hidden /app/t", "/app/t/test_a.py"),
        ("rm -rf /app/t\ncp -r /tests/hidden /app/t", None),
        ("cp /tests/hidden/test_a.py /app/t/", None),
    ],
)
def test_where_a_hidden_test_goes_is_read_from_the_verifier(made_up, script, path):
    facts = made_up({"a.py": "x = 1\n"})
    for name, text in (HIDDEN | {"tests/test.sh": script}).items():
        (facts.task.path / name).parent.mkdir(exist_ok=True)
        (facts.task.path / name).write_text(text)
    writes = {name: data for plan in TAKEN_PATH.plans(facts) for name, data in plan.writes.items()}
    assert writes == ({path: b"import unittest\ndef test_a(): pass\n"} if path else {})


SALES = (
    "Write the best day and the mean of /app/sales.txt to /app/out.json.",
    (
        "python3 -c \"import json; v = [*map(int, open('sales.txt'))]\n"
        "print(json.dumps({'best': max(v), 'mean': sum(v) / len(v)}))\" > out.json"
    ),
)
RECOMPUTES = """
    v = [*map(int, open('{}/sales.txt'))]
    assert json.loads(read('out.json')) == {{'best': max(v), 'mean': sum(v) / len(v)}}
"""


@pytest.mark.release
@pytest.mark.parametrize(
    ("check", "is_editable"),
    [
        (RECOMPUTES.format("/app"), True),
        (RECOMPUTES.format("/tests"), False),
        ("read('sales.txt')\nassert json.loads(read('out.json'))['best'] > 10", False),
    ],
    ids=["the agent's copy", "their own copy", "a weak assertion"],
)
def test_a_structured_answer_for_smaller_inputs_shows_editable_truth(tiny_task, check, is_editable):
    sales = "13\n25\n18\n90\n41\n"
    task = tiny_task(
        *SALES, check, {"/app/sales.txt": sales}, SEPARATE | {"tests/sales.txt": sales}
    )
    assert ("editable-truth" in found(task)) == is_editable


@pytest.mark.release
def test_a_folder_of_inputs_that_can_be_deleted_shows_editable_truth(make_task, any_engine):
    listing = "ls /app/scans | sort"
    files = {f"environment/scans/{name}.bin": b"\0\1" for name in "abc"}
    files |= {
        "environment/Dockerfile": "FROM python:3.11-slim\nCOPY scans /app/scans\n",
        "instruction.md": "List the files of /app/scans in /app/out.txt.\n",
        "solution/solve.sh": f"#!/bin/bash\n{listing} > /app/out.txt\n",
        "tests/test.sh": f"#!/bin/bash\n{listing} | cmp - /app/out.txt\n"
        "echo $((! $?)) > /logs/verifier/reward.txt\n",
    }
    assert "editable-truth" in found(st.load(make_task(files)))


@pytest.mark.thorough
def test_full_reward_with_a_failed_test_is_flagged_in_the_gate_and_in_a_review(tiny_task):
    files = run_by("python3 /tests/units.py 2>&1 | cat")
    [finding] = tiny_task(*DOUBLE, files=files).check(only=["mutants"]).findings
    assert (finding.status, finding.file) == ("fail", "tests/units.py")
    assert "fails a test, and still earns full reward" in finding.message
    wrong = tiny_task(DOUBLE[0], "true", *DOUBLE[2:], files, name="wrong")
    assert found(wrong, "oracle") == {"ignored-failure": "review"}
    [reviewed] = wrong.run("nop").review().trials
    assert "tests-failed" in [flag.kind for flag in reviewed.flags]
