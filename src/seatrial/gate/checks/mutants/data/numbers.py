"""Numbers in delivered data, whether they are typed or are text."""

import math
import re
from itertools import count
from typing import Any

from seatrial.gate.checks.mutants.data.asks import Terms
from seatrial.gate.checks.mutants.values import wrong

NUMBER = re.compile(r"-?(?:0|[1-9]\d{0,14})(?:\.\d{1,20})?(?:[eE][-+]?\d{1,2})?")

_LARGEST = 1e15


def number_in(value: Any) -> int | float | None:
    if isinstance(value, str) and NUMBER.fullmatch(value := value.strip()):
        value = int(value) if value.lstrip("-").isdecimal() else float(value)
    return value if type(value) in (int, float) and abs(value) < _LARGEST else None


def plain_value(value: Any) -> Any:
    return value if (number := number_in(value)) is None else number


def shifted(value: Any, by: float) -> Any:
    """Of its type and form, and at least that far away."""
    number = number_in(value)
    assert number is not None
    if isinstance(number, int):
        new = number + int(math.copysign(math.ceil(abs(by)), by))
        return str(new) if isinstance(value, str) else new
    places = len(re.split("[eE]", str(value).strip().partition(".")[2])[0])
    if abs(by) < 10 ** (1 - places):
        places = max(places, 2 - math.floor(math.log10(abs(by))))
    return f"{number + by:.{places}f}" if isinstance(value, str) else round(number + by, places)


def is_allowed(old: Any, new: Any, terms: Terms) -> bool:
    """Whether a right answer could have that number."""
    first, second = number_in(old), number_in(new)
    if first is None or second is None:
        return False
    return abs(first - second) <= max(terms.slack(first), 1e-6)


def wrong_by(terms: Terms, value: Any) -> Any:
    """Wrong by more than the instruction allows."""
    new = wrong(value)
    if not is_allowed(value, new, terms):
        return new
    return shifted(value, 1.5 * terms.slack(plain_value(value)) or 1)


def grossly_wrong(value: Any) -> Any:
    """What no tolerance and no keyword would let pass."""
    number = number_in(value)
    if number is None:
        return "Lorem ipsum" if isinstance(value, str) else wrong(value)
    return shifted(value, math.copysign(1000 * (abs(number) + 1), -number))


def far_larger(value: Any) -> Any:
    """Like `grossly_wrong`, but tests that look only at a number's sign let it pass."""
    number = number_in(value)
    if number is None:
        return grossly_wrong(value)
    far = math.copysign(1000 * (abs(number) + 1), number)
    larger = (shifted(value, far * (1 + 0.137 * step)) for step in count())
    return next(new for new in larger if str(value).strip(" -") not in str(new))
