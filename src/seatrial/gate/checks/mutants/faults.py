"""What a change to delivered data breaks, and why tests would let it pass."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

from seatrial.gate.checks.mutants.data.tolerances import Tolerance
from seatrial.gate.results import Witness

Standing = Literal["fail", "review", "warning"]


@dataclass(frozen=True)
class Gap:
    """Something that the tests leave out. The near misses that pass for it are one finding."""

    message: str
    advice: str


UNCHECKED = Gap("A wrong value passes.", "Compare it with the right value.")
MISSING = Gap("An answer that lacks a part passes.", "Demand every part that is asked for.")
ROWS = Gap(
    "The tests do not hold an answer to the right rows.",
    "Compare the whole list, and its length, before it becomes a set or a mapping.",
)
ONE_ROW = Gap(
    "One right row, repeated, passes for all of them.",
    "Count each expected row once, and look for every one.",
)
ORDER = Gap("The order that is asked for is not checked.", "Compare the rows without sorting them.")
LAYOUT = Gap("The layout that is asked for is not checked.", "Compare the text line by line.")
EXTRA = Gap("A field that is ruled out passes.", "Compare the set of keys.")
SUBSTRING = Gap(
    "The tests match a substring, so a wrong value that contains the right one passes.",
    "Compare the whole value.",
)
NEGATION = Gap(
    "The tests look for a keyword, so a claim passes when it is negated.",
    "Ask for one of some fixed values, and compare the whole of it.",
)
SIGN = Gap("The sign is not checked.", "Compare the number with its sign.")
TYPE = Gap("A value of the wrong type passes.", "Check the type before the value.")
NOT_A_NUMBER = Gap(
    "NaN passes for a number.", "Assert that the error is small, not that it is not large."
)
TOLERANCE = Gap(
    "The tests' tolerance is wider than the instruction's.",
    "Narrow it to what the instruction states, or state it there.",
)
ZEROS = Gap(
    "The tests' tolerance is so wide that zeros pass.",
    "Use a relative tolerance, or an absolute one far below the right values.",
)
DAMAGE = Gap("Damage to what was there passes.", "Check that the rest is as it was.")
CONTENT = Gap(
    "The right shape passes with the wrong content.",
    "Compare the content with a reference, within a stated tolerance.",
)
TRANSPARENCY = Gap(
    "The wrong transparency passes.", "Compare the alpha values, and not only a threshold."
)


@dataclass(frozen=True)
class Fault:
    gap: Gap
    field: str
    """The place, without its row. A field that goes unchecked explains all its other faults."""
    witness: Witness
    standing: Standing
    """`fail` if the change plainly breaks what the instruction asks."""
    control: "Control | None" = None
    needs_twin: bool = False
    """It counts only if the same change in the other direction passes too."""
    tolerance: Tolerance | None = None
    """What the instruction states for the field."""

    def unless_unchecked(self, gross: Callable[[], bytes], gap: Gap = UNCHECKED) -> "Fault":
        """This fault, provided that the tests look at the place at all."""
        return replace(self, control=Control(gross, replace(self, gap=gap), self))


@dataclass(frozen=True)
class Control:
    """A grosser change to the same place, tried only if the first passes."""

    make: Callable[[], bytes]
    if_it_passes: Fault | None
    """What the first change then shows. None if the instruction allows it."""
    if_it_fails: Fault | None
