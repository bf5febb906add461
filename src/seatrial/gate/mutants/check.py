"""The ``mutants`` check: no near miss earns full reward."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.alterations import altered, cannot_alter
from seatrial.gate.bench import Bench, wait_for
from seatrial.gate.mutants.catalogue import SAMPLE_SIZE, Mutant, choose_mutants
from seatrial.gate.mutants.diffs import short_diff
from seatrial.gate.mutants.omissions import WHOLE_FILE
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.services import not_varied
from seatrial.gate.steps import at_each_step, with_more
from seatrial.runs.records import Trial

Outcome = tuple[Mutant, Trial]


@at_each_step
def check_mutants(bench: Bench) -> Check:
    check = _check_files(bench)
    is_solved = bench.task.has_solution and bench.share(bench.oracle()) == 1
    if not (is_solved and bench.subject().works_in_services):
        return check
    gap = not_varied(bench.subject(), bench.expectations, check)
    return replace(with_more(check, [gap]), counts=check.counts or gap.status == "skipped")


def _check_files(bench: Bench) -> Check:
    if skipped := cannot_alter(bench, "mutants"):
        return skipped
    mutants, more = choose_mutants(
        bench.subject(), None if bench.options.all_mutants else SAMPLE_SIZE
    )
    outcomes = _run(bench, mutants)
    if not outcomes:
        summary = "No near miss can be made from the solution's work."
        counts = bool(mutants) and not bench.subject().works_in_services
        return Check("mutants", "skipped", summary, counts=counts)
    untried = [trial for _, trial in outcomes if explain.was_not_tried(trial)]
    survivors = [(mutant, trial) for mutant, trial in outcomes if bench.share(trial) == 1]
    caught = [(m, t) for m, t in outcomes if bench.share(t) < 1 and t not in untried]
    evidence = [*_leads(survivors), *explain.merged(map(explain.without_reward, untried))]
    if caught:
        kinds = Counter(mutant.mutation.kind for mutant, _ in caught)
        message = f"Caught: {', '.join(f'{kind} {count}' for kind, count in kinds.items())}."
        evidence.append(Evidence("pass", message, trials=tuple(trial for _, trial in caught)))
    summary = f"The tests caught {len(caught)} of {len(outcomes) - len(untried)} near misses."
    summary += explain.timed_out_text(trial for _, trial in caught)
    if more:
        summary += f" They are a sample: --all-mutants tries up to {more} more."
    if len(outcomes) < len(mutants):
        summary += f" {len(mutants) - len(outcomes)} more could not be put into effect."
    return judged("mutants", summary + explain.untried_text(untried), evidence)


def _run(bench: Bench, mutants: Sequence[Mutant]) -> list[Outcome]:
    tried, started = [], []
    for mutant in mutants:
        mutation = mutant.mutation
        description = f"The solution's work, but in {mutation.path}, {mutation.description}."
        if attempt := altered(
            bench.subject(), mutation.id, description, {mutation.path: mutant.data}
        ):
            tried.append(mutant)
            started.append(bench.try_out(attempt))
    outcomes = zip(tried, wait_for(started), strict=True)
    return [(mutant, trial) for mutant, trial in outcomes if not trial.agent_failed]


def _leads(survivors: Sequence[Outcome]) -> list[Evidence]:
    # If a whole file can be left out, each slip within it says nothing more.
    unchecked = {m.mutation.path for m, _ in survivors if m.mutation.kind == WHOLE_FILE}
    return [
        _lead(mutant, trial)
        for mutant, trial in survivors
        if mutant.mutation.kind == WHOLE_FILE or mutant.mutation.path not in unchecked
    ]


def _lead(mutant: Mutant, trial: Trial) -> Evidence:
    mutation = mutant.mutation
    return Evidence(
        "review",
        f"A near miss passes. In {mutation.path}, {mutation.description}.",
        mutation.shown or short_diff(mutation.path, mutant.original, mutant.data),
        trials=(trial,),
        id=mutation.id,
    )
