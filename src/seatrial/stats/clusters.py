"""How much less values say when they come in clusters, such as the criteria of one answer."""

import math
from itertools import chain
from statistics import fmean

from seatrial.stats.estimates import ROUNDING, Clusters, Z, clustered_error, t_quantile

_PRIOR_CLUSTERS = 10
"""With this many clusters to go by, a design effect is believed by half."""


def weight_of(clusters: Clusters, likeness: float) -> float:
    """What each value is worth beside an independent one, which allows for few clusters too.

    ``likeness`` is a design effect to lean on as far as the values cannot show their own.
    """
    filled = [cluster for cluster in clusters if cluster]
    if all(len(cluster) == 1 for cluster in filled):
        return 1.0
    mean = fmean(chain.from_iterable(filled))
    squares = [(math.fsum(cluster) - mean * len(cluster)) ** 2 for cluster in filled]
    # Where a few clusters make all the spread, the sample may have missed the worst.
    informative = sum(squares) ** 2 / sum(s**2 for s in squares) if sum(squares) > ROUNDING else 0
    own = design_effect(filled)
    likeness = min(likeness, _if_all_alike(filled))
    effect = max(
        own, (informative * own + _PRIOR_CLUSTERS * likeness) / (informative + _PRIOR_CLUSTERS)
    )
    return (Z / t_quantile(len(filled) - 1)) ** 2 / effect if len(filled) > 1 else 1 / effect


def design_effect(clusters: Clusters) -> float:
    """How many times larger a mean's variance is for the clustering."""
    filled = [cluster for cluster in clusters if cluster]
    values = [[value] for cluster in filled for value in cluster]
    if len(values) == len(filled):
        return 1.0
    clustered, naive = clustered_error(filled), clustered_error(values) or 0
    if clustered is None or naive < ROUNDING:  # Nothing shows that a cluster's values can differ.
        return _if_all_alike(filled)
    return max(1.0, (clustered / naive) ** 2)


def _if_all_alike(clusters: Clusters) -> float:
    return sum(len(cluster) ** 2 for cluster in clusters) / sum(map(len, clusters))
