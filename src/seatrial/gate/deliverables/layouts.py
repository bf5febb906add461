"""Writing data in the layout of a file that the oracle wrote."""

import csv
import io
import json
import re
from collections.abc import Callable
from functools import partial
from typing import Any

from seatrial.gate.deliverables.formats import delimiter_of


def writer_like(kind: str, original: bytes) -> Callable[[Any], bytes]:
    """Writes other values in the layout of ``original``, so that only the values differ."""
    text = original.decode()
    ending = text[len(text.rstrip("\r\n")) :]
    line_end = "\r\n" if "\r\n" in text else "\n"
    sample = text.strip().partition("\n")[0] if kind == "jsonl" else text
    dump = _json_like(sample.strip(), escapes=text.isascii())

    def write(value: Any) -> str:
        if kind == "csv":
            return _write_csv(delimiter_of(text), line_end, value)
        if kind == "yaml":
            return _write_yaml(line_end, value)
        if kind == "jsonl":
            return line_end.join(map(dump, value))
        return dump(value).replace("\n", line_end)

    return lambda value: as_bytes(write(value).rstrip("\r\n") + ending)


def as_bytes(text: str) -> bytes:
    """JSON can hold half of a surrogate pair, which only an escape can spell."""
    return text.encode(errors="backslashreplace")


def _write_yaml(line_end: str, value: Any) -> str:
    import yaml

    # PyYAML writes Unicode's line breaks bare, and then reads them as spaces.
    is_safe = not re.search(r"\\(x85|u202[89])", ascii(value))
    return yaml.safe_dump(value, sort_keys=False, allow_unicode=is_safe, line_break=line_end)


def _write_csv(delimiter: str, line_end: str, rows: list[list[str]]) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter, lineterminator=line_end).writerows(rows)
    return buffer.getvalue()


def _json_like(text: str, *, escapes: bool) -> Callable[[Any], str]:
    indent = re.search(r"\n([ \t]+)", text)
    is_tight = not indent and ", " not in text and '": ' not in text
    return partial(
        json.dumps,
        indent=indent[1] if indent else None,
        separators=(",", ":") if is_tight else None,
        ensure_ascii=escapes,
    )
