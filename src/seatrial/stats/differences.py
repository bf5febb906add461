"""Treatment minus control, with its interval and its test."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from statistics import fmean, variance

from seatrial.stats.estimates import ROUNDING, TAIL, Z, looks_like_rate, t_quantile, wilson

SIGNIFICANCE = 2 * TAIL

# With fewer pairs, no pattern of signs is rare enough, not even all in one direction.
_FEWEST_SIGNS = 6

Pair = tuple[float, float]
"""Control, then treatment."""


@dataclass(frozen=True)
class Difference:
    value: float
    low: float | None = None
    high: float | None = None
    p_value: float | None = None
    """Two-sided. None where there is too little to test."""
    test: str | None = None

    @property
    def is_clear(self) -> bool:
        return self.p_value is not None and self.p_value < SIGNIFICANCE


def paired(pairs: Sequence[Pair]) -> Difference:
    gaps = [treatment - control for control, treatment in pairs]
    mean = fmean(gaps)
    if len(gaps) < 2:
        return Difference(mean)
    error = math.sqrt(variance(gaps) / len(gaps))
    is_rate = looks_like_rate([value for pair in pairs for value in pair])
    if error <= ROUNDING:
        found = _all_alike(mean if abs(mean) > ROUNDING else 0.0, len(gaps), is_rate=is_rate)
    elif {value for pair in pairs for value in pair} <= {0, 1}:
        found = _paired_rates(gaps)  # With few passes and failures, a t-test is far too sure.
    else:
        return _t_test(mean, error, len(gaps) - 1, "paired t-test", is_rate=is_rate)
    is_untestable = found.value and len(gaps) < _FEWEST_SIGNS
    return _as_tested(replace(found, p_value=None) if is_untestable else found)


def _paired_rates(gaps: Sequence[float]) -> Difference:
    """Bonett and Price's interval, which adds one rise and one fall."""
    mean, size = fmean(gaps), len(gaps) + 2
    rises, falls = ((gaps.count(gap) + 1) / size for gap in (1, -1))
    centre = rises - falls
    reach = Z * math.sqrt((rises + falls - centre**2) / size)
    low, high = max(-1.0, min(mean, centre - reach)), min(1.0, max(mean, centre + reach))
    return Difference(mean, low, high, _sign_test(gaps), "McNemar's exact test")


def _as_tested(found: Difference) -> Difference:
    """An approximate interval may not rule out 0 where an exact test does not."""
    if found.is_clear or found.low is None or found.high is None:
        return found
    return replace(found, low=min(found.low, 0.0), high=max(found.high, 0.0))


def unpaired(control: Sequence[float], treatment: Sequence[float]) -> Difference:
    """For one task, whose tries have nothing to pair them by."""
    gap, sizes = fmean(treatment) - fmean(control), (len(control), len(treatment))
    if min(sizes) < 2:
        return Difference(gap)
    if {*control, *treatment} <= {0, 1}:
        return _as_tested(_two_rates(int(sum(control)), sizes[0], int(sum(treatment)), sizes[1]))
    parts = [variance(side) / len(side) for side in (control, treatment)]
    if math.sqrt(sum(parts)) < ROUNDING:
        # Of all ways to deal these values out to two sides, few are as far apart.
        extremes = 2 if sizes[0] == sizes[1] else 1
        chance = extremes / math.comb(sum(sizes), sizes[0]) if abs(gap) > ROUNDING else 1.0
        return Difference(gap, p_value=chance, test="permutation test")
    freedom = 1 / sum((p / sum(parts)) ** 2 / (n - 1) for p, n in zip(parts, sizes, strict=True))
    is_rate = looks_like_rate([*control, *treatment])
    return _t_test(gap, math.sqrt(sum(parts)), freedom, "Welch's t-test", is_rate=is_rate)


def _t_test(gap: float, error: float, freedom: float, name: str, *, is_rate: bool) -> Difference:
    from scipy.special import stdtr

    reach, chance = t_quantile(freedom) * error, 2 * float(stdtr(freedom, -abs(gap) / error))
    most = 1.0 if is_rate else math.inf
    return Difference(gap, max(-most, gap - reach), min(most, gap + reach), chance, name)


def _sign_test(gaps: Sequence[float]) -> float:
    from scipy.special import bdtr

    rises, falls = sum(gap > 0 for gap in gaps), sum(gap < 0 for gap in gaps)
    return min(1.0, 2 * float(bdtr(min(rises, falls), rises + falls, 0.5)))


def _all_alike(gap: float, count: int, *, is_rate: bool) -> Difference:
    """A t-test would claim certainty. Allow for the share of unseen pairs that could disagree."""
    unseen, size = 1 - TAIL ** (1 / count), abs(gap) or (1.0 if is_rate else 0.0)
    if not size:
        return Difference(gap, p_value=1.0, test="sign test")
    centre, chance = gap * (1 - unseen), 0.5 ** (count - 1) if gap else 1.0
    low, high = min(gap, centre - unseen * size), max(gap, centre + unseen * size)
    return Difference(gap, low, high, chance, "sign test")


@cache
def _two_rates(passes: int, tries: int, later_passes: int, later_tries: int) -> Difference:
    """Newcombe's interval, and Fisher's test."""
    import numpy as np
    from scipy.stats import fisher_exact

    before, after = passes / tries, later_passes / later_tries
    before_low, before_high = wilson(before, tries)
    after_low, after_high = wilson(after, later_tries)
    counts = [[passes, tries - passes], [later_passes, later_tries - later_passes]]
    return Difference(
        after - before,
        after - before - math.hypot(after - after_low, before_high - before),
        after - before + math.hypot(after_high - after, before - before_low),
        float(fisher_exact(np.array(counts)).pvalue),
        "Fisher's exact test",
    )
