"""What can come of checking an answer."""

from dataclasses import dataclass
from typing import Literal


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
