"""Making one value wrong."""

import re
from datetime import date, timedelta
from decimal import Decimal
from typing import Any

_NUMBER = re.compile(r"\d+(\.\d+)?")


def wrong(value: Any) -> Any:
    """Wrong by more than a fair tolerance, and still of its type and form."""
    match value:
        case bool():
            return not value
        case int() | Decimal():
            return value + 1
        case float():
            return round(value * 1.25, 6) if value else 1.0
        case date():
            return value + timedelta(days=1 if value.year < date.max.year else -1)
        case bytes():
            return value + b"x"
        case str():
            return wrong_text(value)
        case _:
            return "x"


def wrong_text(text: str) -> str:
    numbers = list(_NUMBER.finditer(text))
    if not numbers:
        words = list(re.finditer(r"[^\W\d]+", text))
        return (
            text[: words[-1].start()] + "wrong" + text[words[-1].end() :] if words else f"{text}x"
        )
    last = numbers[-1]
    new = last[0]
    if last[1] and len(new) < 30:
        new = f"{wrong(float(new)):.{len(last[1]) - 1}f}"
    if new == last[0]:  # A whole number, or one so small that its error was rounded away.
        new = new[:-1] + ("8" if new[-1] == "9" else str(int(new[-1]) + 1))
    return text[: last.start()] + new + text[last.end() :]
