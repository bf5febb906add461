"""Statistics, reviews, comparisons and outcomes as HTML.

Like the views of `html`, these have inline styles and no script, so a saved notebook keeps them.
"""

import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass

from seatrial.analysis.comparison import Comparison
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.review.flag import MEANINGS, UNEARNED
from seatrial.analysis.review.run import Review
from seatrial.analysis.summary import Stats
from seatrial.results.records import Trial, bucket
from seatrial.stats.differences import Difference
from seatrial.stats.estimates import Estimate
from seatrial.views import figures
from seatrial.views.jinja import render

# A notebook keeps every byte of a view.
_ROWS_IN_A_NOTEBOOK, _ROWS_IN_THE_READER = 30, 2000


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


def stats_view(stats: Stats) -> str:
    return render_run("stats", stats=stats)


def review_view(review: Review, *, in_reader: bool = False) -> str:
    flags = bucket(((f, item) for item in review.trials for f in item.flags), lambda r: r[0].kind)
    return render_run(
        "review",
        in_reader=in_reader,
        review=review,
        flags={kind: flags[kind] for kind in MEANINGS if kind in flags},
        failures=bucket(review.failures, lambda group: group.task),
    )


def comparison_view(comparison: Comparison, *, in_reader: bool = False) -> str:
    return render_run("comparison", in_reader=in_reader, comparison=comparison)


def outcomes_view(outcomes: Outcomes, *, in_reader: bool = False) -> str:
    return render_run(
        "outcomes",
        in_reader=in_reader,
        outcomes=outcomes,
        summaries=bucket(outcomes.summaries, lambda summary: summary.id),
        rows=bucket((r for r in outcomes.rows if r.outcome.value is not None), lambda r: r.id),
    )


def render_run(name: str, /, *, in_reader: bool = False, **values: object) -> str:
    shared = {"figures": figures, "Scale": Scale, "trial_id": trial_id, "unearned": UNEARNED}
    limit = _ROWS_IN_THE_READER if in_reader else _ROWS_IN_A_NOTEBOOK
    return render(name, in_reader=in_reader, limit=limit, **shared, **values)


def trial_id(trial: Trial) -> str:
    """Names can repeat between jobs, and can hold anything."""
    return hashlib.sha256(os.fsencode(trial.path)).hexdigest()[:12]
