"""A mean of tries that come in clusters, one for each task, with its interval."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from statistics import NormalDist

CONFIDENCE = 0.95
TAIL = (1 - CONFIDENCE) / 2
Z = NormalDist().inv_cdf(1 - TAIL)

ROUNDING = 1e-12
"""A spread below this is the arithmetic's, and not the data's."""

Clusters = Sequence[Sequence[float]]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None
    high: float | None
    """The ends of the 95% interval. None where the data cannot give one."""
    standard_error: float | None
    """Clustered by task, so None for one task. The interval is then of that task alone."""
    n_tasks: int


def estimate_mean(clusters: Clusters, *, is_rate: bool | None = None) -> Estimate:
    """``is_rate`` says whether values can only lie from 0 to 1. By default, the values say."""
    values = [value for cluster in clusters for value in cluster]
    mean, tasks = math.fsum(values) / len(values), len(clusters)
    clustered, naive = clustered_error(clusters), clustered_error([[value] for value in values])
    # By chance, tasks can look more alike than their own tries. That is no reason to be surer.
    error = max(clustered or 0, naive or 0)
    units = tasks if tasks > 1 else len(values)
    if looks_like_rate(values) if is_rate is None else is_rate:
        independent = tasks == 1 and set(values) <= {0, 1}
        size = units if independent else _effective_size(mean, error, units)
        return Estimate(mean, *wilson(mean, size), clustered, tasks)
    if error < ROUNDING:
        return Estimate(mean, None, None, clustered, tasks)
    reach = t_quantile(units - 1) * error
    return Estimate(mean, mean - reach, mean + reach, clustered, tasks)


def clustered_error(clusters: Clusters) -> float | None:
    tasks, size = len(clusters), sum(map(len, clusters))
    if tasks < 2:
        return None
    sums = [math.fsum(cluster) for cluster in clusters]
    mean = math.fsum(sums) / size
    squares = math.fsum((s - mean * len(c)) ** 2 for s, c in zip(sums, clusters, strict=True))
    return math.sqrt(tasks / (tasks - 1) * squares) / size


def wilson(rate: float, size: float) -> tuple[float, float]:
    """Wilson's interval, which stays within 0 and 1 and has some width at either end."""
    shift = Z**2 / size
    centre = (rate + shift / 2) / (1 + shift)
    reach = math.sqrt(shift * rate * (1 - rate) + shift**2 / 4) / (1 + shift)
    return max(0.0, min(rate, centre - reach)), min(1.0, max(rate, centre + reach))


def looks_like_rate(values: Sequence[float]) -> bool:
    return all(0 <= value <= 1 for value in values)


@cache
def t_quantile(freedom: float) -> float:
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 1 - TAIL))


def _effective_size(rate: float, error: float, units: int) -> float:
    """How many coin flips would say as much. With no spread to go by, each unit is one."""
    if error < ROUNDING:
        return units
    # Near 0 or 1, most of the spread comes from rare tasks, which the sample may have missed.
    unseen = ((2 * rate - 1) / units) ** 2 / 4
    size = rate * (1 - rate) / (error**2 + unseen) * (Z / t_quantile(units - 1)) ** 2
    return max(size, 1)
