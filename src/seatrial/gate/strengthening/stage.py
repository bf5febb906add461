"""Finding the tests that one task, or one step, lacks."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from seatrial.gate.checks.mutants.check import experiment_for, survivors_of, try_mutants
from seatrial.gate.checks.mutants.data.findings import wrong_among
from seatrial.gate.checks.mutants.sample import Mutant, choose_mutants
from seatrial.gate.checks.mutants.survivors import is_accepted, version_of
from seatrial.gate.experiments.experiment import Experiment
from seatrial.gate.state.check import wrong_states
from seatrial.gate.strengthening.comparisons import Comparison, comparisons_for
from seatrial.gate.strengthening.states import state_tests
from seatrial.gate.strengthening.writing.parts import Item
from seatrial.gate.trials import TaskTrials
from seatrial.gate.witnesses import questions
from seatrial.gate.witnesses.questions import Question
from seatrial.gate.witnesses.report import Report, Wanted, report_on, right_answers
from seatrial.gate.witnesses.sandbox.record import whole_programs
from seatrial.gate.witnesses.saved_work import saved_work
from seatrial.gate.witnesses.uses import Version

_MAX_MUTANTS = 80


@dataclass(frozen=True)
class Needs:
    report: Report = field(default_factory=Report)
    items: Sequence[Item] = ()
    questions: Sequence[Question] = ()
    """Those still open."""
    wrong: Mapping[str, Experiment] = field(default_factory=dict)
    """The near misses that pass, and are wrong or could not be examined."""
    spares: Mapping[str, Experiment] = field(default_factory=dict)
    """Others that the new tests stop, and that no verifier has judged."""


def with_states(trials: TaskTrials, needs: Needs) -> Needs:
    """A separate verifier cannot see a system's state, so there it gets no test."""
    found = [one for one in wrong_states(trials) if not is_accepted(trials, one.change.id)]
    tests = [] if trials.task.verifier_environment() else state_tests(found)
    wrong = {one.change.id: one.result.experiment for one in found}
    return replace(needs, items=[*needs.items, *tests], wrong={**needs.wrong, **wrong})


def needs_of(trials: TaskTrials, answers: Sequence[Version], *, edges: bool) -> Needs:
    facts = trials.facts()
    sample, results = try_mutants(trials)
    survivors = survivors_of(sample, results.that_were("unexpected"))
    survivors = [one for one in survivors if not is_accepted(trials, one.name)]
    wrong_data = {one.survivor.name for one in wrong_among(trials, survivors) if one.is_a_finding}
    survivors = [s for s in survivors if s.name in wrong_data or not s.mutant.mutation.fault]
    suspects = {one.name: v for one in survivors if (v := version_of(facts, one.mutant))}
    sampled = {mutant.mutation.id for mutant in sample.mutants}
    more = choose_mutants(facts, _MAX_MUTANTS).mutants if sample.more else []
    others = {m.mutation.id: m for m in more if m.mutation.id not in sampled}
    others = {name: mutant for name, mutant in others.items() if not is_accepted(trials, name)}
    report = Report()
    if whole_programs(facts):
        unjudged = list(filter(None, (version_of(facts, mutant) for mutant in others.values())))
        report = report_on(trials, Wanted([*suspects.values()], unjudged, answers, tests=True))
    unsound = {problem.subject for problem in report.problems if problem.kind == "contradiction"}
    sound = [one for one in report.choices if one.probe.use.subject not in unsound]
    choices = [one for one in sound if edges or not one.probe.doubts]
    of_data = [one.mutant for one in survivors if one.name not in suspects]
    asked = questions.questions_of(one for one in sound if one.probe.doubts)
    questions.remember(trials.task.origin, asked, trials.runner.context.settings)
    shown = {name for one in report.choices if edges or not one.probe.doubts for name in one.got}
    wrong = {
        one.name: one.result.experiment
        for one in survivors
        if one.name in shown or one.name in report.unsearched or one.name not in suspects
    }
    spares = {
        n: one for n in sorted(shown & others.keys()) if (one := experiment_for(facts, others[n]))
    }
    items: list[Item] = [*choices, *_comparisons(trials, of_data)]
    return Needs(report, items, [] if edges else asked, wrong, spares)


def _comparisons(trials: TaskTrials, mutants: Sequence[Mutant]) -> list[Comparison]:
    if not mutants:
        return []
    again = saved_work(trials.facts(), trials.oracle()) or {}
    rights = [again, *(version.files for version in right_answers(trials))]
    return comparisons_for(trials.facts(), mutants, rights)
