"""Two sets of trials, paired by task."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

from seatrial._util.errors import unknown_choice
from seatrial._util.plain_text import first_few
from seatrial.analysis.outcomes.run import Measured
from seatrial.analysis.outcomes.selection import Asked, measure_trials
from seatrial.analysis.pass_mark import passed, passed_on, require_pass_mark
from seatrial.analysis.sides import Side, mismatches
from seatrial.results import Job, Trial, bucket, by_task
from seatrial.results.records import means_by_key
from seatrial.results.regrades import attempts_of
from seatrial.stats import Difference, paired, unpaired
from seatrial.stats.differences import SIGNIFICANCE, Pair

Value = Callable[[Trial], float | None]
_Match = tuple[Sequence[Trial], Sequence[Trial]]

# Resource settings alone have moved published scores by more than this.
_SMALL_GAP = 0.03
_MAX_CATEGORIES = 12


@dataclass(frozen=True)
class TaskPair:
    task: str
    control: float
    treatment: float
    n_control: int
    n_treatment: int
    difference: Difference
    by_seed: bool
    trials: tuple[Trial, Trial]
    """A control and a treatment to read side by side: the two that best show the difference."""


@dataclass(frozen=True)
class Effect:
    """What the treatment did to one measure."""

    measure: str
    tasks: tuple[TaskPair, ...]
    difference: Difference | None
    """None if no task has a value on both sides."""
    left_out: tuple[str, ...]
    """The tasks that lack a value on one side."""
    n_unpaired: int
    """The trials that have no value, or no partner with one."""

    @property
    def control(self) -> float | None:
        return fmean(pair.control for pair in self.tasks) if self.tasks else None

    @property
    def treatment(self) -> float | None:
        return fmean(pair.treatment for pair in self.tasks) if self.tasks else None


@dataclass(frozen=True, repr=False)
class Comparison:
    control: str
    treatment: str
    control_agents: tuple[str, ...]
    treatment_agents: tuple[str, ...]
    """Each with its model and condition, if it had one."""
    reward: Effect
    outcomes: tuple[Effect, ...]
    flipped: tuple[TaskPair, ...]
    """The tasks that passed most tries on one side only, with their pass rates."""
    dropped: tuple[str, ...]
    """The tasks whose own tries show a fall, allowing for the number of tasks tested."""
    lost: tuple[str, ...]
    """The tasks that have a reward in the control alone."""
    warnings: tuple[str, ...]

    @property
    def verdict(self) -> str:
        gap = self.reward.difference
        if gap is None or gap.p_value is None:
            return "too little data"
        return "within noise" if not gap.is_clear else "better" if gap.value > 0 else "worse"

    @property
    def regressed(self) -> bool:
        return self.verdict == "worse" or bool(self.dropped)

    def __repr__(self) -> str:
        return f"Comparison({self.treatment!r} against {self.control!r}: {self.verdict})"


def compare_sides(
    control: Side,
    treatment: Side,
    *,
    asked: Asked | None = None,
    task_paths: Sequence[Path] = (),
    key: str | None = None,
    pass_at: float | None = None,
) -> Comparison:
    """``key`` is a reward key to compare, in place of each trial's reward."""
    trials = [*control.trials, *treatment.trials]
    outcomes = measure_trials(trials, asked or {}, task_paths, usual={})
    require_pass_mark(pass_at)
    keys = means_by_key(trials)
    if key is not None and key not in keys:
        raise unknown_choice("reward key", key, keys)

    def score(trial: Trial) -> float | None:
        return trial.reward if key is None or trial.reward is None else trial.rewards.get(key)

    def passes(trial: Trial) -> float | None:
        if score(trial) is None:
            return None
        return float(passed(trial, pass_at) if key is None else passed_on(key, trial, pass_at))

    tasks = by_task(control.trials), by_task(treatment.trials)
    reward, rates = _effect(key or "reward", *tasks, score), _effect("", *tasks, passes)
    scored = {trial.task for trial in control.trials if score(trial) is not None}
    by_id = bucket(outcomes.rows, lambda row: row.id)
    effects = [_effect(name, *tasks, f) for rows in by_id.values() for name, f in _measures(rows)]
    doubts = list(mismatches(control, treatment))
    return Comparison(
        control.name,
        treatment.name,
        control.agents,
        treatment.agents,
        reward,
        tuple(effects),
        flipped=tuple(p for p in rates.tasks if (p.control > 0.5) != (p.treatment > 0.5)),
        dropped=_dropped(reward.tasks),
        lost=tuple(task for task in reward.left_out if task in scored),
        warnings=(
            *doubts,
            *_cautions(reward, bool(doubts)),
            *_unmeasured(by_id),
            *_gaps([control.job, treatment.job]),
        ),
    )


def _effect(
    measure: str,
    before: Mapping[str, Sequence[Trial]],
    after: Mapping[str, Sequence[Trial]],
    value: Value,
) -> Effect:
    names = sorted({*before, *after})
    pairs = {name: _pair(name, before.get(name, ()), after.get(name, ()), value) for name in names}
    tasks = tuple(filter(None, pairs.values()))
    if len(tasks) > 1:
        difference: Difference | None = paired([(pair.control, pair.treatment) for pair in tasks])
    else:
        difference = tasks[0].difference if tasks else None
    trials = sum(map(len, (*before.values(), *after.values())))
    used = sum(pair.n_control + pair.n_treatment for pair in tasks)
    left_out = tuple(name for name, pair in pairs.items() if pair is None)
    return Effect(measure, tasks, difference, left_out, trials - used)


