"""Each test's result, from a CTRF or JUnit report, or else from what the test runner printed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal
from xml.etree import ElementTree

from seatrial._util.plain_text import plain
from seatrial.results.logs import is_file_within, read_log
from seatrial.results.tracebacks import Frame, failure_sections, frames_in

Status = Literal["passed", "failed", "error", "skipped"]

_MAX_REPORT_BYTES = 20 << 20
_MAX_LOGS = 10
_STATUSES: dict[str, Status] = {
    **dict.fromkeys(("passed", "pass", "ok", "xpass"), "passed"),
    **dict.fromkeys(("failed", "fail", "failure", "not ok"), "failed"),
    **dict.fromkeys(("skipped", "skip", "pending", "xfail", "ignored"), "skipped"),
}
_PYTEST_STATUS = r"(?P<status>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"
_PYTEST_NAME = r"(?P<name>\S*::[^\s\[]+(\[.*?\])?|\S+\.py)"
_PYTEST_SUMMARY = rf"^{_PYTEST_STATUS} {_PYTEST_NAME}( - (?P<message>.*))?$"
_PYTEST_SKIP = r"^(?P<status>SKIPPED) \[\d+\] (?P<name>\S+:\d+): (?P<message>.*)$"
_PYTEST_VERBOSE = rf"^(?P<name>\S*::.+?) {_PYTEST_STATUS}\b"
_OTHER_RUNNERS = (
    (
        r"^(?P<name>\S.*?) \.\.\. (?P<status>ok|FAILED|FAIL|ERROR|skipped|ignored)\b"  # unittest
        r"""( ['"](?P<message>.*)['"]$)?"""
    ),
    r"^(?P<status>FAIL|ERROR): (?P<name>\w+ \(.*\))$",  # unittest's failures
    r"^\s*--- (?P<status>PASS|FAIL|SKIP): (?P<name>\S+)",  # go
    r"^(?P<status>ok|not ok) \d+ -? ?(?P<name>.+)$",  # TAP
)
_EXPLANATION = re.compile(r"^E +(.*)", re.MULTILINE)
_EXCEPTION = re.compile(r"^[\w.]*(?:Error|Exception)\b.*", re.MULTILINE)


@dataclass(frozen=True)
class TestResult:
    __test__ = False  # Not one of pytest's own classes, despite the name.

    name: str
    status: Status
    message: str = ""
    frames: tuple[Frame, ...] = field(default=(), compare=False)
    """The lines that its failure passed through, outermost first."""


def read_test_results(verifier_folder: Path) -> list[TestResult]:
    for pattern, read in (("*.xml", _from_junit), ("*.json", _from_ctrf)):
        reports = [
            path
            for path in sorted(verifier_folder.glob(pattern))
            if is_file_within(path, verifier_folder) and path.stat().st_size < _MAX_REPORT_BYTES
        ]
        if results := [result for path in reports for result in read(path.read_bytes())]:
            return results
    if results := from_output(read_log(verifier_folder, "test-stdout.txt")):
        return results
    logs = sorted(verifier_folder.glob("*.log"))[:_MAX_LOGS]
    return [result for log in logs for result in from_output(read_log(verifier_folder, log.name))]


def from_output(output: str) -> list[TestResult]:
    # Verbose lines name the skipped tests. The summary gives only their place, so it comes second.
    verbose = list(_matches(_PYTEST_VERBOSE, output))
    found = [*verbose, *_matches(_PYTEST_SUMMARY, output)]
    if not verbose:
        found += _matches(_PYTEST_SKIP, output)
    found = found or [result for one in _OTHER_RUNNERS for result in _matches(one, output)]
    # Two files may each have a test of one name, so the file's name goes only after merging.
    merged = {result.name: result for result in found}.values()
    sections = failure_sections(output)
    named = (replace(result, name=re.sub(r"^(\S*?\.py)?::", "", result.name)) for result in merged)
    return [_with_traceback(result, sections) for result in named]


def _with_traceback(result: TestResult, sections: dict[str, str]) -> TestResult:
    text = sections.get(result.name) or sections.get(result.name.replace("::", "."))
    if not text or result.status not in ("failed", "error"):
        return result
    # pytest cuts the message in its summary to the terminal's width.
    raised = _EXPLANATION.findall(text)[:1] or _EXCEPTION.findall(text)[-1:]
    is_cut = not result.message or result.message.endswith("...")
    message = raised[0] if raised and is_cut else result.message
    return _result(result.name, result.status, message, text)


def _result(name: object, status: object, message: object, trace: object = "") -> TestResult:
    word = _STATUSES.get(str(status).lower(), "error")
    said = plain(str(message or "")).strip()[:2000]
    return TestResult(plain(str(name)), word, said, frames_in(plain(str(trace or ""))))


def _matches(pattern: str, output: str) -> Iterator[TestResult]:
    for line in output.split("\n"):
        if len(line) < 2000 and (match := re.match(pattern, line)):
            yield _result(match["name"], match["status"], match.groupdict().get("message"))


def _from_ctrf(report: bytes) -> list[TestResult]:
    try:
        return list(map(_from_ctrf_test, json.loads(report)["results"]["tests"]))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        return []


def _from_ctrf_test(test: dict[str, str]) -> TestResult:
    # pytest's plugin puts a stock sentence in `message`, and the assertion in `trace`.
    trace = test.get("trace") or ""
    message = "\n".join(_EXPLANATION.findall(trace)) or test.get("message", "")
    return _result(re.sub(r"^\S*?\.py::", "", test["name"]), test["status"], message, trace)


def _from_junit(report: bytes) -> Iterator[TestResult]:
    try:
        root = ElementTree.fromstring(report)
    except (ElementTree.ParseError, ValueError, LookupError):
        return
    for case in root.iter("testcase"):
        outcome = next((c for c in case if c.tag in ("failure", "error", "skipped")), None)
        if outcome is None:
            yield _result(case.get("name"), "passed", "")
        else:
            message = outcome.get("message") or outcome.text
            yield _result(case.get("name"), outcome.tag, message, outcome.text)
