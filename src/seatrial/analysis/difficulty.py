"""How hard each task is, for each agent and for all of them together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

from seatrial.analysis.attempts import is_an_agent
from seatrial.analysis.pass_mark import passed
from seatrial.analysis.versions import Version
from seatrial.results import Trial, by_group
from seatrial.results.records import Group
from seatrial.stats import Estimate, estimate_mean


@dataclass(frozen=True)
class Tally:
    """Some tries of one task."""

    n_trials: int
    n_errors: int
    n_passed: int
    mean: float | None

    @classmethod
    def of(cls, trials: Sequence[Trial], pass_at: float | None) -> "Tally":
        rewards = [reward for trial in trials if (reward := trial.reward) is not None]
        passes = sum(passed(trial, pass_at) for trial in trials)
        mean = fmean(rewards) if rewards else None
        return cls(len(trials), len(trials) - len(rewards), passes, mean)

    @property
    def n_scored(self) -> int:
        return self.n_trials - self.n_errors


@dataclass(frozen=True)
class TaskStats(Tally):
    """One version of a task. The tally is of agents' tries: not the oracle's, or a check's."""

    version: Version
    pass_rate: Estimate | None
    groups: Mapping[Group, Tally]
    """Every group that tried it, the oracle included."""

    @property
    def task(self) -> str:
        return self.version.task

    @property
    def mark(self) -> Literal["all-pass", "none-pass"] | None:
        """Such a task tells no two of these agents apart. One try is too few to say so."""
        if self.n_scored < 2:
            return None
        if self.n_passed == self.n_scored:
            return "all-pass"
        return None if self.n_passed else "none-pass"


def rate_tasks(
    versions: Mapping[Version, Sequence[Trial]], pass_at: float | None
) -> tuple[TaskStats, ...]:
    """The hardest first, and last those that no agent has a reward for."""
    rows = [_task_stats(version, trials, pass_at) for version, trials in versions.items()]
    latest = {row.task: row for row in rows}

    def ease(row: TaskStats) -> tuple[float, ...]:
        now = latest[row.task]  # So that a task's versions stay together.
        rate = now.pass_rate
        # Of two equal rates, the one with more tries is nearer its end of the list.
        return (rate.value, (rate.low or 0) + (rate.high or 0), now.mean or 0) if rate else (2,)

    return tuple(sorted(rows, key=ease))


def _task_stats(version: Version, trials: Sequence[Trial], pass_at: float | None) -> TaskStats:
    tries = [trial for trial in trials if is_an_agent(trial)]
    passes = [float(passed(trial, pass_at)) for trial in tries if trial.reward is not None]
    return TaskStats(
        **vars(Tally.of(tries, pass_at)),
        version=version,
        pass_rate=estimate_mean([passes], is_rate=True) if passes else None,
        groups={group: Tally.of(own, pass_at) for group, own in by_group(trials).items()},
    )
