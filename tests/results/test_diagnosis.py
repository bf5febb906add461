import pytest

from seatrial.results.diagnosis import diagnose, uncaught_exception


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("/tests/test.sh: line 4: pytest: command not found", "tool is missing"),
        ("/usr/bin/python3: No module named pytest", "not installed for this Python"),
        ("curl: (6) Could not resolve host: example.org", "no network"),
        ("collected 0 items", "No test was collected"),
        ("====== 3 skipped in 0.01s ======", "Every test was skipped"),
        ("E   ModuleNotFoundError: No module named 'numpy'", "module is missing"),
        ("solve.sh: line 2: $'\\r': command not found", "CRLF"),
    ],
)
def test_the_line_is_quoted(line, cause):
    symptom = diagnose(f"before\n{line}\nafter")
    assert cause in symptom.cause
    assert symptom.quote == line


def test_a_failed_install_is_blamed_before_the_tool_that_it_lacks():
    output = "test.sh: line 9: uvx: command not found\nTemporary failure resolving 'example.org'"
    assert "no network" in diagnose(output).cause


def test_an_ordinary_failure_is_no_symptom():
    assert diagnose("FAILED test_a - assert 1 == 2\n=== 1 failed, 2 skipped in 0.1s ===") is None


def test_the_last_exception_is_found():
    output = 'Traceback (most recent call last):\n  File "t.py", line 1\n    x\nKeyError: 3\nbye'
    assert uncaught_exception(output) == "KeyError: 3"
    assert uncaught_exception("all well") is None
