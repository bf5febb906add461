import json
import subprocess
import sys

import pytest

from seatrial.results.test_results import TestResult, from_output, read_test_results

TESTS = """\
import pytest

def test_same(): assert {}

@pytest.mark.parametrize("text", ["a - b"])
def test_odd(text): assert not text, "no good"
"""


@pytest.mark.parametrize("options", ["-rA", "-v", "-v -rA --color=yes", "-q --junitxml=r.xml"])
def test_what_pytest_really_reports(tmp_path, options):
    (tmp_path / "test_a.py").write_text(TESTS.format(False))
    (tmp_path / "test_b.py").write_text(TESTS.format(True))
    with (tmp_path / "test-stdout.txt").open("w") as log:
        argv = [sys.executable, "-m", "pytest", "--tb=no", *options.split()]
        env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
        subprocess.run(argv, cwd=tmp_path, env=env, stdout=log, check=False)
    results = sorted(read_test_results(tmp_path), key=lambda result: (result.name, result.status))
    assert [(result.name, result.status) for result in results] == [
        *[("test_odd[a - b]", "failed")] * 2,
        ("test_same", "failed"),
        ("test_same", "passed"),
    ]
    assert "no good" in results[0].message


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("ERROR t.py - ImportError", {"t.py": "error"}),
        ("FAILED ::test_a - no", {"test_a": "failed"}),
        ("PASSED t.py::C::test_a\nERROR t.py::C::test_a - teardown", {"C::test_a": "error"}),
        ("SKIPPED [1] t.py:3: later", {"t.py:3": "skipped"}),
        ("a (m.C) ... ok\nb (m.C) ... FAIL", {"a (m.C)": "passed", "b (m.C)": "failed"}),
        ("--- PASS: A (0s)\n  --- SKIP: B (0s)", {"A": "passed", "B": "skipped"}),
        ("ok 1 - a\nnot ok 2 - b", {"a": "passed", "b": "failed"}),
        ("ERROR: No matching distribution found", {}),
    ],
)
def test_printed_results(output, expected):
    assert {result.name: result.status for result in from_output(output)} == expected


def test_what_unittest_really_reports(tmp_path):
    (tmp_path / "test_a.py").write_text(
        "import unittest\n"
        "class A(unittest.TestCase):\n"
        "    def test_a(self): self.assertEqual(1, 2)\n"
        "    def test_b(self): {}['key']\n"
        "    def test_c(self): pass\n"
    )
    argv = [sys.executable, "-m", "unittest", "-v"]
    done = subprocess.run(argv, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert [(result.status, result.message) for result in from_output(done.stderr)] == [
        ("failed", "AssertionError: 1 != 2"),
        ("error", "KeyError: 'key'"),
        ("passed", ""),
    ]


def test_ctrf_gives_the_assertion(tmp_path):
    test = {"name": "t.py::a", "status": "failed", "message": "stock", "trace": "x\nE   1 != 2"}
    (tmp_path / "ctrf.json").write_text(json.dumps({"results": {"tests": [test]}}))
    assert read_test_results(tmp_path) == [TestResult("a", "failed", "1 != 2")]


@pytest.mark.parametrize(
    "report", ["<a", "[]", '{"results": {"tests": [1]}}', "[" * 9999], ids=range(4)
)
def test_a_broken_report_gives_way_to_the_output(tmp_path, report):
    for name in ("r.xml", "r.json"):
        (tmp_path / name).write_text(report)
    (tmp_path / "test-stdout.txt").write_text("PASSED t.py::a")
    assert read_test_results(tmp_path) == [TestResult("a", "passed")]
