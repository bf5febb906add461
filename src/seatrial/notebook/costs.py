"""Saying what calls to a model will cost before they are made, and then how far they are."""

import sys
from collections.abc import Sequence

from seatrial.models.batch import Spending
from seatrial.notebook.kernel import Display, in_a_kernel
from seatrial.views.costs import spending_view


class SpendingOutput:
    """Outside a notebook, it prints the plan on standard error."""

    def __init__(self, warnings: Sequence[str] = ()) -> None:
        self._warnings = warnings
        self._shown: Spending | None = None
        self._display = Display()

    def show(self, spending: Spending) -> None:
        if in_a_kernel() and spending != self._shown:
            page = spending_view(spending, self._warnings)
            self._display.show({"text/html": page, "text/plain": spending.plan})
        elif self._shown is None:
            print(*self._warnings, spending.plan, sep="\n", file=sys.stderr)
        self._shown = spending
