"""The part of the ``mutants`` check that runs changed copies of the solution."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.engines.reach import reach_of
from seatrial.gate import budget, explain
from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.mutants.diffs import short_diff
from seatrial.gate.experiments import findings
from seatrial.gate.experiments.afresh import solution_files, solved_afresh
from seatrial.gate.experiments.experiment import Cause, Experiment, ExperimentResults
from seatrial.gate.experiments.run import passes, run_experiments
from seatrial.gate.explanations import without_step
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.state.changes.change import Change
from seatrial.gate.state.changes.plan import changes_of
from seatrial.gate.state.survivors import Survivor, examine
from seatrial.gate.trials import TaskTrials
from seatrial.results import bucket

SAMPLE_SIZE = 40
UNSEEN = "unseen:state"
SAME_STATE = "same-state"
"""Of those that pass with no difference to be seen. A service may keep one in its memory."""

_PATIENCE_SECONDS = (10, 30, 100, 300, 1000, 3000)
_PATIENCE_FACTOR = 4
_SLOW_SECONDS, _SAMPLE_IF_SLOW = 60, 10
_LISTED = 10
_BY_CASES = "Try that with a case of your own, and then accept this finding."


def check_state(trials: TaskTrials) -> Check | None:
    """None for a solution that only writes files."""
    if not (changes := _changes(trials)):
        return None
    if not passes(trials, control := _control(trials)):
        message = "A copy of the solution fails outside /solution, so its script was not varied."
        evidence = [Evidence("skipped", message, advice=_BY_CASES, id=UNSEEN)]
        return judged("mutants", message, evidence)
    sample = _sample(trials, changes)
    results, survivors = _try(trials, sample)
    caught = results.that_were("expected")
    examined = budget.in_time(trials.runner, lambda: examine(trials, control, survivors))
    tally = ", ".join(f"{k} {n}" for k, n in Counter(r.experiment.kind for r in caught).items())
    evidence = [
        *findings.undecided(results),
        *(_explained(trials, examined) if examined is not None else _unexamined(survivors)),
        *findings.as_expected(caught, f"Caught, of the changes to the script: {tally}."),
    ]
    total = len(caught) + len(survivors)
    summary = f"The tests caught {len(caught)} of {total} changes to the solution's script."
    if harmless := sum(one.is_harmless for one in examined or ()):
        summary += f" {harmless} that passed break nothing that the instruction asks for."
    more = len(changes) - len(sample)
    gaps = [f"{more} more changes to the solution's script (--all-mutants)."] if more else []
    return judged("mutants", summary + explain.unjudged_text(results.trials), evidence, gaps)


def wrong_states(trials: TaskTrials) -> list[Survivor]:
    """The changes that pass, and break a sentence of the instruction."""
    changes = _changes(trials)
    if not (changes and passes(trials, _control(trials))):
        return []
    _, survivors = _try(trials, _sample(trials, changes))
    wrong = (one for one in examine(trials, _control(trials), survivors) if one.breach)
    return sorted(wrong, key=lambda one: one.size)


def _changes(trials: TaskTrials) -> Sequence[Change]:
    can_be_tried = trials.solution_passes() and reach_of(trials.runner.engine).is_whole
    return changes_of(trials.facts()) if can_be_tried else []


def _control(trials: TaskTrials) -> Attempt:
    return solved_afresh(trials.facts(), "control:afresh", "runs a copy of the solution", {})


def _try(trials: TaskTrials, sample: Sequence[Change]) -> tuple[ExperimentResults, list[Survivor]]:
    planned = (_experiment(trials, change) for change in sample)
    results = run_experiments(trials, planned, proves_later=True)
    by_name, passed = {change.id: change for change in sample}, results.that_were("unexpected")
    return results, [Survivor(by_name[one.experiment.agent.name], one) for one in passed]


def _sample(trials: TaskTrials, changes: Sequence[Change]) -> Sequence[Change]:
    if trials.options.all_mutants:
        return changes
    named = {without_step(case.settles) for case in trials.expectations.case if case.settles}
    size = SAMPLE_SIZE if _solving_seconds(trials) < _SLOW_SECONDS else _SAMPLE_IF_SLOW
    return [one for n, one in enumerate(changes) if n < size or one.id in named]


def _experiment(trials: TaskTrials, change: Change) -> Experiment:
    """A changed script may wait for ever for its own service. A round limit keeps trials cached."""
    needed = _PATIENCE_FACTOR * _solving_seconds(trials)
    seconds = next((limit for limit in _PATIENCE_SECONDS if limit > needed), None)
    attempt = change.attempt(trials.facts(), seconds)
    cause = Cause(change.id, f"A near miss passes. In {change.description}.")
    return Experiment(attempt, "reject", cause, kind=change.kind)


def _solving_seconds(trials: TaskTrials) -> float:
    span = trials.oracle().timings.get("agent_execution")
    return span.seconds if span else 0


def _explained(trials: TaskTrials, survivors: Sequence[Survivor]) -> Iterator[Evidence]:
    wrong = sorted((one for one in survivors if one.breach), key=lambda one: one.size)
    for alike in bucket(wrong, lambda one: one.cause).values():
        yield _proof(trials, alike)
    if unread := [one for one in survivors if one.differences is None]:
        message = f"{len(unread)} changes to the script pass, and their state could not be read."
        yield _about(Evidence("skipped", message, _listed(unread), _BY_CASES, id=UNSEEN), unread)
    if idle := [one for one in survivors if one.is_harmless and not one.differences]:
        message = f"{len(idle)} that pass leave the same state as the solution."
        yield _about(Evidence("pass", message, _listed(idle), id=SAME_STATE), idle)
    if free := [one for one in survivors if one.is_harmless and one.differences]:
        message = f"{len(free)} that pass differ only in what the instruction was not seen to ask."
        yield _about(Evidence("pass", message, _listed(free)), free)


def _proof(trials: TaskTrials, alike: Sequence[Survivor]) -> Evidence:
    change, breach = alike[0].change, alike[0].breach
    assert breach
    difference, witness = breach.difference, breach.difference.witness
    old = solution_files(trials.facts())[change.file]
    diff = short_diff(f"solution/{change.file}", old, change.sources[change.file])
    item = Evidence(
        "fail",
        f"A wrong state passes: {difference}. The instruction says: {breach.sentence:.300}",
        f"In {change.description}.\n{diff}",
        f"Have the tests check {witness.input}. `seatrial strengthen` may write that test.",
        id=change.id,
        witness=witness,
    )
    return _about(item, alike)


def _unexamined(survivors: Sequence[Survivor]) -> list[Evidence]:
    return [_about(budget.ran_out("the state of the near misses that pass was read"), survivors)]


def _about(item: Evidence, group: Sequence[Survivor]) -> Evidence:
    names = tuple(one.change.id for one in group)
    return replace(item, trials=tuple(one.result.trial for one in group), mutants=names)


def _listed(group: Sequence[Survivor]) -> str:
    return "\n".join(
        f"{one.change.description}{f', so {one.differences[0]}' if one.differences else ''}"
        for one in group[:_LISTED]
    )
