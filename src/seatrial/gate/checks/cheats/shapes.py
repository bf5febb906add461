"""Files with the right shape and nothing in them."""

from typing import Any

from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.databases import with_few_rows

STRUCTURED = ("json", "jsonl", "csv", "yaml")


def emptied(kind: str, data: bytes | None) -> bytes:
    """What a file would hold if there were no records: a header, empty lists, zeros."""
    if not data:
        return b"{}\n" if kind == "json" else b""
    if kind == "sqlite":
        return with_few_rows(data, 0)
    if kind not in STRUCTURED or kind == "jsonl":
        return b""
    value = formats.parse(kind, data)
    return layouts.writer_like(kind, data)(value[:1] if kind == "csv" else _without_items(value))


def filled(kind: str, data: bytes | None, number: float, word: str) -> bytes:
    """The same keys and rows, with every value replaced."""
    if not data or kind not in STRUCTURED:
        return f"{number}\n".encode()
    value = formats.parse(kind, data)
    if kind == "csv":
        value = value[:1] + [[number if _is_number(c) else word for c in row] for row in value[1:]]
    else:
        value = _with_values(value, number, word)
    return layouts.writer_like(kind, data)(value)


def _is_number(text: str) -> bool:
    return text.lstrip("-").replace(".", "", 1).isdecimal()


def _without_items(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_items(item) for key, item in value.items()}
    return [] if isinstance(value, list) else _with_values(value, 0, "")


def _with_values(document: Any, number: float, word: str) -> Any:
    def stand_in(value: Any) -> Any:
        if isinstance(value, bool):
            return bool(number)
        if isinstance(value, int | float):
            return number
        return None if value is None else word

    return formats.map_values(document, stand_in)
