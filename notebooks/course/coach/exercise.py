"""An exercise, with the check of an answer to it."""

from collections.abc import Callable
from dataclasses import dataclass

from coach.runner import AnswerRunner


@dataclass(frozen=True)
class Exercise:
    title: str
    suffix: str
    """Of the file that an answer would be."""
    hint: str
    check: Callable[[AnswerRunner, str], str]
    """Runs the cell's text. It returns what that showed, or raises `NotYetError`."""
