"""The ``mutants`` check: no near miss earns full reward."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.gate import explain, unseen
from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.mutants.diffs import short_diff
from seatrial.gate.checks.mutants.kinds.omissions import WHOLE_FILE
from seatrial.gate.checks.mutants.sample import (
    MAX_SAMPLE_SIZE,
    SAMPLE_SIZE,
    Mutant,
    Sample,
    choose_mutants,
)
from seatrial.gate.checks.services import not_varied
from seatrial.gate.checks.steps import at_each_step, with_more
from seatrial.gate.deliverables.facts import TaskFacts, mentions
from seatrial.gate.experiments.alterations import altered, cannot_alter
from seatrial.gate.results import Check, Evidence, judged
from seatrial.gate.trials import TaskTrials, wait_for
from seatrial.results.records import Trial
from seatrial.trial.options import TrialOptions
from seatrial.trial.patience import busy_command

Outcome = tuple[Mutant, Trial]

_OF_THE_TESTS = re.compile(r"/tests\b|pytest|unittest")


@at_each_step
def check_mutants(trials: TaskTrials) -> Check:
    check = _check_files(trials)
    is_solved = trials.task.has_solution and trials.share(trials.oracle()) == 1
    if not (is_solved and trials.facts().works_in_services):
        return check
    gap = not_varied(trials.facts(), trials.expectations, check)
    return replace(with_more(check, [gap]), counts=check.counts or gap.status == "skipped")


def _check_files(trials: TaskTrials) -> Check:
    if skipped := cannot_alter(trials, "mutants"):
        return skipped
    sample = choose_mutants(trials.facts(), None if trials.options.all_mutants else SAMPLE_SIZE)
    mutants, more = sample.mutants, sample.more
    outcomes = _run(trials, mutants)
    gaps = list(_gaps(trials.facts(), mutants, outcomes, more))
    missed = _unseen(trials.facts(), sample, outcomes)
    if not outcomes:
        summary = "No near miss can be made from the solution's work."
        if missed:
            return judged("mutants", summary, missed)
        return Check("mutants", "skipped", summary, counts=False)
    finished = [trial for _, trial in outcomes]
    survivors = [(mutant, trial) for mutant, trial in outcomes if trials.share(trial) == 1]
    caught = [(m, t) for m, t in outcomes if t.reward is not None and trials.share(t) < 1]
    outages = explain.outages((trial for _, trial in caught), trials.oracle())
    caught = [(m, t) for m, t in caught if not any(t in item.trials for item in outages)]
    evidence = [*explain.unjudged(finished), *outages, *_leads(trials.facts(), survivors), *missed]
    if stopped := [(mutant, trial) for mutant, trial in outcomes if explain.was_stopped(trial)]:
        evidence.append(_stopped(stopped))
    if caught:
        kinds = Counter(mutant.mutation.kind for mutant, _ in caught)
        message = f"Caught: {', '.join(f'{kind} {count}' for kind, count in kinds.items())}."
        evidence.append(Evidence("pass", message, trials=tuple(trial for _, trial in caught)))
    summary = f"The tests caught {len(caught)} of {len(caught) + len(survivors)} near misses."
    if more:
        summary += f" They are a sample: --all-mutants tries up to {more} more."
    if len(outcomes) < len(mutants):
        summary += f" {len(mutants) - len(outcomes)} more could not be put into effect."
    return judged("mutants", summary + explain.unjudged_text(finished), evidence, gaps)


def _unseen(facts: TaskFacts, sample: Sample, outcomes: Sequence[Outcome]) -> list[Evidence]:
    # Any other file that cannot be written is thereby safe from damage.
    delivered = {file.path for file in facts.deliverables}
    planned = {p for m in sample.mutants if m.mutation.path in delivered for p in m.mutation.parts}
    tried = {part for mutant, _ in outcomes for part in mutant.mutation.parts}
    hidden = [part for file in facts.written for part in unseen.hidden_parts(file)]
    # There, a finding of its own says what the author's cases must show.
    missed = [] if facts.works_in_services else sorted(planned - tried)
    crowded = f"The largest sample, of {MAX_SAMPLE_SIZE}, has no room for"
    return [
        *unseen.unread_work(facts),
        *unseen.unvaried_work([*hidden, *missed]),
        *unseen.unseen("sample", crowded, sample.uncovered, "Check it with --all-mutants."),
    ]


def _gaps(
    facts: TaskFacts, mutants: Sequence[Mutant], outcomes: Sequence[Outcome], more: int
) -> Iterator[str]:
    varied = {mutant.mutation.path for mutant, _ in outcomes}
    if unvaried := [d.path for d in facts.deliverables if d.path not in varied]:
        yield f"Deliverables that were not varied: {explain.first_few(unvaried)}."
    yield "Work other than a file's contents, such as a mode or an installed package."
    if large := [file.path for file in facts.written if file.excerpt]:
        yield f"Most of the middle of a large file: {explain.first_few(large)}."
    if more:
        yield f"Up to {more} beyond the sample of {len(mutants)} (--all-mutants)."
    if len(outcomes) < len(mutants):
        yield f"{len(mutants) - len(outcomes)} that could not be put into effect."
    if stopped := sum(explain.was_stopped(trial) for _, trial in outcomes):
        yield f"{stopped} whose code was still busy, and was stopped before the tests' limit."


def _run(trials: TaskTrials, mutants: Sequence[Mutant]) -> list[Outcome]:
    facts, planned = trials.facts(), []
    programs = {program.path for program in facts.programs}
    for mutant in mutants:
        if attempt := _attempt(facts, mutant):
            may_loop = mutant.mutation.path in programs
            planned.append((mutant, attempt, trials.try_out(attempt, may_loop=may_loop)))
    started = [
        trials.start(attempt, TrialOptions(number=1))
        if _was_busy_itself(facts, one.result())
        else one
        for _, attempt, one in planned
    ]
    outcomes = zip((mutant for mutant, _, _ in planned), wait_for(started), strict=True)
    return [(mutant, trial) for mutant, trial in outcomes if not trial.agent_failed]


def _attempt(facts: TaskFacts, mutant: Mutant) -> Attempt | None:
    mutation = mutant.mutation
    description = f"The solution's work, but in {mutation.path}, {mutation.description}."
    if mutation.command:
        return Attempt(mutation.id, description, commands=mutation.command, after_oracle=True)
    return altered(facts, mutation.id, description, {mutation.path: mutant.data})


def _was_busy_itself(facts: TaskFacts, trial: Trial) -> bool:
    """Whether the verifier was stopped for its own work, and so is owed the task's whole limit."""
    command = busy_command(trial) or ""
    is_delivered = any(mentions(command, program.path) for program in facts.programs)
    return bool(_OF_THE_TESTS.search(command)) and not (is_delivered or facts.tests_load_code)


