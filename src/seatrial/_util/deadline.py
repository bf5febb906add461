"""A moment by which work must end, and the lengths of time that people type."""

import re
import time
from collections.abc import Callable

from seatrial._util.errors import SeatrialError

_NUMBER = r"(\d{1,9}(?:\.\d+)?)"
_DURATION = re.compile(rf"(?:{_NUMBER} ?h ?)?(?:{_NUMBER} ?m ?)?(?:{_NUMBER} ?s)?")
_UNIT_SECONDS = (3600, 60, 1)


class Deadline:
    def __init__(self, seconds: float) -> None:
        self._at = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        """Negative once it has passed."""
        return self._at - time.monotonic()

    def __reduce__(self) -> tuple[Callable[[float], "Deadline"], tuple[float]]:
        """Another machine has another clock, so what travels is the time left."""
        return Deadline, (self.seconds_left,)


def deadline_after(budget: str | float | None) -> Deadline | None:
    return None if budget is None else Deadline(parse_budget(budget))


def parse_budget(budget: str | float) -> float:
    """In seconds."""
    text = str(budget).strip().lower()
    found = _DURATION.fullmatch(f"{text}s" if re.fullmatch(_NUMBER, text) else text)
    parts = zip(found.groups(0), _UNIT_SECONDS, strict=True) if found else ()
    if seconds := sum(float(number) * unit for number, unit in parts):
        return seconds
    raise SeatrialError(
        f"The budget {budget!r} is not a length of time above zero. "
        "Write it as 30s, 2m, 1h30m, or a number of seconds."
    )
