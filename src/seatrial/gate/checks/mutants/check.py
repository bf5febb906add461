"""The ``mutants`` check: no near miss earns full reward."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial._util.plain_text import first_few
from seatrial.gate import explain, unseen
from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.mutants.catalogue import PLANNERS
from seatrial.gate.checks.mutants.data.gaps import not_varied_in
from seatrial.gate.checks.mutants.diffs import short_diff
from seatrial.gate.checks.mutants.kinds.omissions import WHOLE_FILE
from seatrial.gate.checks.mutants.loading import without_broken
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.checks.mutants.sample import (
    MAX_SAMPLE_SIZE,
    SAMPLE_SIZE,
    Mutant,
    Sample,
    Survivor,
    choose_mutants,
)
from seatrial.gate.checks.mutants.survivors import explain_survivors
from seatrial.gate.checks.services import not_varied
from seatrial.gate.checks.steps import at_each_step, with_more
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments import findings
from seatrial.gate.experiments.alterations import altered, cannot_alter
from seatrial.gate.experiments.experiment import (
    Cause,
    Experiment,
    ExperimentResult,
    ExperimentResults,
)
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.results import NO_WITNESS, Check, Evidence, judged
from seatrial.gate.state.changes.plan import is_left_to_state
from seatrial.gate.state.check import SAME_STATE, check_state
from seatrial.gate.trials import TaskTrials

_OTHER_WORK = "Work other than a file's contents, such as a mode or an installed package."


@at_each_step
def check_mutants(trials: TaskTrials) -> Check:
    check = _check_files(trials)
    if state := check_state(trials):
        check = _with_state(check, state)
        if all(item.id != SAME_STATE for item in state.evidence):
            return check
    if not (trials.solution_passes() and trials.facts().works_in_services):
        return check
    gap = not_varied(trials.facts(), trials.expectations, check)
    return replace(with_more(check, [gap]), counts=check.counts or gap.status == "skipped")


def _with_state(files: Check, state: Check) -> Check:
    if not files.counts:
        return state
    gaps = [gap for gap in files.gaps if gap != _OTHER_WORK]
    both = with_more(files, list(state.evidence))
    return replace(both, summary=f"{files.summary} {state.summary}", gaps=(*gaps, *state.gaps))


def try_mutants(trials: TaskTrials) -> tuple[Sample, ExperimentResults]:
    facts = trials.facts()
    size = None if trials.options.all_mutants else SAMPLE_SIZE
    sample = choose_mutants(facts, size, trials.expectations)
    planned = (experiment_for(facts, mutant) for mutant in sample.mutants)
    return sample, run_experiments(trials, filter(None, planned), PLANNERS, proves_later=True)


def survivors_of(sample: Sample, results: Sequence[ExperimentResult]) -> list[Survivor]:
    """A planner's experiments are none."""
    by_name = {result.experiment.agent.name: result for result in results}
    return [Survivor(m, by_name[m.mutation.id]) for m in sample.mutants if m.mutation.id in by_name]


def _check_files(trials: TaskTrials) -> Check:
    if skipped := cannot_alter(trials, "mutants"):
        return skipped
    facts = trials.facts()
    sample, ran = try_mutants(trials)
    results = without_broken(trials, sample.mutants, ran)
    # What the budget left out is told of once, as that.
    left_out = {experiment.agent.name for experiment in results.untried}
    tried = _mutations(sample, results.in_effect)
    tried += [mutant.mutation for mutant in sample.mutants if mutant.mutation.id in left_out]
    # A part without which the program does not compile is not one that the tests could miss.
    missed = _unseen(facts, sample, [*tried, *_mutations(sample, ran.in_effect)])
    if not (results.trials or results.cut_short):
        summary = "No near miss can be made from the solution's work."
        if evidence := [*findings.undecided(results), *missed]:
            return judged("mutants", summary, evidence)
        return Check("mutants", "skipped", summary, counts=False)
    stopped = [result for result in results.in_effect if explain.was_stopped(result.trial)]
    caught = results.that_were("expected")
    kinds = Counter(result.experiment.kind for result in caught)
    tally = ", ".join(f"{kind} {count}" for kind, count in kinds.items())
    passed = _worth_reporting(facts, sample, results.that_were("unexpected"))
    survivors = survivors_of(sample, passed)
    of_planners = [result for result in passed if all(result is not s.result for s in survivors)]
    explained = explain_survivors(trials, survivors, _mutations(sample, caught))
    evidence = [
        *findings.undecided(results),
        *explained,
        *findings.defects(of_planners),
        *missed,
        *_stopped(sample, stopped),
        *findings.as_expected(caught, f"Caught: {tally}."),
    ]
    gaps = list(_gaps(facts, sample, tried, len(stopped)))
    summary = _summary(sample, tried, results)
    if slips := len(results.that_were("unexpected")) - len(passed):
        summary += f" {slips} that passed are in a file that need not be there at all."
    if allowed := len(survivors) - sum(len(item.trials) for item in explained):
        summary += f" {allowed} that passed are changes that the instruction allows."
    if alike := sum(len(item.mutants) for item in evidence if item.id == NO_WITNESS):
        summary += f" For {alike} that passed, no input was found that shows a fault."
        gaps.append(f"For {alike} that passed: other inputs, and effects other than the result.")
    return judged("mutants", summary, evidence, gaps)


