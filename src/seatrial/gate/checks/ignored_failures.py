"""Full reward although tests failed."""

import re
from collections.abc import Iterator, Sequence

from seatrial._util.plain_text import first_few
from seatrial.gate.checks.steps import about
from seatrial.gate.outcomes import TestOutcome, failures_in
from seatrial.gate.results import Evidence, Status
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial

_FINDING = "ignored-failure"
_ADVICE = (
    "Give full reward only if every test passes, or remove the tests that are not to count. "
    "After a pipe or another command, $? is no longer the tests' status."
)
_LISTS_TESTS = re.compile(rb"(?i)(pass|fail)_to_pass")


def ignored_in(trial: Trial) -> list[TestOutcome]:
    """The failed tests of a trial with full reward. What a test printed is no test."""
    failed = failures_in(trial) if trial.tests or trial.passed else []
    return [one for one in failed if one.place or (trial.tests and one.status == "failed")]


def new_in(trials: TaskTrials, trial: Trial) -> list[TestOutcome]:
    """Those that do not fail for the solution too."""
    failed = ignored_in(trial.parts[-1])
    usual = {one.name for one in failures_in(trials.oracle().parts[-1])} if failed else set()
    return [one for one in failed if one.name not in usual and _is_the_tasks_own(trials, one)]


def of_a_near_miss(trials: TaskTrials, trial: Trial) -> Evidence:
    failed = new_in(trials, trial)
    is_plain = trial.parts[-1].tests and not _lists_its_tests(trials)
    lead = "A wrong answer fails a test, and still earns full reward"
    return _evidence("fail" if is_plain else "review", lead, failed, trial)


def of_the_solution(trials: TaskTrials, trial: Trial) -> Iterator[Evidence]:
    for part in trial.parts:
        own = trials.at(part.name) if trial.steps else trials
        failed = [one for one in ignored_in(part) if _is_the_tasks_own(own, one)]
        if failed and trials.share(part) == 1 and not _lists_its_tests(own):
            lead = "The solution fails a test, and still earns full reward"
            found = _evidence("review", lead, failed, trial)
            yield about(part.name, found) if trial.steps else found


def _is_the_tasks_own(trials: TaskTrials, test: TestOutcome) -> bool:
    """A verifier may run the agent's tests on faulty code, and want them to fail."""
    words = re.findall(r"\w+", test.name.partition("[")[0].partition(" (")[0])
    is_there = words and any(words[-1].encode() in e.data for e in trials.task.upload("tests"))
    return bool(test.place or is_there)


def _lists_its_tests(trials: TaskTrials) -> bool:
    """Then the others may fail by design."""
    return any(_LISTS_TESTS.search(entry.data) for entry in trials.task.upload("tests"))


def _evidence(status: Status, lead: str, failed: Sequence[TestOutcome], trial: Trial) -> Evidence:
    place = failed[0].place
    return Evidence(
        status,
        f"{lead}: {first_few([one.name for one in failed])}.",
        failed[0].message.partition("\n")[0][:200],
        _ADVICE,
        file=place.file if place else None,
        line=place.line if place else None,
        trials=(trial,),
        id=_FINDING,
    )