def _stopped(outcomes: Sequence[Outcome]) -> Evidence:
    return Evidence(
        "warning",
        "These near misses were still busy, and were stopped. They are neither caught nor passed.",
        "\n".join(f"In {m.mutation.path}, {m.mutation.description}" for m, _ in outcomes),
        "If the tests give the agent's code no deadline, such an answer gets no reward. "
        "Rerun one to see.",
        trials=tuple(trial for _, trial in outcomes),
    )


def _leads(facts: TaskFacts, survivors: Sequence[Outcome]) -> list[Evidence]:
    # If a whole file can be left out, each slip within it says nothing more.
    unchecked = {m.mutation.path for m, _ in survivors if m.mutation.kind == WHOLE_FILE}
    return [
        _lead(facts, mutant, trial)
        for mutant, trial in survivors
        if mutant.mutation.kind == WHOLE_FILE or mutant.mutation.path not in unchecked
    ]


def _lead(facts: TaskFacts, mutant: Mutant, trial: Trial) -> Evidence:
    mutation = mutant.mutation
    message = f"A near miss passes. In {mutation.path}, {mutation.description}."
    if mutation.command:
        return Evidence("review", message, mutation.shown, trials=(trial,), id=mutation.id)
    if mutation.path in facts.excerpts and mutation.kind != WHOLE_FILE:
        message += " Rows and lines are counted without the file's middle, which is too large."
    return Evidence(
        "review",
        message,
        mutation.shown or short_diff(mutation.path, mutant.original, mutant.data),
        trials=(trial,),
        id=mutation.id,
    )
