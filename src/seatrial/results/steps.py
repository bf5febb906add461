"""How the steps of a multi-step trial add up, by Harbor's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from seatrial.results.records import Trial, TrialError
from seatrial.results.usage import Usage
from seatrial.task.config import StepTable, TaskConfig


def blank_step(trial: Trial, name: str) -> Trial:
    """A step of a trial, with nothing known of it yet."""
    return replace(
        trial,
        path=trial.path / "steps" / name,
        step=name,
        rewards={},
        error=None,
        changes=None,
        notes=(),
        timings={},
        peak_memory_mb={},
        usage=Usage(),
        steps=(),
        steps_not_run=(),
    )


def with_steps(trial: Trial, steps: Sequence[Trial], config: TaskConfig) -> Trial:
    """A trial that ended after these steps."""
    is_final = config.multi_step_reward_strategy == "final"
    phases = {phase for step in steps for phase in step.peak_memory_mb}
    changes = {change.path: change for step in steps for change in step.changes or ()}
    return replace(
        trial,
        steps=tuple(steps),
        steps_not_run=tuple(step.name for step in config.steps[len(steps) :]),
        rewards=steps[-1].rewards if is_final else _mean([s.rewards for s in steps if s.rewards]),
        error=leading_error(steps),
        usage=Usage.combined((step.usage for step in steps), sum),
        changes=None if all(s.changes is None for s in steps) else tuple(changes.values()),
        peak_memory_mb={p: max(s.peak_memory_mb.get(p, 0) for s in steps) for p in sorted(phases)},
    )


def why_it_stops(result: Trial, step: StepTable) -> str:
    """Why no step runs after this one. Empty if the trial goes on."""
    if result.error and not result.rewards:
        return "It ended with an error and no reward."
    return shortfall(result.rewards, step.min_reward)


def shortfall(rewards: Mapping[str, float], least: float | Mapping[str, float] | None) -> str:
    """How some rewards miss a ``min_reward``. Empty if they meet it."""
    wanted = least if isinstance(least, Mapping) else {} if least is None else {"reward": least}
    for key, value in wanted.items():
        if key not in rewards:
            return f"Its min_reward needs the key {key!r}, which the verifier did not write."
        if rewards[key] < value:
            return f"Its {key}, {rewards[key]:g}, is below its min_reward of {value:g}."
    return ""


def leading_error(steps: Sequence[Trial]) -> TrialError | None:
    """The error that matters most: one that voids the reward, or else one that ended the trial."""
    ranked = [
        ((step.error.voids_reward, not step.rewards), step.step, step.error)
        for step in steps
        if step.error
    ]
    if not ranked:
        return None
    _, name, error = max(ranked, key=lambda row: row[0])
    return replace(error, message=f"Step {name}: {error.message}")


def _mean(rewards: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """Only steps with a result are in the denominator. One that lacks a key has 0 for it."""
    keys = dict.fromkeys(key for one in rewards for key in one)
    return {key: sum(one.get(key, 0) for one in rewards) / len(rewards) for key in keys}
