"""What a task was marked."""

from dataclasses import dataclass
from typing import Literal

from seatrial.gate import Gate

Decision = Literal["earned", "lost", "to read"]


@dataclass(frozen=True)
class Part:
    """One check's share of the mark."""

    check: str
    points: float
    decision: Decision
    reason: str


@dataclass(frozen=True, repr=False)
class Marking:
    gate: Gate
    parts: tuple[Part, ...]
    set_aside: tuple[str, ...] = ()
    """What the task has turned off or accepted for itself, and was marked without."""

    @property
    def mark(self) -> float | None:
        """None while a check is left to read."""
        return None if self.to_read else self.at_least

    @property
    def at_least(self) -> float:
        return sum(part.points for part in self.parts if part.decision == "earned")

    @property
    def at_most(self) -> float:
        return sum(part.points for part in self.parts if part.decision != "lost")

    @property
    def out_of(self) -> float:
        return sum(part.points for part in self.parts)

    @property
    def lost(self) -> list[str]:
        return [part.check for part in self.parts if part.decision == "lost"]

    @property
    def to_read(self) -> list[str]:
        """The checks that a person must decide: they found only a lead, or could not run."""
        return [part.check for part in self.parts if part.decision == "to read"]

    @property
    def summary(self) -> str:
        most = f" to {self.at_most:g}" if self.at_most > self.at_least else ""
        return f"{self.at_least:g}{most} out of {self.out_of:g}"

    def __repr__(self) -> str:
        return f"Marking({self.gate.path.name!r}, {self.summary})"
