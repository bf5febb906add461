"""Text that an agent's tools wrapped in JSON, with its line breaks back."""

import ast
import json
import re
import textwrap
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any

# An object, a list or a string that begins a line, perhaps after a tag such as "[metadata]".
_START = re.compile(r"""^(?:\[\w+\] )?(?=\{\s*["']|\[\s*[{"']|\A")""", re.MULTILINE)
_OPENS_AN_OBJECT = re.compile(r'\s*(``` ?\w*\s*)?(?=\{\s*"[^"\n]*"\s*:)')
_ESCAPE, _ESCAPED = re.compile(r'\\([nt"\\])'), {"n": "\n", "t": "\t", '"': '"', "\\": "\\"}
_DECODER = json.JSONDecoder(strict=False)
_NOT_DATA = (ValueError, SyntaxError, TypeError, RecursionError, MemoryError)
_MAX_DEPTH = 12
_MAX_VALUES = 2000
_MAX_LITERAL = 200_000


def parsed(value: Any) -> Any:
    """The object or list that some text is, or else the value as it was."""
    with suppress(*_NOT_DATA):
        if isinstance(value, str) and isinstance(found := json.loads(value), dict | list):
            return found
    return value


def unpacked(text: str, depth: int = 0) -> str:
    """Each JSON value that hides a line break becomes an outline. All else stays as it is."""
    if "\\n" not in text or depth > _MAX_DEPTH:
        return text
    if _is_damaged_json(text):
        return _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]], text)
    pieces, done = [], 0
    for _, start in zip(range(_MAX_VALUES), _START.finditer(text), strict=False):
        if start.start() < done or not (found := _value_at(text, start.end())):
            continue
        value, end = found
        is_hiding = "\\n" in text[start.end() : end]
        tag = start[0] and f"{start[0].rstrip()}\n"
        shown = tag + outline(value, depth + 1) if is_hiding else text[start.start() : end]
        pieces += [text[done : start.start()], shown]
        done = end
    return "".join([*pieces, text[done:]])


def outline(value: Any, depth: int = 0) -> str:
    """A value with no quotes or escapes: a line for each key, and what it holds indented."""
    if isinstance(value, str):
        return unpacked(value, depth)
    if not value or not isinstance(value, Mapping | list):
        return json.dumps(value) if isinstance(value, bool | None) else str(value)
    if depth > _MAX_DEPTH:
        return "[nested too deeply to show]"
    return "\n".join(_rows(value, depth + 1))


def _rows(value: Mapping[Any, Any] | list[Any], depth: int) -> Iterator[str]:
    if isinstance(value, list):
        yield from ("- " + _indented(outline(item, depth))[2:] for item in value)
        return
    for key, item in value.items():
        text = outline(item, depth).rstrip("\n")
        is_block = "\n" in text or (item and isinstance(item, Mapping | list))
        yield f"{key}:\n{_indented(text)}" if is_block else f"{key}: {text}"


def _indented(text: str) -> str:
    return textwrap.indent(text.rstrip("\n"), "  ", lambda _: True)


def _is_damaged_json(text: str) -> bool:
    """As when a harness cut a result short, or a model left out a comma."""
    if not (start := _OPENS_AN_OBJECT.match(text)):
        return False
    try:
        _DECODER.raw_decode(text, start.end())
    except _NOT_DATA:
        return True
    return False


def _value_at(text: str, place: int) -> tuple[Any, int] | None:
    """A value that ends its line, and where. Some agents record Python's form of a whole result."""
    with suppress(*_NOT_DATA):
        value, end = _DECODER.raw_decode(text, place)
        rest = text[end:] if isinstance(value, str) else text[end : end + 80].partition("\n")[0]
        return None if rest.strip() else (value, end)
    with suppress(*_NOT_DATA):
        if place == 0 and len(text) < _MAX_LITERAL:
            return ast.literal_eval(text), len(text)
    return None
