"""An exercise, and what can come of checking an answer to it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from coach.bench import Bench


@dataclass(frozen=True)
class Exercise:
    title: str
    suffix: str
    """Of the file that an answer would be."""
    hint: str
    check: Callable[["Bench", str], str]
    """Runs the cell's text. It returns what that showed, or raises `NotYetError`."""


@dataclass(frozen=True)
class Feedback:
    status: Literal["solved", "not yet", "could not check"]
    message: str
    quote: str = ""


class NotYetError(Exception):
    """The answer ran, and does not do what was asked."""

    def __init__(self, message: str, quote: str = "") -> None:
        super().__init__(message)
        self.quote = quote
