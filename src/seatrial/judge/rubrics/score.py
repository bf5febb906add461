"""A rubric's arithmetic."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from statistics import fmean

from seatrial.stats.agreement import clipped
from seatrial.task.rubric import Rubric


@dataclass(frozen=True)
class Score:
    earned: tuple[int, ...]
    """The points of each criterion that was met, pitfalls included."""
    open: tuple[int, ...]
    """The points of each that is ungraded."""
    possible: int

    @property
    def value(self) -> float | None:
        """It may be negative. None until every criterion is graded."""
        return None if self.open else sum(self.earned) / self.possible

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that it can come to."""
        low, high = (sum(pick(0, points) for points in self.open) for pick in (min, max))
        return (sum(self.earned) + low) / self.possible, (sum(self.earned) + high) / self.possible


def score_of(rubric: Rubric, met: Mapping[str, bool | None]) -> Score:
    return Score(
        tuple(item.points for item in rubric.criterion if met.get(item.id)),
        tuple(item.points for item in rubric.criterion if met.get(item.id) is None),
        rubric.possible,
    )


def mean_score(values: Iterable[float | None]) -> float | None:
    """Over the scores that are known. Only the mean is clipped."""
    known = [value for value in values if value is not None]
    return clipped(fmean(known)) if known else None
