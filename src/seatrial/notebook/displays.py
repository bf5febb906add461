"""Teaching IPython to show what comes of reading a job."""

from typing import Any

from seatrial.grading.comparison import Comparison
from seatrial.grading.measuring import Outcomes
from seatrial.grading.review.reviewing import Review
from seatrial.grading.summary import Stats
from seatrial.views import runs_html


def install(shell: Any) -> None:
    html = shell.display_formatter.formatters["text/html"]
    html.for_type(Stats, runs_html.stats_view)
    html.for_type(Review, runs_html.review_view)
    html.for_type(Comparison, runs_html.comparison_view)
    html.for_type(Outcomes, runs_html.outcomes_view)
