"""How far a judge's yes and no agree with a reference, and a pass rate corrected for its errors."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain
from statistics import fmean, variance
from typing import NamedTuple, Self

from seatrial.stats.clusters import design_effect, weight_of
from seatrial.stats.estimates import Clusters, Z, t_quantile, wilson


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

    @classmethod
    def total(cls, tables: Sequence[Self]) -> Self:
        return cls(*(sum(table[cell] for table in tables) for cell in range(4)))


def share(clusters: Iterable[Sequence[bool]], likeness: float = 1.0) -> Figure | None:
    """The share that are true. Those in one cluster are not taken to be independent."""
    filled = [cluster for cluster in clusters if cluster]
    size = sum(map(len, filled))
    if not size:
        return None
    rate = sum(map(sum, filled)) / size
    return Figure(rate, *wilson(rate, max(1.0, size * weight_of(filled, likeness))), size)


def kappa(answers: Sequence[Confusion]) -> Figure | None:
    """Cohen's, from a table for each answer. None if both sides always give the same one label."""
    table = Confusion.total(answers)
    size = sum(table)
    if size in (table.tp, table.tn):
        return None
    value, pulls = _kappa_and_pulls(table)
    weight = weight_of([_spread_out(pulls, answer) for answer in answers], likeness_of(answers))
    # Half a label in each cell keeps perfect agreement on a few labels from looking certain.
    cells = [count * weight + 0.5 for count in table]
    centre, pulls = _kappa_and_pulls(cells)
    error = math.sqrt(sum(n * pull**2 for n, pull in zip(cells, pulls, strict=True))) / sum(cells)
    low, high = max(-1.0, centre - Z * error), min(1.0, centre + Z * error)
    return Figure(value, min(low, value), max(high, value), size)


def _kappa_and_pulls(cells: Sequence[float]) -> tuple[float, list[float]]:
    """How one more label in each cell would move it, as in Fleiss, Cohen and Everitt's error."""
    size = sum(cells)
    tp, fn, fp, tn = (cell / size for cell in cells)
    first, second = tp + fn, tp + fp
    chance = first * second + (1 - first) * (1 - second)
    value = (tp + tn - chance) / (1 - chance)
    gap, yes = 1 - value, first + second
    terms = (
        1 - yes * gap,
        -gap * (second + 1 - first),
        -gap * (first + 1 - second),
        1 - (2 - yes) * gap,
    )
    return value, [(term - (value - chance * gap)) / (1 - chance) for term in terms]


def _spread_out(values: Sequence[float], counts: Sequence[int]) -> list[float]:
    return [value for value, count in zip(values, counts, strict=True) for _ in range(count)]


def likeness_of(answers: Sequence[Confusion]) -> float:
    """Where the reference's labels go together, so may the judge's errors."""
    return design_effect([_spread_out((1, 1, 0, 0), answer) for answer in answers])


def corrected_rate(passes: Sequence[Sequence[bool]], answers: Sequence[Confusion]) -> Figure | None:
    """With the adjusted Wald interval. None unless the judge does better than chance.

    ``passes`` has the judge's verdicts on each answer, and ``answers`` the labelled ones' tables.
    """
    rejections = [_spread_out((1, 0), (one.tn, one.fp)) for one in answers]
    detections = [_spread_out((1, 0), (one.tp, one.fn)) for one in answers]
    samples = (passes, rejections, detections)
    if not all(map(any, samples)):
        return None
    value = _corrected(*(fmean(chain.from_iterable(sample)) for sample in samples))
    if value is None:
        return None
    trials = sum(map(len, passes))
    p, spread = _adjusted(passes, Z**2, 1.0)
    (q0, v0), (q1, v1) = (_adjusted(one, 2, likeness_of(answers)) for one in samples[1:])
    if (t := _corrected(p, q0, q1)) is None:
        return Figure(clipped(value), 0.0, 1.0, trials)
    centre = t + 2 * Z**2 * (t * v1 - (1 - t) * v0)
    error = math.sqrt(spread + (1 - t) ** 2 * v0 + t**2 * v1) / (q0 + q1 - 1)
    return Figure(clipped(value), clipped(centre - Z * error), clipped(centre + Z * error), trials)


def _adjusted(clusters: Clusters, added: float, likeness: float) -> tuple[float, float]:
    """A rate and its variance, with some labels added, of which half are true."""
    weight = weight_of(clusters, likeness)
    size = weight * sum(map(len, clusters)) + added
    rate = (weight * sum(map(sum, clusters)) + added / 2) / size
    return rate, rate * (1 - rate) / size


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
