"""A rubric and its criteria."""

from typing import Annotated, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from seatrial.task.table_fields import Name, StrictTable, require_different

FINAL_MESSAGE, TRAJECTORY = "final-message", "trajectory"


def _require_statement(text: str) -> str:
    if not text.strip():
        raise ValueError("say what the answer does, in a sentence")
    return text.strip()


def _require_points(points: object) -> int:
    if type(points) is not int or not 0 < abs(points) <= 10:
        raise ValueError(f"give a whole number from -10 to 10 other than 0, and not {points!r}")
    return points


def require_target(target: str) -> str:
    if target not in (FINAL_MESSAGE, TRAJECTORY) and not target.startswith("/"):
        raise ValueError(f"give {FINAL_MESSAGE}, {TRAJECTORY} or an artifact's absolute path")
    return target


class Criterion(StrictTable):
    """A statement about an answer that is true or false."""

    id: Name
    text: Annotated[str, AfterValidator(_require_statement)]
    points: Annotated[int, BeforeValidator(_require_points)]
    """Negative for a pitfall."""


class Rubric(StrictTable):
    target: Annotated[str, AfterValidator(require_target)] = FINAL_MESSAGE
    """What is graded in a trial."""
    criterion: list[Criterion]

    @model_validator(mode="after")
    def _can_be_scored(self) -> Self:
        require_different("criteria", [criterion.id for criterion in self.criterion])
        if not self.possible:
            raise ValueError("at least one criterion needs positive points")
        return self

    @property
    def possible(self) -> int:
        return sum(max(0, criterion.points) for criterion in self.criterion)
