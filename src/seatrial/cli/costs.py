"""What calls to a model will cost, and then how far they are, on standard error."""

import time

from seatrial.cli import output
from seatrial.models.batch import Spending

_PROGRESS_SECONDS = 5


class SpendingReport:
    """The plan first, and then a line every few seconds."""

    def __init__(self) -> None:
        self._told: Spending | None = None
        self._next = 0.0

    def show(self, spending: Spending) -> None:
        if self._told is None:
            output.tell(spending.plan)
        elif spending != self._told and time.monotonic() > self._next:
            output.tell(f"[{spending.made}/{spending.needed}] {spending.tokens:,} tokens used")
        else:
            return
        self._told, self._next = spending, time.monotonic() + _PROGRESS_SECONDS
