"""What the views of statistics, reviews, comparisons and outcomes share, as does the reader."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from rich.text import Text

from seatrial.analysis.review.flag import UNEARNED
from seatrial.results import Trial
from seatrial.stats import Difference, Estimate
from seatrial.views import figures
from seatrial.views.jinja import Helper, render
from seatrial.views.terminal import line

# A notebook keeps every byte of a view.
_ROWS_IN_A_NOTEBOOK, _ROWS_IN_THE_READER = 30, 2000
SECTION_ROWS = 8


@dataclass(frozen=True)
class Scale:
    """The axis of a plot of intervals."""

    low: float
    high: float

    @classmethod
    def around(cls, marks: Iterable[Estimate | Difference | None], *ends: float) -> "Scale":
        values = [v for m in marks if m for v in (m.low, m.value, m.high) if v is not None]
        return cls(min(*values, *ends), max(*values, *ends))

    def share(self, start: float | None, end: float | None) -> str:
        """The width from one value to another, in CSS."""
        length = 0 if start is None or end is None else end - start
        return f"{100 * length / (self.high - self.low or 1):.2f}%"


def render_analysis(
    name: str, /, *helpers: Helper, in_reader: bool = False, **values: object
) -> str:
    shared = {"figures": figures, "Scale": Scale, "trial_id": trial_id, "unearned": UNEARNED}
    limit = _ROWS_IN_THE_READER if in_reader else _ROWS_IN_A_NOTEBOOK
    return render(name, *helpers, in_reader=in_reader, limit=limit, **shared, **values)


def trial_id(trial: Trial) -> str:
    """Names can repeat between jobs, and can hold anything."""
    return hashlib.sha256(os.fsencode(trial.path)).hexdigest()[:12]


def section_lines(title: str, rows: Sequence[str], shown: int = SECTION_ROWS) -> Iterator[Text]:
    if rows:
        yield line(f"{title} ({len(rows)})", style="bold")
        yield from (line(row, 2) for row in rows[:shown])
        if len(rows) > shown:
            yield line(f"and {len(rows) - shown} more: see --json or `seatrial report`", 2, "dim")
        yield Text()


def gap_lines(unfinished: int, problems: Sequence[str]) -> Iterator[Text]:
    if unfinished:
        yield line(figures.unfinished_text(unfinished), style="yellow")
    yield from (line(f"unreadable: {problem}", style="yellow") for problem in problems)
