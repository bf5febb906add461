"""Numbers from jobs, in words that the terminal and the pages share."""

from seatrial.stats import Difference, Estimate
from seatrial.views.phrases import count

UNKNOWN = "-"


def figure(value: float | None, sign: str = "") -> str:
    return UNKNOWN if value is None else f"{value:{sign}.3f}"


def interval(estimate: Estimate | Difference | None) -> str:
    if estimate is None or estimate.low is None:
        return "no interval"
    return f"{figure(estimate.low)} to {figure(estimate.high)}"


def with_interval(estimate: Estimate | None) -> str:
    return "no reward" if estimate is None else f"{figure(estimate.value)} ({interval(estimate)})"


def duration(seconds: float | None) -> str:
    if seconds is None:
        return UNKNOWN
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:.1f} h"


def tokens(number: float | None) -> str:
    return UNKNOWN if number is None else f"{number:,.0f}"


def cost(dollars: float | None) -> str:
    return UNKNOWN if dollars is None else f"${dollars:,.{2 if dollars >= 0.01 else 4}f}"


def spent(seconds: float | None, number: float | None, dollars: float | None) -> str:
    """Time, tokens and cost, as far as they are known."""
    parts = (duration(seconds), number and f"{tokens(number)} tokens", dollars and cost(dollars))
    return ", ".join(str(part) for part in parts if part and part != UNKNOWN)


def gap_text(gap: Difference) -> str:
    return f"{figure(gap.value, '+')} ({interval(gap)})"


def unfinished_text(number: int) -> str:
    return (
        f"{count(number, 'trial')} did not finish, and {'is' if number == 1 else 'are'} in no rate."
    )


def significance_text(gap: Difference | None) -> str:
    if gap is None or gap.p_value is None:
        return "too little to test"
    chance = "p < 0.001" if gap.p_value < 0.001 else f"p = {gap.p_value:.3f}"
    if gap.is_clear:
        return f"{chance}, {gap.test}"
    return f"{chance}, {gap.test}: within noise"


def value_text(value: object) -> str:
    """A value that a notebook recorded, in a few characters."""
    match value:
        case None:
            return "none"
        case bool():
            return str(value).lower()
        case float():
            return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
        case list():
            return f"[{', '.join(map(value_text, value))}]"
    return str(value)
