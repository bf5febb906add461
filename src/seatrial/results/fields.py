"""Reading JSON that another tool wrote, where any field may be absent or of another type."""

import json
from collections.abc import Iterable
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError, read_text
from seatrial.results.logs import is_file_within

_LARGEST = 1e100  # Sums of squares of anything smaller stay finite.


def read_object(file: Path, within: Path) -> dict[str, Any]:
    """A file that holds one JSON object."""
    if not is_file_within(file, within):
        raise UnreadableError(file, "This is not a file inside the job. Put a copy of it here.")
    try:
        data = json.loads(read_text(file))
    except (ValueError, RecursionError) as error:
        raise UnreadableError(file, f"This is not valid JSON ({error}). Restore it.") from error
    if not isinstance(data, dict):
        raise UnreadableError(file, "This is not a JSON object. Restore it.")
    return data


def read_object_if_any(file: Path, within: Path) -> dict[str, Any]:
    try:
        return read_object(file, within)
    except SeatrialError:
        return {}


def table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    """A list's items. A single value that stands where a list should is its only item."""
    return value if isinstance(value, list) else [] if value is None else [value]


def text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, indent=2, ensure_ascii=False, default=str)
    except RecursionError:
        return "[nested too deeply to show]"


def number(value: object) -> float | None:
    """A finite number. True and False are not numbers here."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    return value if abs(value) < _LARGEST else None


def integer(value: object) -> int | None:
    found = number(value)
    return int(found) if found is not None and found == int(found) else None


def moment(value: Any) -> datetime | None:
    """A time in ISO's form. One with no zone is in UTC."""
    try:
        time = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return time.replace(tzinfo=time.tzinfo or UTC)


def total(values: Iterable[float | None]) -> float | None:
    """The sum of what is known. None, and not zero, if nothing is."""
    known = [value for value in values if value is not None]
    return sum(known) if known else None
