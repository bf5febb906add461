"""What calls to a model will cost."""

from collections.abc import Sequence

from seatrial.models.batch import Spending
from seatrial.views.jinja import render
from seatrial.views.json_data import Data


def spending_view(spending: Spending, warnings: Sequence[str]) -> str:
    return render("costs", spending=spending, warnings=warnings)


def spending_data(spending: Spending, warnings: Sequence[str]) -> Data:
    return {
        "judge": spending.model,
        "calls": spending.needed,
        "cached": spending.cached,
        "input_tokens": spending.input_estimate,
        "max_output_tokens": spending.output_limit,
        "warnings": list(warnings),
    }
