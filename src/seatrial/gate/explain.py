"""Turning a trial into evidence that says why it went as it did."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from seatrial._util.plain_text import first_few
from seatrial.gate.outcomes import failures_in
from seatrial.gate.results import Evidence, Status
from seatrial.results import Trial
from seatrial.results.diagnosis import Symptom, diagnose, last_lines, uncaught_exception
from seatrial.trial.faults import MACHINE_FAULTS, VERIFIER_FAULTS
from seatrial.trial.patience import busy_command

NO_REWARD = "no-reward"
LEFT_OUT = "Harbor leaves such a trial out of the mean, so failures would not count."

_ALWAYS_WRITE = (
    "Write 0 whenever the tests do not finish: begin test.sh with "
    "`echo 0 > /logs/verifier/reward.txt`, and replace that only with a whole result."
)
_DEADLINE = "Give whatever the tests wait for a deadline, and write 0 when it passes."
_PLACE = re.compile(
    r"(?P<file>(tests|solution|environment)/[\w./-]+|task\.toml)"
    r"(: line |: ?|\", line )(?P<line>\d+)(?!\.?\d)"
)
_PASSED = re.compile(r"^=* ?\d+ failed, (\d{1,9}) passed\b", re.MULTILINE)
_RAN = re.compile(r"^Ran (\d{1,9}) tests? in ", re.MULTILINE)
_SHOWN_TESTS = 3


def was_not_tried(trial: Trial) -> bool:
    """Whether the machine, and not the agent or the verifier, left a trial without a reward."""
    return trial.reward is None and trial.error is not None and trial.error.kind in MACHINE_FAULTS


def was_stopped(trial: Trial) -> bool:
    """Whether the gate ended the tests before the task's own limit did."""
    return busy_command(trial) is not None


def broke_the_verifier(trial: Trial) -> bool:
    """Whether the verifier had the work and all its time, and gave no reward."""
    faults = (part.error and part.error.kind in VERIFIER_FAULTS for part in trial.parts)
    return any(faults) and not was_stopped(trial)


def unjudged(trials: Iterable[Trial]) -> list[Evidence]:
    """The findings for those of a check's attempts that have no reward."""
    lacking = [t for t in {t.name: t for t in trials}.values() if t.reward is None]
    crashes = [trial for trial in lacking if broke_the_verifier(trial)]
    others = [trial for trial in lacking if trial not in crashes and not was_stopped(trial)]
    return [*([no_reward(crashes)] if crashes else []), *merged(map(without_reward, others))]


def outage_in(trial: Trial, reference: Trial) -> bool:
    """Whether the verifier lost the network or the disk before any test ran, as is not usual."""
    symptom = why_no_test_ran(trial)
    if not (symptom and symptom.is_about_the_machine):
        return False
    usual = diagnose(reference.verifier_output)
    return not (usual and usual.cause == symptom.cause)


def outages(trials: Iterable[Trial]) -> list[Evidence]:
    """The findings for trials with an outage, in which the verifier has rejected nothing."""
    lead = "An attempt was not judged, so check again."
    return merged(
        from_symptom("error", lead, symptom, trial)
        for trial in trials
        if (symptom := why_no_test_ran(trial))
    )


def no_reward(trials: Sequence[Trial]) -> Evidence:
    """The defect that an answer can keep the verifier from giving any reward."""
    error = next(part.error for part in reversed(trials[0].parts) if part.error)
    evidence = Evidence(
        "fail",
        f"A wrong answer leaves the verifier with no reward. {LEFT_OUT}",
        f"{first_few([trial.agent for trial in trials])}: {error.message}",
        _DEADLINE if error.kind == "VerifierTimeoutError" else _ALWAYS_WRITE,
        trials=tuple(trials),
        id=NO_REWARD,
    )
    return located(evidence, error.message)


def unjudged_text(trials: Iterable[Trial]) -> str:
    """To follow a count of attempts, of which these were neither caught nor passed."""
    lacking = [trial for trial in trials if trial.reward is None]
    crashed, stopped = sum(map(broke_the_verifier, lacking)), sum(map(was_stopped, lacking))
    counts = {
        "got no reward at all": crashed,
        "kept running, and were stopped unjudged": stopped,
        "could not be tried": len(lacking) - crashed - stopped,
    }
    return "".join(f" {count} more {what}." for what, count in counts.items() if count)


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
    """Evidence that quotes what failed, and points at the first assertion that did."""
    failed = failures_in(trial)
    if failed and trial.tests:
        lines = [f"{t.name}: {t.message.partition(chr(10))[0]:.200}" for t in failed[:_SHOWN_TESTS]]
        message, quote = f"{lead} {_how_many_failed(len(failed), trial)}", "\n".join(lines)
    else:
        message, quote = f"{lead} The verifier said:", last_lines(trial.verifier_output)
    evidence = Evidence(status, message, quote, advice, trials=(trial,))
    if place := next((test.place for test in failed if test.place), None):
        return replace(evidence, file=place.file, line=place.line)
    return located(evidence, trial.verifier_output) if failed else evidence


def _how_many_failed(failed: int, trial: Trial) -> str:
    """A quiet runner names only the tests that failed, and counts the rest."""
    passed = sum(test.status == "passed" for test in trial.tests)
    counted = [] if passed else _PASSED.findall(trial.verifier_output)
    ran = sum(map(int, _RAN.findall(trial.verifier_output)))
    total = max(ran, len(trial.tests) + sum(map(int, counted)))
    return f"Of {total} tests, {failed} failed." if total > 1 else "The one test failed."


def located(evidence: Evidence, text: str) -> Evidence:
    """Point the evidence at the first line of the task that ``text`` mentions."""
    trial = evidence.trials[0]
    step = trial.parts[-1].step
    for place in _PLACE.finditer(text):
        for file in [f"steps/{step}/{place['file']}", place["file"]] if step else [place["file"]]:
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
