"""The statistics of one or more jobs, for each agent and model, and for each task."""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.plain_text import first_few
from seatrial.analysis.difficulty import Tally, TaskStats, rate_tasks
from seatrial.analysis.pass_mark import passed, require_pass_mark
from seatrial.analysis.versions import Version, by_version
from seatrial.results import Job, Trial, bucket, by_group, by_task, fields
from seatrial.results.records import Group, means_by_key
from seatrial.stats import Estimate, estimate_mean, pass_at_k, pass_hat_k
from seatrial.stats.precision import PrecisionPlan, plan

PRECISION = 0.05


@dataclass(frozen=True)
class GroupStats:
    group: Group
    n_trials: int
    n_errors: int
    """The trials whose reward does not count. An agent's timeout is not one of them."""
    n_passed: int
    errors: Mapping[str, int]
    """Those trials, by the kind of their error."""
    mean: Estimate | None
    mean_with_errors: Estimate
    """With each error as a reward of 0."""
    mean_of_latest: Estimate | None
    """Without the tries of a task's earlier versions. None if there are none, or no others."""
    pass_at_k: Mapping[int, Estimate]
    pass_hat_k: Mapping[int, Estimate]
    means: Mapping[str, Estimate]
    """The mean of each reward key."""
    plan: PrecisionPlan | None
    seconds: float | None
    tokens: float | None
    cost_usd: float | None
    notes: tuple[str, ...]

    @property
    def n_scored(self) -> int:
        return self.n_trials - self.n_errors


@dataclass(frozen=True, repr=False)
class Stats:
    groups: tuple[GroupStats, ...]
    tasks: tuple[TaskStats, ...]
    pass_at: float | None
    unfinished: int
    problems: tuple[str, ...]

    @property
    def edited(self) -> list[str]:
        """The tasks that ran in more than one version."""
        return sorted({row.task for row in self.tasks if not row.version.is_latest})

    def __repr__(self) -> str:
        means = (f"{g.group}: {g.mean and round(g.mean.value, 4)}" for g in self.groups)
        return f"Stats({'; '.join(means)})"


def summarise(
    jobs: Sequence[Job], pass_at: float | None = None, precision: float = PRECISION
) -> Stats:
    """Trials of one agent, model, dataset and condition are pooled across the jobs."""
    require_pass_mark(pass_at)
    if not 1e-6 <= precision < math.inf:
        raise SeatrialError(f"The precision is {precision}. Make it above 0: 0.05 is 5 points.")
    trials = [trial for job in jobs for trial in job.trials]
    versions = by_version(trials)
    version_of = {trial.path: version for version, own in versions.items() for trial in own}
    groups = by_group(trials).values()
    return Stats(
        tuple(_group_stats(own, version_of, pass_at, precision) for own in groups),
        rate_tasks(versions, pass_at),
        pass_at,
        sum(job.unfinished for job in jobs),
        tuple(problem for job in jobs for problem in job.problems),
    )


def _group_stats(
    trials: Sequence[Trial],
    version_of: Mapping[Path, Version],
    pass_at: float | None,
    precision: float,
) -> GroupStats:
    scored = [trial for trial in trials if trial.reward is not None]
    tasks = list(by_task(scored).values())
    # Tries of two versions are not k tries of one task.
    versions = list(bucket(scored, lambda trial: version_of[trial.path]).values())
    tallies = [(len(tries), Tally.of(tries, pass_at).n_passed) for tries in versions]
    latest = [trial for trial in scored if version_of[trial.path].is_latest]
    errors = Counter(t.error.kind if t.error else "NoReward" for t in trials if t.reward is None)
    rewards = _values(tasks, _reward_or_zero)
    return GroupStats(
        group=trials[0].group,
        n_trials=len(trials),
        n_errors=errors.total(),
        n_passed=sum(passes for _, passes in tallies),
        errors=dict(errors.most_common()),
        mean=estimate_mean(rewards) if scored else None,
        mean_with_errors=_mean(trials),
        mean_of_latest=_mean(latest) if 0 < len(latest) < len(scored) else None,
        pass_at_k=pass_at_k(tallies),
        pass_hat_k=pass_hat_k(tallies),
        means={key: _key_mean(tasks, key) for key in means_by_key(scored)},
        plan=plan(rewards, precision) if scored else None,
        seconds=fields.total(trial.seconds for trial in trials),
        tokens=fields.total(trial.usage.tokens for trial in trials),
        cost_usd=fields.total(trial.usage.cost_usd for trial in trials),
        notes=(*_task_notes(versions), *_reward_notes(scored, pass_at), *_regrade_notes(trials)),
    )


def _mean(trials: Sequence[Trial]) -> Estimate:
    return estimate_mean(_values(list(by_task(trials).values()), _reward_or_zero))


def _values(tasks: Sequence[Sequence[Trial]], of: Callable[[Trial], float]) -> list[list[float]]:
    return [[of(trial) for trial in tries] for tries in tasks]


def _reward_or_zero(trial: Trial) -> float:
    return trial.reward or 0.0


def _key_mean(tasks: Sequence[Sequence[Trial]], key: str) -> Estimate:
    return estimate_mean(_values(tasks, lambda trial: trial.rewards.get(key, 0.0)))


def _task_notes(tasks: Sequence[Sequence[Trial]]) -> Iterator[str]:
    sizes = {len(tries) for tries in tasks}
    if len({tries[0].task for tries in tasks}) == 1:
        yield "There is one task, so the intervals are of that task alone."
    if len(sizes) > 1:
        yield (
            f"Tasks have from {min(sizes)} to {max(sizes)} scored tries. The mean weighs each "
            "trial alike. Each k weighs each task alike, and uses only those with k tries or more."
        )
    if edited := [tries[0].task for tries in tasks if _has_edited_condition(tries)]:
        yield f"The condition was edited between tries of {first_few(edited)}. Run them apart."


def _has_edited_condition(tries: Sequence[Trial]) -> bool:
    return len({trial.circumstances.checksum for trial in tries if trial.condition} - {""}) > 1


def _reward_notes(scored: Sequence[Trial], pass_at: float | None) -> Iterator[str]:
    if partial := sum(_reward_or_zero(t) > 0 and not passed(t, pass_at) for t in scored):
        yield (
            f"Partial rewards, in {partial} of {len(scored)} trials, count in the mean. "
            f"A pass is {_pass_text(scored, pass_at)}."
        )
    if kept := Counter(trial.error.kind for trial in scored if trial.error):
        kinds = ", ".join(f"{number} {kind}" for kind, number in kept.most_common())
        yield f"These are ordinary attempts, and their rewards count: {kinds}."
    for key, mean in means_by_key(scored).items():
        if (having := sum(key in trial.rewards for trial in scored)) < len(scored):
            yield (
                f"The key {key} is in {having} of {len(scored)} trials. As in Harbor, the rest "
                f"count as 0. Without them its mean is {mean * len(scored) / having:.3g}."
            )


def _regrade_notes(trials: Sequence[Trial]) -> Iterator[str]:
    if regraded := sum(bool(trial.replaces) for trial in trials):
        yield f"Regraded trials count once, by their latest verdict: {regraded} of {len(trials)}."


def _pass_text(trials: Sequence[Trial], pass_at: float | None) -> str:
    mark = trials[0].full_marks if pass_at is None else pass_at
    if isinstance(mark, Mapping) or (pass_at is None and any(t.full_marks != mark for t in trials)):
        return "full marks, as the task's seatrial.toml gave them"
    return f"a reward of {mark:g} or more"
