"""The rows for graders of code."""

from dataclasses import replace

from seatrial.gate import Evidence, explain
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.steadiness import what_clean_runs_show
from seatrial.validity.results import Coverage
from seatrial.validity.rows.any_task import free_reward
from seatrial.validity.rows.status import Grounds
from seatrial.validity.task_evidence import WITH_TRIALS, TaskEvidence
from seatrial.validity.trial_evidence import SOLVE_FIRST

LEAST_COVERAGE = 0.8
# Many near misses of a long program mean the same as it, so only a very low share is a proof.
ENOUGH_CAUGHT, TOO_FEW_CAUGHT = 0.5, 0.2

_SHOWN_LINES = 20


def tests_verified(task: TaskEvidence) -> Grounds:
    against = [*free_reward(task), *task.found("oracle"), *task.found("cases")]
    against += [*task.wrong_passes, *task.lint("empty-test")]
    cases, passed = task.passed("cases"), task.passed("oracle")
    support = "The solution passes, and doing nothing fails."
    support += f" {len(cases)} cases got their verdict." if cases else ""
    missing = task.obstacle("oracle") or task.obstacle("nop") or task.cut_short("cases")
    return Grounds(against, support, [*passed[:1], *task.passed("nop"), *cases], missing)


def tests_quality(task: TaskEvidence) -> Grounds:
    """Either figure is a measure of quality, and code that is not Python has only the one."""
    both = _coverage(task), sensitive(task)
    known = [grounds for grounds in both if grounds.missing is None]
    return Grounds(
        [*(item for grounds in both for item in grounds.against), *_untested(task)],
        " ".join(grounds.support for grounds in known) + _requirements_text(task),
        [trial for grounds in known for trial in grounds.trials],
        task.cut_short("mutants") if known else both[1].missing,
    )


def edge_cases(task: TaskEvidence) -> Grounds:
    """Only an input on a boundary tells `<` from `<=`."""
    caught, survivors = task.mutants("comparison")
    how = "The solution has no comparison to move. Attest the edge cases that the tests try."
    missing = task.obstacle("mutants") or (None if caught or survivors else how)
    support = f"The tests caught {len(caught)} changes to the solution's comparisons."
    support += task.harmless_text("comparison")
    support += explain.unjudged_text(task.stopped_mutants("comparison"))
    against = [*task.crashing_mutants("comparison"), *survivors]
    against += [*task.open_questions("comparison"), *task.waived("mutants")]
    return Grounds(against, support, caught, missing)


def varied_inputs(task: TaskEvidence) -> Grounds:
    how = "No trial can tell which types and ranges matter. Attest those that the tests draw."
    return Grounds(task.found("cheats", causes.FIXED_INPUTS.id), missing=how)


def sensitive(task: TaskEvidence) -> Grounds:
    tally, (caught, survivors) = task.tally, task.mutants()
    if crashes := task.crashing_mutants():
        return Grounds([*crashes, *survivors])
    if tally is None:
        return Grounds(missing=task.obstacle("mutants") or "No near miss could be made.")
    text = f"The tests caught {tally.caught} of {tally.tried} near misses."
    text += task.harmless_text() + explain.unjudged_text(task.stopped_mutants())
    if tally.caught >= ENOUGH_CAUGHT * tally.tried:
        against = [*task.wrong_passes, *task.waived("mutants")]
        return Grounds(against, text, caught, task.obstacle("mutants"))
    advice = "Add inputs on which they differ, or accept those that mean the same as the solution."
    is_proved = tally.caught < TOO_FEW_CAUGHT * tally.tried
    return Grounds([Evidence("fail" if is_proved else "review", text, advice=advice), *survivors])


def code_runs(task: TaskEvidence) -> Grounds:
    """A statement that runs is not thereby tested: a witness shows a case that never comes up."""
    grounds = _coverage(task)
    against = [*grounds.against, *task.wrong_passes, *_untested(task)]
    return replace(grounds, against=against, support=grounds.support + _requirements_text(task))


def _untested(task: TaskEvidence) -> list[Evidence]:
    words = {"untested": "No test checks", "partly": "The tests check only part of"}
    return [
        Evidence("review", f"{words[row.status]} this: {row.text:.200}", "", "", row.file, row.line)
        for row in task.requirements
        if row.status in words
    ]


def _requirements_text(task: TaskEvidence) -> str:
    shown, total = sum(row.status == "shown" for row in task.requirements), len(task.requirements)
    return f" Trials show {shown} of {total} requirements to be tested." if total else ""


def _coverage(task: TaskEvidence) -> Grounds:
    if task.tried is None:
        return Grounds(missing=WITH_TRIALS)
    coverage = task.tried.coverage
    if not isinstance(coverage, Coverage):
        why = coverage.reason or task.tried.problem or "The solution delivers no code."
        return Grounds(missing=why)
    top = coverage.most_complex
    text = (
        f"The tests run {coverage.n_run} of the solution's {coverage.n_statements} statements. "
        f"Its highest complexity is {top.complexity}, in {top.name}."
    )
    if coverage.n_run >= LEAST_COVERAGE * coverage.n_statements:
        return Grounds((), text, [coverage.trial])
    quote = "\n".join(
        f"Never run in {file}: lines {', '.join(map(str, lines[:_SHOWN_LINES]))}"
        + (" …" if len(lines) > _SHOWN_LINES else "")
        for file, lines in coverage.missed.items()
    )
    advice = "Test what those lines handle, or remove them if the task does not need them."
    return Grounds([Evidence("fail", text, quote, advice, trials=(coverage.trial,))], text)


def not_flaky(task: TaskEvidence) -> Grounds:
    passed, check = task.passed("oracle"), task.check("oracle")
    # A test that fails every time, and is not counted, is another fault.
    failed = [item for item in task.found("oracle") if "ignored-failure" not in (item.id or "")]
    if passed and failed and check:
        return Grounds([Evidence("fail", check.summary, trials=tuple(passed)), *failed])
    missing = task.obstacle("oracle") or (None if passed else SOLVE_FIRST)
    return Grounds((), what_clean_runs_show(len(passed) or 1), passed, missing)
