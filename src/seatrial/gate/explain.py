"""Turning a trial into evidence that says why it went as it did."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from seatrial.gate.results import Evidence, Status
from seatrial.runs.diagnosis import Symptom, diagnose, last_lines, uncaught_exception
from seatrial.runs.records import Trial
from seatrial.trials.faults import MACHINE_FAULTS, VERIFIER_FAULTS

_PLACE = re.compile(
    r"(?P<file>(tests|solution|environment)/[\w./-]+|task\.toml)"
    r"(: line |: ?|\", line )(?P<line>\d+)"
)
_SHOWN_TESTS = 3


def was_not_tried(trial: Trial) -> bool:
    """Whether the machine, and not the agent or the verifier, left a trial without a reward."""
    return trial.reward is None and trial.error is not None and trial.error.kind in MACHINE_FAULTS


def ran_out_of_time(trial: Trial) -> bool:
    """Whether the tests were stopped before they gave a verdict."""
    return any(part.error and part.error.kind == "VerifierTimeoutError" for part in trial.parts)


def timed_out_text(caught: Iterable[Trial]) -> str:
    """To follow a count of what the tests caught."""
    count = sum(map(ran_out_of_time, caught))
    return f" For {count} of those, the tests only ran out of time." if count else ""


def untried_text(trials: Sequence[Trial]) -> str:
    return f" {len(trials)} more could not be tried." if trials else ""


def without_reward(trial: Trial, lead: str = "") -> Evidence:
    """Evidence for a trial that has no reward. Only the verifier's own fault proves a defect."""
    assert trial.error
    status: Status = "error"
    if trial.error.kind in VERIFIER_FAULTS:
        status = "fail"
    elif trial.error.kind == "UnsupportedTaskError":
        status = "skipped"
    message = f"{lead} {trial.error.message}".strip() if status == "fail" else trial.error.message
    return located(Evidence(status, message, trials=(trial,)), trial.error.message)


def from_symptom(status: Status, lead: str, symptom: Symptom, trial: Trial) -> Evidence:
    message = f"{lead} {symptom.cause}."
    evidence = Evidence(status, message, symptom.quote, symptom.advice, trials=(trial,))
    return located(evidence, symptom.quote)


def why_no_test_ran(trial: Trial) -> Symptom | None:
    """What stopped the verifier short of judging, if anything did."""
    if any(test.status in ("passed", "failed") for test in trial.tests):
        return None
    if symptom := diagnose(trial.verifier_output):
        return symptom
    if trial.tests and all(test.status == "skipped" for test in trial.tests):
        quote = f"{trial.tests[0].name}: {trial.tests[0].message}"
        return Symptom("Every test was skipped", quote, "Make a test fail where it now skips.")
    exception = uncaught_exception(trial.verifier_output)
    if exception and not exception.startswith("AssertionError"):
        advice = "Make the tests check for what they need, and fail with a message."
        return Symptom("The verifier crashed", exception, advice)
    return None


def failed_tests(trial: Trial, status: Status, lead: str, advice: str) -> Evidence:
    failed = [test for test in trial.tests if test.status in ("failed", "error")]
    if not failed:
        quote = last_lines(trial.verifier_output)
        return Evidence(status, f"{lead} The verifier said:", quote, advice, trials=(trial,))
    lines = [f"{t.name}: {t.message.partition(chr(10))[0]:.200}" for t in failed[:_SHOWN_TESTS]]
    message = f"{lead} {len(failed)} of {len(trial.tests)} tests failed."
    evidence = Evidence(status, message, "\n".join(lines), advice, trials=(trial,))
    return located(evidence, trial.verifier_output)


def located(evidence: Evidence, text: str) -> Evidence:
    """Point the evidence at the first line of the task that ``text`` mentions."""
    trial = evidence.trials[0]
    step = trial.parts[-1].step
    for place in _PLACE.finditer(text):
        for file in (f"steps/{step}/{place['file']}",) * bool(step) + (place["file"],):
            if (trial.task_path / file).is_file():
                return replace(evidence, file=file, line=int(place["line"]))
    return evidence


def merged(evidence: Iterable[Evidence]) -> list[Evidence]:
    """One finding for trials that went wrong in the same way."""
    findings: dict[tuple[object, ...], Evidence] = {}
    for item in evidence:
        key = (item.status, item.message.partition("\n")[0], item.file, item.line)
        earlier = findings.get(key)
        findings[key] = replace(earlier, trials=earlier.trials + item.trials) if earlier else item
    return list(findings.values())
