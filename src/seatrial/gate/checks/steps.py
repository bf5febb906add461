"""Checking a multi-step task one step at a time, and saying which step each finding is about."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial, wraps
from typing import Concatenate, ParamSpec

from seatrial._util.cancel import Cancelled
from seatrial.gate import budget
from seatrial.gate.checks.cheats.causes import SHARED_VERIFIER
from seatrial.gate.results import WORST_FIRST, Check, Evidence, worst
from seatrial.gate.trials import TaskTrials
from seatrial.results import bucket
from seatrial.task import StepFolder
from seatrial.trial.faults import TRIAL_FAILURES, as_trial_error

P = ParamSpec("P")

_IGNORED = 'With the strategy "final" and no min_reward, this step\'s reward counts for nothing.'


def at_each_step(
    check: Callable[Concatenate[TaskTrials, P], Check],
) -> Callable[Concatenate[TaskTrials, P], Check]:
    """Make a check of one instruction cover every step, each after the oracle's earlier ones."""

    @wraps(check)
    def run(trials: TaskTrials, /, *args: P.args, **kwargs: P.kwargs) -> Check:
        names = [step.name for step in trials.task.config.steps]
        if not names:
            return check(trials, *args, **kwargs)
        found, failures, late = {}, {}, []
        for name in names:
            try:
                work = partial(check, trials.at(name), *args, **kwargs)
                if done := budget.in_time(trials.runner, work):
                    found[name] = done
                else:
                    late.append(name)
            except TRIAL_FAILURES as error:
                failures[name] = error
        if not found:
            raise failures.get(names[0], Cancelled())  # As it would for a task without steps.
        title = next(iter(found.values())).name
        found |= {n: Check(title, "error", as_trial_error(e).message) for n, e in failures.items()}
        found |= dict.fromkeys(late, budget.unfinished(title))
        return _joined({name: _as_counted(trials.task.at(name), found[name]) for name in names})

    return run


def is_ignored(task: StepFolder) -> bool:
    """Whether a step's reward can have no effect on the trial's."""
    is_final = task.config.multi_step_reward_strategy == "final"
    return is_final and not task.is_last and task.step.min_reward is None


def about(step: str, item: Evidence) -> Evidence:
    return replace(
        item, message=f"Step {step}: {item.message}", id=item.id and f"step:{step}:{item.id}"
    )


def with_more(check: Check, evidence: list[Evidence], summary: str = "") -> Check:
    status = min(check.status, worst(evidence), key=WORST_FIRST.index)
    summary = f"{summary} {check.summary}".strip()
    return replace(check, status=status, summary=summary, evidence=(*check.evidence, *evidence))


def _joined(checks: Mapping[str, Check]) -> Check:
    counted = [check for check in checks.values() if check.counts]
    status = min((c.status for c in counted or checks.values()), key=WORST_FIRST.index)
    by_summary = bucket(checks, lambda step: checks[step].summary)
    summary = " ".join(f"{_steps(steps)}: {text}" for text, steps in by_summary.items())
    found = [(step, item) for step, check in checks.items() for item in check.evidence]
    evidence = [about(step, item) for step, item in found if item.id != SHARED_VERIFIER.id]
    # One setting is behind it, however many steps it opens.
    if shared := {step: item for step, item in found if item.id == SHARED_VERIFIER.id}:
        items = sorted(shared.values(), key=lambda item: item.status != worst(shared.values()))
        message = f"{_steps(list(shared))}: {items[0].message}"
        trials = tuple(trial for item in items for trial in item.trials)
        evidence.append(replace(items[0], message=message, trials=trials))
    # A step with no finding to its name must still hold the check back once others are settled.
    evidence += [
        Evidence(check.status, f"Step {step}: {check.summary}")
        for step, check in checks.items()
        if check.counts and check.status != worst(check.evidence) and worst(evidence) != "pass"
    ]
    name = next(iter(checks.values())).name
    return Check(name, status, summary, tuple(evidence), bool(counted), _gaps(checks))


def _gaps(checks: Mapping[str, Check]) -> tuple[str, ...]:
    """A step that stopped with no evidence to say so has only its summary."""
    gaps = [
        (text, step)
        for step, check in checks.items()
        for text in (check.gaps if check.evidence else check.not_tried)
    ]
    return tuple(
        f"{_steps([step for _, step in alike])}: {text}"
        for text, alike in bucket(gaps, lambda gap: gap[0]).items()
    )


def _steps(names: list[str]) -> str:
    return f"Step{'s' if len(names) > 1 else ''} {', '.join(names)}"


def _as_counted(step: StepFolder, check: Check) -> Check:
    """An ignored step only warns. No reward still ends the trial, so that stays a defect."""
    if not is_ignored(step):
        return check

    def softened(item: Evidence) -> Evidence:
        if item.status in ("fail", "review") and all(t.reward is not None for t in item.trials):
            return replace(item, status="warning", advice=_IGNORED)
        return item

    evidence = tuple(map(softened, check.evidence))
    if check.status == "skipped":
        return replace(check, counts=False)
    return replace(check, status=worst(evidence), evidence=evidence) if evidence else check