def _pair(
    task: str, before: Sequence[Trial], after: Sequence[Trial], value: Value
) -> TaskPair | None:
    def values(trials: Sequence[Trial]) -> list[float]:
        return [found for found in map(value, trials) if found is not None]

    seeded = _matched(before, after, lambda trial: trial.seed)
    matched = seeded or _regraded(before, after)
    cells = [(values(old), values(new)) for old, new in matched or [(before, after)]]
    cells = [(old, new) for old, new in cells if old and new]
    if not cells:
        return None
    means: list[Pair] = [(fmean(old), fmean(new)) for old, new in cells]
    control, treatment = (fmean(side) for side in zip(*means, strict=True))
    n_control, n_treatment = (sum(map(len, side)) for side in zip(*cells, strict=True))
    difference = paired(means) if matched else unpaired(*cells[0])
    telling = _most_telling(matched or [(before, after)], value, has_risen=treatment >= control)
    sizes = n_control, n_treatment
    return TaskPair(task, control, treatment, *sizes, difference, bool(seeded), telling)


def _most_telling(
    matches: Sequence[_Match], value: Value, *, has_risen: bool
) -> tuple[Trial, Trial]:
    def height(trial: Trial) -> float:
        return (value(trial) or 0) if has_risen else -(value(trial) or 0)

    valued = ([[t for t in side if value(t) is not None] for side in match] for match in matches)
    pairs = [(min(old, key=height), max(new, key=height)) for old, new in valued if old and new]
    return max(pairs, key=lambda pair: height(pair[1]) - height(pair[0]))


def _matched(
    before: Sequence[Trial], after: Sequence[Trial], key: Callable[[Trial], object]
) -> list[_Match]:
    old, new = bucket(before, key), bucket(after, key)
    shared = [value for value in old if value is not None and value in new]
    # One seed for every try says nothing about which try belongs with which.
    return [(old[value], new[value]) for value in shared] if len(shared) > 1 else []


def _regraded(before: Sequence[Trial], after: Sequence[Trial]) -> list[_Match]:
    """Two verdicts on the same work are not independent tries."""
    if not any(trial.regraded_from for trial in (*before, *after)):
        return []
    attempts = attempts_of([*before, *after])
    return _matched(before, after, lambda trial: attempts[trial.path])


def _measures(rows: Sequence[Measured]) -> Iterator[tuple[str, Value]]:
    """Text can't be subtracted, so each text becomes the share of trials that have it."""
    values = {r.trial.path: r.outcome.value for r in rows if r.outcome.value is not None}

    def lookup(numbers: Mapping[Path, float]) -> Value:
        return lambda trial: numbers.get(trial.path)

    if not any(isinstance(value, str) for value in values.values()):
        yield rows[0].id, lookup({path: float(value) for path, value in values.items()})
        return
    for text, _ in sorted(Counter(map(str, values.values())).most_common(_MAX_CATEGORIES)):
        shares = {path: float(str(value) == text) for path, value in values.items()}
        yield f"{rows[0].id} = {text}", lookup(shares)


def _dropped(tasks: Sequence[TaskPair]) -> tuple[str, ...]:
    chances = {p.task: p.difference for p in tasks if p.difference.p_value is not None}
    return tuple(
        task
        for task, gap in chances.items()
        if gap.value < 0 and (gap.p_value or 0) * len(chances) < SIGNIFICANCE
    )


def _cautions(reward: Effect, has_mismatch: bool) -> Iterator[str]:
    gap = reward.difference
    if gap is None:
        yield "No task has a reward on both sides. Run the same tasks on each."
        return
    if gap.p_value is None:
        yield "So few pairs cannot be told from noise. Run more tries, or more tasks."
    elif not gap.is_clear:
        yield "The gap in reward is within noise. That does not show that the two are equal."
    elif has_mismatch and abs(gap.value) < _SMALL_GAP:
        yield "A gap under 3 points means little unless the settings match."
    if reward.left_out:
        yield f"Left out, for want of a reward on one side: {first_few(reward.left_out)}."


def _unmeasured(by_id: Mapping[str, Sequence[Measured]]) -> Iterator[str]:
    for key, rows in by_id.items():
        reasons = Counter(row.outcome.reason for row in rows if row.outcome.value is None)
        for reason, number in reasons.most_common(3):
            yield f"{key} has no value for {number} of {len(rows)} trials. {reason}"
        texts = {row.outcome.value for row in rows if isinstance(row.outcome.value, str)}
        if len(texts) > _MAX_CATEGORIES:
            yield f"{key} has {len(texts)} values. The {_MAX_CATEGORIES} commonest are compared."


def _gaps(jobs: Sequence[Job]) -> Iterator[str]:
    for job in {job.path: job for job in jobs}.values():
        yield from job.problems
        if job.unfinished:
            yield f"{job.path.name} has unfinished trials, which are left out: {job.unfinished}."
