"""How far a judge's yes and no agree with a reference, and a pass rate corrected for its errors."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import fmean, variance
from typing import NamedTuple, Self

from seatrial.stats.estimates import Z, estimate_mean, t_quantile, wilson


@dataclass(frozen=True)
class Figure:
    value: float
    low: float | None
    high: float | None
    """The ends of the 95% interval. None where the data cannot give one."""
    n: int


class Confusion(NamedTuple):
    tp: int
    fn: int
    fp: int
    tn: int

    @classmethod
    def of(cls, pairs: Iterable[tuple[bool, bool]]) -> Self:
        """Each pair is the reference's label, and then the judge's."""
        seen = Counter(pairs)
        return cls(seen[True, True], seen[True, False], seen[False, True], seen[False, False])


def share(clusters: Iterable[Sequence[bool]]) -> Figure | None:
    """The share that are true. Those in one cluster are not taken to be independent."""
    filled = [cluster for cluster in clusters if cluster]
    size = sum(map(len, filled))
    if not size:
        return None
    rate = sum(map(sum, filled)) / size
    if size == len(filled):
        return Figure(rate, *wilson(rate, size), size)
    estimate = estimate_mean(filled, is_rate=True)
    return Figure(rate, estimate.low, estimate.high, size)


def kappa(table: Confusion) -> Figure | None:
    """Cohen's. None if both sides always give one and the same label."""
    size = sum(table)
    if size in (table.tp, table.tn):
        return None
    value, _ = _kappa_and_error(table)
    # Half a label in each cell keeps perfect agreement on a few labels from looking certain.
    centre, error = _kappa_and_error([count + 0.5 for count in table])
    low, high = max(-1.0, centre - Z * error), min(1.0, centre + Z * error)
    return Figure(value, min(low, value), max(high, value), size)


def _kappa_and_error(cells: Sequence[float]) -> tuple[float, float]:
    """The error is the large-sample one of Fleiss, Cohen and Everitt."""
    size = sum(cells)
    tp, fn, fp, tn = (cell / size for cell in cells)
    first, second = tp + fn, tp + fp
    chance = first * second + (1 - first) * (1 - second)
    value = (tp + tn - chance) / (1 - chance)
    gap, yes = 1 - value, first + second
    agreeing = tp * (1 - yes * gap) ** 2 + tn * (1 - (2 - yes) * gap) ** 2
    differing = gap**2 * (fn * (second + 1 - first) ** 2 + fp * (first + 1 - second) ** 2)
    spread = agreeing + differing - (value - chance * gap) ** 2
    return value, math.sqrt(max(0.0, spread) / size) / (1 - chance)


def corrected_rate(passes: int, trials: int, table: Confusion) -> Figure | None:
    """With the adjusted Wald interval. None unless the judge does better than chance."""
    positives, negatives = table.tp + table.fn, table.fp + table.tn
    if not (trials and positives and negatives):
        return None
    value = _corrected(passes / trials, table.tn / negatives, table.tp / positives)
    if value is None:
        return None
    n, m0, m1 = trials + Z**2, negatives + 2, positives + 2
    p, q0, q1 = (passes + Z**2 / 2) / n, (table.tn + 1) / m0, (table.tp + 1) / m1
    if (t := _corrected(p, q0, q1)) is None:
        return Figure(clipped(value), 0.0, 1.0, trials)
    v0, v1 = q0 * (1 - q0) / m0, q1 * (1 - q1) / m1
    centre = t + 2 * Z**2 * (t * v1 - (1 - t) * v0)
    error = math.sqrt(p * (1 - p) / n + (1 - t) ** 2 * v0 + t**2 * v1) / (q0 + q1 - 1)
    return Figure(clipped(value), clipped(centre - Z * error), clipped(centre + Z * error), trials)


def _corrected(rate: float, specificity: float, sensitivity: float) -> float | None:
    skill = specificity + sensitivity - 1
    return (rate + specificity - 1) / skill if skill > 1e-12 else None


def gap_between(one: Sequence[float], other: Sequence[float]) -> Figure | None:
    """The difference of two independent means."""
    if min(len(one), len(other)) < 2:
        return None
    gap, size = fmean(one) - fmean(other), len(one) + len(other)
    error = math.sqrt(variance(one) / len(one) + variance(other) / len(other))
    if not error:
        return Figure(gap, None, None, size)
    reach = t_quantile(min(len(one), len(other)) - 1) * error
    return Figure(gap, gap - reach, gap + reach, size)


def clipped(rate: float) -> float:
    return min(1.0, max(0.0, rate))
