"""How steady the oracle is: tests that flip, room to each limit, and trials under stress."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from seatrial.gate import explain
from seatrial.gate.results import Evidence
from seatrial.gate.trials import ORACLE_TRIES, TaskTrials, wait_for
from seatrial.results import Trial
from seatrial.task import TaskFolder
from seatrial.task.config import Environment
from seatrial.trial.agents.scripts import Oracle
from seatrial.trial.options import TrialOptions

_TIGHT = 0.5
"""A solution that uses more of a limit than this leaves an agent, or a slow machine, too little."""
_STRESS_MEMORY = 0.75
_BUSY_LOOPS = 2


def flipping_tests(trials: Sequence[Trial]) -> Iterator[Evidence]:
    outcomes = defaultdict(list)
    for trial in trials:
        for test in trial.tests:
            outcomes[test.name].append(test.status == "passed")
    lines = [
        f"{name} passed {sum(o)} of {len(o)}" for name, o in outcomes.items() if len(set(o)) > 1
    ]
    if lines:
        advice = "Poll with a deadline in place of a sleep, and seed or widen what is random."
        yield Evidence("warning", "These tests flip between runs:", "\n".join(lines[:10]), advice)


def what_clean_runs_show(count: int) -> str:
    ruled_out, missed = 1 - 0.05 ** (1 / count), 0.9**count
    return (
        f"{count} clean runs rule out failing more than {ruled_out:.0%} of the time, with 95% "
        f"confidence. A task that fails one run in ten passes them all {missed:.0%} of the time."
    )


def margins(task: TaskFolder, trials: Sequence[Trial]) -> Evidence | None:
    """The most that any trial used of each limit."""

    def longest(phase: str) -> float:
        return max((t.timings[phase].seconds for t in trials if phase in t.timings), default=0)

    def peak(phase: str) -> float:
        return max((trial.peak_memory_mb.get(phase, 0) for trial in trials), default=0)

    config, verifier = task.config, task.verifier_environment() or task.environment
    rows = [
        ("agent time", longest("agent_execution"), config.agent.timeout_sec, "s"),
        ("verifier time", longest("tests"), config.verifier.timeout_sec, "s"),
        ("agent memory", peak("agent"), config.environment.memory_mb, "MB"),
        ("verifier memory", peak("verifier"), verifier.config.memory_mb, "MB"),
    ]
    lines = [
        f"{name} {max(0.1, round(used, 1)):g} "
        + (f"of {limit:g} {unit}" if limit else f"{unit}, no limit")
        for name, used, limit, unit in rows
        if used
    ]
    if any(limit and used > _TIGHT * limit for _, used, limit, _ in rows):
        advice = "Raise that limit in task.toml. Agents and other machines will need more."
        message = "The solution uses over half of a limit:"
        return Evidence("warning", message, "\n".join(lines), advice)
    return Evidence("pass", f"At most: {'; '.join(lines)}.") if lines else None


def under_stress(trials: TaskTrials) -> tuple[list[Trial], list[Evidence]]:
    """The oracle with busy processes beside it, half the CPU and three quarters of the memory."""
    task = _tightened(trials.task)
    stresses = [TrialOptions(ORACLE_TRIES + n, busy_loops=_BUSY_LOOPS) for n in range(ORACLE_TRIES)]
    finished = wait_for(trials.start(Oracle(), options, task) for options in stresses)
    return finished, explain.merged(_stress_failure(t) for t in finished if trials.share(t) < 1)


def _stress_failure(trial: Trial) -> Evidence:
    if explain.was_not_tried(trial):
        return explain.without_reward(trial)
    lead = "The solution fails under stress." + (f" {trial.error.message}" if trial.error else "")
    advice = "Scores will move with the machine. Poll with long deadlines, and raise the limits."
    return replace(explain.failed_tests(trial, "review", lead, advice), id="stress")


def _tightened(task: TaskFolder) -> TaskFolder:
    def tighten(environment: Environment) -> Environment:
        memory = environment.memory_mb and math.ceil(environment.memory_mb * _STRESS_MEMORY)
        # One core at most, so that the busy processes compete on any machine.
        cpus = min((environment.cpus or 2) / 2, 1)
        return environment.model_copy(update={"cpus": cpus, "memory_mb": memory})

    config, own = task.config, task.config.verifier.environment
    verifier = config.verifier.model_copy(update={"environment": own and tighten(own)})
    changes = {"environment": tighten(config.environment), "verifier": verifier}
    return replace(task, config=config.model_copy(update=changes))
