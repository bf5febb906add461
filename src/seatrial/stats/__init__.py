"""Estimators and intervals: numbers in, numbers out. `docs/statistics.md` gives the methods."""

from seatrial.stats.differences import Difference, paired, unpaired
from seatrial.stats.estimates import Estimate, estimate_mean
from seatrial.stats.passes import pass_at_k, pass_hat_k

__all__ = [
    "Difference",
    "Estimate",
    "estimate_mean",
    "paired",
    "pass_at_k",
    "pass_hat_k",
    "unpaired",
]
