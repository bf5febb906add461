"""Saying what calls to a model will cost before they are made, and then how far they are."""

import sys
from collections.abc import Sequence
from typing import Any

from seatrial.models.batch import Spending
from seatrial.notebook.kernel import in_a_kernel
from seatrial.views.spending import spending_view


class SpendingOutput:
    """Outside a notebook, it prints the plan on standard error."""

    def __init__(self, warnings: Sequence[str] = ()) -> None:
        self._warnings = warnings
        self._shown: Spending | None = None
        self._handle: Any = None

    def show(self, spending: Spending) -> None:
        if in_a_kernel() and spending != self._shown:
            self._display(spending)
        elif self._shown is None:
            print(*self._warnings, spending.plan, sep="\n", file=sys.stderr)
        self._shown = spending

    def _display(self, spending: Spending) -> None:
        from IPython.display import display

        data = {"text/html": spending_view(spending, self._warnings), "text/plain": spending.plan}
        if self._handle is None:
            self._handle = display(data, raw=True, display_id=True)
        else:
            self._handle.update(data, raw=True)
