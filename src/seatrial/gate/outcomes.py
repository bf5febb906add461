"""Which tests passed, failed or were skipped in a trial, and at which line of the task."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seatrial.gate.verifier_source import Place, VerifierSource
from seatrial.results import Trial
from seatrial.results.diagnosis import uncaught_exception
from seatrial.results.test_results import Status, TestResult
from seatrial.results.tracebacks import frames_in

_MARKED = re.compile(
    r"\s*(?:[\[(]\s*)?"
    r"(?:(?P<passed>PASS(?:ED)?\b|OK\b|[✓✔✅])|(?P<failed>FAIL(?:ED|URE)?\b|[✗✘❌])|SKIP(?:PED)?\b)"
    r"\s*[\])]?[\s:-]*(?P<name>\w.*|[/'\"`].*)"
)
_MARKED_LAST = re.compile(
    r"\s*(?P<name>\S.*?)(?::| \.\.\.| -+>?) +"
    r"(?:(?P<passed>PASS(?:ED)?|OK)|(?P<failed>FAIL(?:ED)?)|SKIP(?:PED)?)\b.*"
)
_TRACEBACK = "Traceback (most recent call last):\n"
_MAX_LINE, _MAX_CHECKS, _LAST_LINES = 500, 500, 5


@dataclass(frozen=True)
class TestOutcome:
    __test__ = False  # Not one of pytest's own classes, despite the name.

    name: str
    status: Status
    message: str = ""
    places: tuple[Place, ...] = ()
    """The lines of the task's tests that a failure passed through, outermost first."""

    @property
    def has_failed(self) -> bool:
        return self.status in ("failed", "error")

    @property
    def place(self) -> Place | None:
        """The assertion that failed, or the line of the tests at which something was raised."""
        return self.places[-1] if self.places else None


def outcomes_of(trial: Trial, source: VerifierSource | None = None) -> list[TestOutcome]:
    """All that the verifier named. `pytest -q` and most plain scripts name only what failed.

    Give ``source`` to read the task's tests once for many trials.
    """
    source = source or VerifierSource.of(trial)
    if trial.tests:
        return [_of_runner(test, source) for test in trial.tests]
    lines = [line for line in trial.verifier_output.split("\n") if 0 < len(line) < _MAX_LINE]
    found = list(_marked(lines[-_MAX_CHECKS:], source))
    if trial.passed:
        return found
    found += _raised(trial.verifier_output, source)
    return found if any(one.has_failed for one in found) else [*found, *_last_words(lines, source)]


def failures_in(trial: Trial, source: VerifierSource | None = None) -> list[TestOutcome]:
    return [outcome for outcome in outcomes_of(trial, source) if outcome.has_failed]


def _of_runner(test: TestResult, source: VerifierSource) -> TestOutcome:
    places = source.places(test.frames)
    if not places and test.status in ("failed", "error"):
        places = source.printing(test.message.partition("\n")[0])
    return TestOutcome(test.name, test.status, test.message, places)


def _marked(lines: Sequence[str], source: VerifierSource) -> Iterator[TestOutcome]:
    """A script's own lines, such as ``FAIL: no report`` and ``header: OK``."""
    for line in lines:
        if found := _MARKED.fullmatch(line) or _MARKED_LAST.fullmatch(line):
            name = found["name"].strip()
            if found["failed"]:
                yield TestOutcome(name, "failed", line.strip(), source.printing(line))
            else:
                yield TestOutcome(name, "passed" if found["passed"] else "skipped")


def _raised(output: str, source: VerifierSource) -> Iterator[TestOutcome]:
    exception = uncaught_exception(output)
    if exception and (places := source.places(frames_in(output.rpartition(_TRACEBACK)[2]))):
        status: Status = "failed" if exception.startswith("AssertionError") else "error"
        yield TestOutcome(str(places[-1]), status, exception, places)


def _last_words(lines: Sequence[str], source: VerifierSource) -> Iterator[TestOutcome]:
    """A script that stops at its first complaint ends with it."""
    for line in reversed(lines[-_LAST_LINES:]):
        if places := source.printing(line):
            yield TestOutcome(str(places[-1]), "failed", line.strip(), places)
            return