def experiment_for(facts: TaskFacts, mutant: Mutant) -> Experiment | None:
    """None if the change would not take effect."""
    mutation, path = mutant.mutation, mutant.mutation.path
    description = f"The solution's work, but in {path}, {mutation.description}."
    message = f"A near miss passes. In {path}, {mutation.description}."
    attempt: Attempt | None
    if mutation.command:
        attempt = Attempt(mutation.id, description, commands=mutation.command, after_oracle=True)
    else:
        attempt = altered(facts, mutation.id, description, {path: mutant.data})
        if path in facts.excerpts and mutation.kind != WHOLE_FILE:
            message += " Rows and lines are counted without the file's middle, which is too large."
    if attempt is None:
        return None
    return Experiment(
        attempt,
        "reject",
        Cause(mutation.id, message),
        kind=mutation.kind,
        quote=lambda _: _shown(mutant),
        may_loop=any(program.path == path for program in facts.programs),
    )


def _shown(mutant: Mutant) -> str:
    mutation = mutant.mutation
    if mutation.shown or mutation.command:
        return mutation.shown
    return short_diff(mutation.path, mutant.original, mutant.data)


def _mutations(sample: Sample, results: Sequence[ExperimentResult]) -> list[Mutation]:
    """Those behind some results. A planner's experiments have none."""
    names = {result.experiment.agent.name for result in results}
    return [mutant.mutation for mutant in sample.mutants if mutant.mutation.id in names]


def _worth_reporting(
    facts: TaskFacts, sample: Sample, survivors: Sequence[ExperimentResult]
) -> list[ExperimentResult]:
    """If a whole file can be left out, each slip within it says nothing more.

    Nor does that itself, if nobody asked for the file.
    """
    mutations = _mutations(sample, survivors)
    unchecked = {one.path for one in mutations if one.kind == WHOLE_FILE}
    unasked = {file.path for file in facts.deliverables if facts.is_a_side_effect(file)}
    in_them = [one for one in mutations if one.path in unchecked]
    slips = {one.id for one in in_them if one.kind != WHOLE_FILE or one.path in unasked}
    return [result for result in survivors if result.experiment.agent.name not in slips]


def _summary(sample: Sample, tried: Sequence[Mutation], results: ExperimentResults) -> str:
    caught, survivors = len(results.that_were("expected")), len(results.that_were("unexpected"))
    summary = f"The tests caught {caught} of {caught + survivors} near misses."
    if sample.more:
        summary += f" They are a sample: --all-mutants tries up to {sample.more} more."
    if untried := len(sample.mutants) - len(tried):
        summary += f" {untried} more could not be put into effect."
    return summary + explain.unjudged_text(results.trials)


def _unseen(facts: TaskFacts, sample: Sample, tried: Sequence[Mutation]) -> list[Evidence]:
    # Any other file that cannot be written is thereby safe from damage.
    delivered = {file.path for file in facts.deliverables}
    planned = {p for m in sample.mutants if m.mutation.path in delivered for p in m.mutation.parts}
    varied = {part for mutation in tried for part in mutation.parts}
    hidden = [part for file in facts.written for part in unseen.hidden_parts(file)]
    # There, a finding of its own says what the author's cases must show.
    missed = [] if facts.works_in_services else sorted(planned - varied)
    by_cases = "Try that with a case of your own, and then accept this finding."
    crowded = f"The largest sample, of {MAX_SAMPLE_SIZE}, has no room for"
    return [
        *unseen.unread_work(facts),
        *unseen.unseen("parts", "No near miss could be tried in", [*hidden, *missed], by_cases),
        *unseen.unseen("sample", crowded, sample.uncovered, "Check it with --all-mutants."),
    ]


def _gaps(
    facts: TaskFacts, sample: Sample, tried: Sequence[Mutation], stopped: int
) -> Iterator[str]:
    varied = {mutation.path for mutation in tried}
    paths = [file.path for file in facts.deliverables if not is_left_to_state(facts, file.path)]
    if unvaried := [path for path in paths if path not in varied]:
        yield f"Deliverables that were not varied: {first_few(unvaried)}."
    yield from not_varied_in(facts, tried)
    yield _OTHER_WORK
    if large := [file.path for file in facts.written if file.excerpt]:
        yield f"Most of the middle of a large file: {first_few(large)}."
    if sample.more:
        yield f"Up to {sample.more} beyond the sample of {len(sample.mutants)} (--all-mutants)."
    if untried := len(sample.mutants) - len(tried):
        yield f"{untried} that could not be put into effect."
    if stopped:
        yield f"{stopped} whose code was still busy, and was stopped before the tests' limit."


def _stopped(sample: Sample, stopped: Sequence[ExperimentResult]) -> Iterator[Evidence]:
    if stopped:
        yield Evidence(
            "warning",
            "These near misses were still busy, and were stopped. "
            "They are neither caught nor passed.",
            "\n".join(f"In {one.path}, {one.description}" for one in _mutations(sample, stopped)),
            "If the tests give the agent's code no deadline, such an answer gets no reward. "
            "Rerun one to see.",
            trials=tuple(result.trial for result in stopped),
        )
