"""Noting, for each trial of a check, what was changed and which tests then failed."""

import re
from collections.abc import Iterator
from dataclasses import replace

from seatrial.gate.attempt import Plan
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.matrix.changes import change_in, terms_in
from seatrial.gate.matrix.records import Change, Outcome, Tried, Work
from seatrial.gate.matrix.requirements import LANGUAGES
from seatrial.gate.outcomes import outcomes_of
from seatrial.gate.results import Check, Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.gate.verifier_source import VerifierSource
from seatrial.results import Trial
from seatrial.task import StepFolder

_CHECKS = ("nop", "cheats", "mutants", "variants", "cases")
_LEAD = re.compile(r"^The solution('s work)?, but ")
_STOPS_EARLY = re.compile(r"stopping after \d+ failure|\bfailfast\b")
_MAX_TESTS, _MAX_MESSAGE, _SHORT_LINE = 200, 200, 200


def with_tried(check: Check, trials: TaskTrials) -> Check:
    """Only those kept as evidence, since a mutant that does not compile shows nothing."""
    if check.name not in _CHECKS:
        return check
    steps = [trials.at(step.name) for step in trials.task.config.steps] or [trials]
    return replace(check, tried=tuple(one for step in steps for one in _at_step(check, step)))


def _at_step(check: Check, trials: TaskTrials) -> Iterator[Tried]:
    task = trials.task
    step = task.step.name if isinstance(task, StepFolder) else None
    source = VerifierSource(task.path, step)
    own = {
        trial.name: (item, trial)
        for item in check.evidence
        for trial in item.trials
        if trial.step == step and trial.reward is not None and not trial.agent_failed
        if item.status not in ("error", "skipped") and item.concern != "tampering"
        if "soundness" in check.concerns_of(item) or trials.share(trial) < 1
    }
    for item, trial in own.values():
        tried = _tried(trials, trial, step, source)
        plan = trials.plans.get(trial.agent.removeprefix(task.label("")))
        if plan and check.name in ("mutants", "variants"):
            tried = _with_plan(tried, plan, item, trials.facts())
        yield tried
    if own and check.name == "mutants":
        yield replace(_tried(trials, trials.oracle(), step, source), work=_work(trials.facts()))


def _tried(trials: TaskTrials, trial: Trial, step: str | None, source: VerifierSource) -> Tried:
    outcomes = outcomes_of(trial, source)
    failed = [replace(t, message=t.message[:_MAX_MESSAGE]) for t in outcomes if t.has_failed]
    passed = dict.fromkeys(t.name.partition("[")[0] for t in outcomes if t.status == "passed")
    is_paid = trials.share(trial) == 1
    is_nop = trial.agent == trials.task.label("nop")
    return Tried(
        trial.agent,
        step,
        "Doing nothing" if is_nop else "",
        is_paid,
        ("missed" if is_paid else "caught") if is_nop else "other",
        tuple(failed[:_MAX_TESTS]),
        tuple(passed)[:_MAX_TESTS] if trial.tests else (),
        Change("", "absent") if is_nop else None,
        stops_early=len(failed) > _MAX_TESTS or bool(_STOPS_EARLY.search(trial.verifier_output)),
    )


def _with_plan(tried: Tried, plan: Plan, item: Evidence, facts: TaskFacts) -> Tried:
    outcome: Outcome = "other"
    if not tried.is_paid and plan.is_wrong:
        outcome = "caught"
    elif tried.is_paid and plan.is_wrong and item.status in ("fail", "review"):
        # A change to code may mean the same as the original, until an input shows otherwise.
        is_code = any(program.path in plan.attempt.writes for program in facts.programs)
        outcome = "other" if is_code and item.status == "review" and item.mutants else "missed"
    description = _LEAD.sub("", plan.attempt.description).rstrip(".")
    is_the_proof = outcome == "missed" and item.trials[0].agent == tried.agent
    quoted = item.message.partition("The instruction says: ")[2] if is_the_proof else ""
    return replace(
        tried,
        description=description[:1].upper() + description[1:],
        outcome=outcome,
        sentence=quoted if item.status == "fail" else "",
        change=_change(plan, facts) if plan.is_wrong and item.status != "accepted" else None,
    )


def _change(plan: Plan, facts: TaskFacts) -> Change | None:
    writes = plan.attempt.writes
    if not writes:  # It changes the solution's commands, which its description quotes.
        quoted = " ".join(re.findall(r"`([^`]+)`", plan.attempt.description)[:1])
        return Change("", "code", near=terms_in(quoted))
    if len(writes) > 1:
        return None
    [(path, data)] = writes.items()
    file = next((one for one in facts.deliverables if one.path == path), None)
    if file is None:
        return Change(path, "wrong", is_unrelated=True) if plan.kind == "damage" else None
    change = change_in(path, file.after, data, file.before)
    name = (change.field or change.label).encode()
    is_telling = bool(name) and not any(name in entry.data[:4000] for entry in facts.inputs)
    return replace(change, is_telling=is_telling, is_unrelated=plan.kind == "damage")


def _work(facts: TaskFacts) -> Work:
    files = facts.task.upload("solution")
    text = "\n".join(f"{e.path}\n{e.data[:100_000].decode(errors='replace')}" for e in files)
    unused = [name for name, sign in LANGUAGES.items() if not re.search(sign, text)]
    data = [file for file in facts.written if not file.is_program]
    return Work(
        tuple(file.path for file in facts.written),
        tuple(file.path for file in facts.programs),
        tuple(d.path for d in data if d.kind == "text" and _is_one_line(d.text)),
        () if facts.programs else tuple(unused),
    )


def _is_one_line(text: str) -> bool:
    return "\n" not in text.strip() and len(text) < _SHORT_LINE
