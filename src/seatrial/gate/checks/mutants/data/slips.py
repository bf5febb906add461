"""What it shows when a value that is wrong, or a part that is missing, passes."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Terms
from seatrial.gate.checks.mutants.data.documents import Document, shown, witness
from seatrial.gate.checks.mutants.data.numbers import far_larger, grossly_wrong, number_in
from seatrial.gate.checks.mutants.faults import Control, Fault, Gap, Standing
from seatrial.gate.checks.mutants.parts import Address

_PLAINLY_OFF, _LEAST_GAP = 0.1, 0.02


@dataclass(frozen=True)
class Cell:
    """One value in a delivered file."""

    path: str
    name: str
    field: str
    value: Any
    terms: Terms
    put: Callable[[Any], bytes]
    """The file with another value here."""
    spoil_all: Callable[[], bytes]
    """The file with all of this field grossly wrong."""

    @classmethod
    def at(cls, document: Document, address: Address, value: Any) -> "Cell":
        field = document.field(address)
        return cls(
            document.file.path,
            document.name(address),
            field,
            value,
            document.terms(address),
            partial(document.with_value, address),
            partial(document.with_field, field, grossly_wrong),
        )

    def spoil(self) -> bytes:
        """Where several answers are right, a larger number may be a better one."""
        change = far_larger if self.terms.freedom == "fixed" else grossly_wrong
        return self.put(change(self.value))

    def fault(self, gap: Gap, new: Any, standing: Standing | None = None) -> Fault:
        seen = witness(self.name, self.path, shown(self.value), shown(new))
        standing = standing or standing_of(self.terms)
        return Fault(gap, self.field, seen, standing, tolerance=self.terms.tolerance)


def standing_of(terms: Terms) -> Standing:
    return "fail" if terms.freedom == "fixed" else "review"


def of_a_wrong_value(cell: Cell, new: Any) -> Fault:
    fault = cell.fault(faults.UNCHECKED, new)
    if cell.terms.freedom == "bounded":  # Tests that reject a gross error are checking the bound.
        return replace(fault, control=Control(cell.spoil_all, fault, None))
    old, number = number_in(cell.value), number_in(new)
    if old is None or number is None or cell.terms.freedom not in ("fixed", "inexact"):
        return fault
    is_stated = cell.terms.tolerance or cell.terms.rounding
    is_plain = is_stated or abs(number - old) > max(_PLAINLY_OFF * abs(old), _LEAST_GAP)
    tolerated = cell.fault(faults.TOLERANCE, new, None if is_plain else "review")
    # Where the answer is inexact, tests that reject a gross error may rightly allow a small one.
    is_a_fault = is_plain or cell.terms.freedom == "fixed"
    return replace(fault, control=Control(cell.spoil, fault, tolerated if is_a_fault else None))
