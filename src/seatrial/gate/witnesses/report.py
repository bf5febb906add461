"""One search for witnesses, from a task's trials to a result that can be kept."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from seatrial._util.errors import SeatrialError
from seatrial.gate.checks.cases import CaseAgent
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.trials import TaskTrials, wait_for
from seatrial.gate.witnesses.choice import choose, valid_first
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.probes import Problem
from seatrial.gate.witnesses.saved_work import saved_work
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.session import Session, open_session
from seatrial.gate.witnesses.uses import Launch, Version, size_of
from seatrial.results import Trial
from seatrial.task import StepFolder
from seatrial.trial.faults import TRIAL_FAILURES

NOT_RECORDED = "the tests never run that code, or do so in a way that cannot be recorded and varied"
STALLED = "they give no steady result in time on some new input"
TOO_LARGE = "no input could be made as large as the instruction allows"
UNSTEADY = "the solution gives another result each time"


@dataclass(frozen=True)
class Wanted:
    suspects: Sequence[Version]
    """Near misses that pass the tests."""
    others: Sequence[Version] = ()
    """Near misses that no verifier has judged. Those that match on the tests' inputs count too."""
    answers: Sequence[Version] = ()
    """Agents' work that passed."""
    tests: bool = False
    """Whether to go on to inputs that stop answers which handle only inputs like the tests'."""


@dataclass(frozen=True)
class Report:
    choices: Sequence[Choice] = ()
    """The valid inputs first."""
    unsearched: Mapping[str, str] = field(default_factory=dict)
    """Why, for each version of which it means nothing that no witness was found."""
    problems: Sequence[Problem] = ()
    likenesses: Mapping[str, Likeness] = field(default_factory=dict)
    """For each function or program whose use was recorded."""
    builds: Sequence[Launch] = ()
    python: str = "python3"
    n_inputs: int = 0


def report_on(trials: TaskTrials, wanted: Wanted) -> Report:
    facts, context = trials.facts(), trials.runner.context
    rights = right_answers(trials)
    answers = {one.question: one.allowed for one in trials.expectations.answer}

    def search() -> Report:
        try:
            with open_session(context, facts, wanted.suspects, rights, answers) as session:
                report = _search(session, wanted)
        except TRIAL_FAILURES:
            context.cancel.check()
            raise
        context.cancel.check()
        return report

    parts = (facts.instruction, wanted, rights, answers)
    return trials.remembered("witnesses", parts, search)


def right_answers(trials: TaskTrials) -> list[Version]:
    """The work of the cases that must pass."""
    task = trials.task
    step = task.step.name if isinstance(task, StepFolder) else None
    agents = [
        CaseAgent(f"case:{case.name}")
        for case in trials.expectations.case
        if case.expect == "pass" and case.step == step
        if (task.path / case.file).is_file()
    ]
    try:
        ended = wait_for(map(trials.start, agents))
    except SeatrialError:  # The check of cases says what is wrong with it.
        return []
    found = (_version_of(trials.facts(), one) for one in ended if trials.share(one) == 1)
    return list(filter(None, found))


def _version_of(facts: TaskFacts, trial: Trial) -> Version | None:
    files = saved_work(facts, trial)
    return Version(trial.agent, files) if files else None


def _search(session: Session, wanted: Wanted) -> Report:
    others, answers = list(wanted.others), list(wanted.answers)
    for subject in session.subjects:
        others = subject.search.passing(others)
        answers = subject.search.working(answers)
    answers = answers if session.subjects else []
    left, choices = [*wanted.suspects, *answers, *others], list[Choice]()
    for subject in session.subjects:
        own = subject.n_own if wanted.tests else None
        found = choose(subject.prober, subject.search, left, own, len(session.subjects))
        proved = {name for one in found if not one.probe.doubts for name in one.got}
        left = [version for version in left if version.name not in proved]
        choices += found
    told = {name for one in choices for name in one.got}
    quiet = [version for version in wanted.suspects if version.name not in told]
    stalled = {name for subject in session.subjects for name in subject.search.stalled}
    is_random = any(problem.kind == "random" for problem in session.problems())
    unsearched = {one.name: NOT_RECORDED for one in wanted.answers if one not in answers}
    valid = (p for subject in session.subjects for p in subject.prober.probes if not p.doubts)
    largest = max((size_of(step.values) for p in valid for step in p.use.steps), default=0)
    unsearched |= {one.name: TOO_LARGE for one in quiet if one.size and one.size >= largest}
    unsearched |= {one.name: STALLED for one in quiet if one.name in stalled}
    unsearched |= dict.fromkeys(
        session.out_of_reach(quiet), UNSTEADY if is_random else NOT_RECORDED
    )
    return Report(
        sorted(choices, key=lambda one: valid_first(one.probe)),
        unsearched,
        session.problems(),
        {subject.name: subject.prober.likeness for subject in session.subjects},
        session.builds,
        session.bench.python,
        sum(not p.is_the_tests_own for subject in session.subjects for p in subject.prober.probes),
    )
