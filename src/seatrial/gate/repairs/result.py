"""What hardening came to."""

from dataclasses import dataclass, replace
from typing import Self

from seatrial.gate.results import Check, Evidence, Gate
from seatrial.task.edits import Edit, apply_edits


@dataclass(frozen=True, repr=False)
class Hardening:
    """A patch, and the gate before and after it."""

    before: Gate
    after: Gate
    edits: tuple[Edit, ...] = ()
    repairs: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """The repairs that were tried and left out, and why."""
    written: bool = False

    @property
    def diff(self) -> str:
        return "".join(edit.diff for edit in self.edits)

    @property
    def oracle_passes(self) -> bool:
        """Whether the solution passes with the patch."""
        return any((check.name, check.status) == ("oracle", "pass") for check in self.after.checks)

    @property
    def left_open(self) -> list[Evidence]:
        return self.after.findings

    @property
    def comparison(self) -> list[tuple[Check, Check]]:
        return list(zip(self.before.checks, self.after.checks, strict=False))

    def write(self) -> Self:
        """Apply the patch, if there is one and it is safe."""
        if self.written or not (self.edits and self.oracle_passes):
            return self
        apply_edits(self.edits)
        return replace(self, written=True)

    def __repr__(self) -> str:
        verdicts = f"{self.before.verdict} -> {self.after.verdict}"
        return (
            f"{type(self).__name__}({self.before.path.name!r}, {verdicts}, written={self.written})"
        )
