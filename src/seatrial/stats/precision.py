"""How much more running a wanted precision needs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.stats.estimates import ROUNDING, Clusters, Z, clustered_error, looks_like_rate


@dataclass(frozen=True)
class PrecisionPlan:
    precision: float
    """Half the width of the 95% interval that is wanted."""
    tries: int
    """For each task, to know the mean on these very tasks."""
    tasks: int | None
    """At today's tries, to know it on tasks like these. None with one task to go by."""


def plan(clusters: Clusters, precision: float) -> PrecisionPlan | None:
    """None if nothing shows how much the values vary."""
    values = [value for cluster in clusters for value in cluster]
    tasks, scale = len(clusters), (Z / precision) ** 2
    # With one try at each task, all the spread might be the tries'.
    repeated = clusters if len(values) > tasks else [values]
    squares, freedom = sum(map(_squares, repeated)), len(values) - len(repeated)
    between = tasks * (clustered_error(clusters) or 0) ** 2
    if looks_like_rate(values):
        # A rate that has not varied yet still can: suppose one more pass and one more failure.
        squares, freedom = (squares, freedom) if squares > ROUNDING else (0.5, freedom + 1)
        between = between if between > ROUNDING else 0.5 / tasks
    elif _squares(values) < ROUNDING:
        return None
    tries = max(1, math.ceil(scale * squares / freedom / tasks))
    return PrecisionPlan(
        precision, tries, max(2, math.ceil(scale * between)) if tasks > 1 else None
    )


def _squares(values: Sequence[float]) -> float:
    mean = math.fsum(values) / len(values)
    return math.fsum((value - mean) ** 2 for value in values)
