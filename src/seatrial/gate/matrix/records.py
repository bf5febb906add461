"""What the matrix keeps of each trial."""

from dataclasses import dataclass
from typing import Literal

from seatrial.gate.outcomes import TestOutcome

How = Literal[
    "absent", "wrong", "replaced", "missing", "repeated", "copied", "extra", "reordered", "code"
]
Outcome = Literal["caught", "missed", "other"]
"""``missed`` is full reward for work that the gate holds to be wrong."""


@dataclass(frozen=True)
class Change:
    """How an attempt's work differs from the solution's."""

    path: str
    how: How
    """A ``wrong`` value may have kept its form. A ``replaced`` one has nothing of the old.
    A ``copied`` row stands in another's place."""
    unit: Literal["file", "row", "field"] = "file"
    field: str = ""
    """The key or column, or that of the list which holds the row. In code, the function."""
    label: str = ""
    """What a line of text begins with, as in ``total: 3``."""
    is_telling: bool = False
    """Whether the field's name is in no input, so that a sentence with it is about this file."""
    is_numeric: bool = False
    is_unrelated: bool = False
    """Whether the solution had left that part as it was."""
    near: frozenset[str] = frozenset()
    """In code, the strings, numbers and exceptions of the statement that was changed."""
    lost: frozenset[str] = frozenset()
    """Those of them that are gone."""


@dataclass(frozen=True)
class Work:
    """What the solution delivers."""

    files: tuple[str, ...] = ()
    programs: tuple[str, ...] = ()
    answers: tuple[str, ...] = ()
    """The files that hold one short line."""
    unused_languages: tuple[str, ...] = ()


@dataclass(frozen=True)
class Tried:
    agent: str
    step: str | None
    description: str
    is_paid: bool
    """Whether it earned full reward."""
    outcome: Outcome
    failed: tuple[TestOutcome, ...] = ()
    passed: tuple[str, ...] = ()
    change: Change | None = None
    sentence: str = ""
    """What it is proved to leave unmet, where its finding quotes the instruction."""
    work: Work | None = None
    """For the solution's own trial."""
    stops_early: bool = False
    """Whether the runner gave up at the first failure."""
