"""Reading a program's input text as values that can be varied, and writing them back."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any, Literal

Kind = Literal["bytes", "text", "number", "json", "jsonl", "row", "rows", "lines"]

_WHOLE = re.compile(r"0|-?[1-9]\d{0,30}")
_DECIMAL = re.compile(r"-?\d{1,15}\.(\d{1,12})")


@dataclass(frozen=True)
class Layout:
    kind: Kind
    end: str = ""
    delimiter: str = " "
    header: tuple[str, ...] = ()
    has_head: bool = False
    """Whether a line of numbers, such as a count, comes first."""
    places: int | None = None

    def read(self, data: bytes) -> Any:
        """Raises `ValueError` if the text has another layout."""
        if self.kind == "bytes":
            return data
        text = data.decode().removesuffix(self.end)
        lines = text.split("\n") if text else []
        match self.kind:
            case "text":
                return text
            case "number":
                return _numbers([self._token(text)])[0]
            case "json" | "jsonl":
                values = [json.loads(part) for part in ([text] if self.kind == "json" else lines)]
                if not all(isinstance(value, dict | list) for value in values):
                    raise ValueError("no records")
                return values[0] if self.kind == "json" else values
            case "lines":
                return lines[len(self.header) :]
        return self._read_rows([list(map(self._token, one.split(self.delimiter))) for one in lines])

    def write(self, value: Any) -> bytes:
        if self.kind == "bytes":
            return bytes(value)
        lines = self._lines(value)
        return ("\n".join(lines) + self.end).encode(errors="replace") if lines else b""

    def _lines(self, value: Any) -> list[str]:
        match self.kind:
            case "text" | "number":
                return [self._text(value)]
            case "json":
                return [json.dumps(value)]
            case "jsonl":
                return list(map(json.dumps, value))
            case "lines":
                return [*self.header, *value]
        *head, body = value if self.has_head else [value]
        rows = [body] if self.kind == "row" else body
        if self.header:
            rows = [self.header, *(row.values() for row in rows)]
        return [
            self.delimiter.join(map(self._text, row)) for row in ([head] * self.has_head + rows)
        ]

    def _read_rows(self, rows: list[list[Any]]) -> Any:
        head = _numbers(rows.pop(0)) if self.has_head and rows else []
        if self.header:
            body: list[Any] = [dict(zip(self.header, row, strict=True)) for row in rows[1:]]
        elif self.kind == "row":
            body = _numbers(rows[0]) if rows and rows[0] != [""] else []
        elif len(set(map(len, rows))) == 1 and len(rows[0]) == 1:
            body = [tuple(_numbers(row)) for row in rows]
        elif len(set(map(len, rows))) == 1 and (self.delimiter != " " or _has_numbers(rows)):
            body = list(map(tuple, rows))
        else:
            body = list(map(_numbers, rows))
        if self.has_head and len(body) not in head:
            raise ValueError("no count")
        return (*head, body) if self.has_head else body

    def _token(self, text: str) -> Any:
        if _WHOLE.fullmatch(text):
            return int(text)
        return float(text) if _DECIMAL.fullmatch(text) and self._text(float(text)) == text else text

    def _text(self, value: Any) -> str:
        is_padded = isinstance(value, float) and self.places is not None
        return f"{value:.{self.places}f}" if is_padded else str(value)


def layout_of(samples: Sequence[bytes], *, is_a_word: bool = False) -> Layout:
    """The most telling layout that fits them all."""
    for layout in _candidates(samples, is_a_word):
        with suppress(ValueError, RecursionError):
            written = [layout.write(layout.read(data)) for data in samples]
            if written == list(samples) or layout.kind in ("json", "jsonl"):
                return layout
    return Layout("bytes")


def _candidates(samples: Sequence[bytes], is_a_word: bool) -> Iterator[Layout]:
    texts = [data.decode(errors="replace") for data in samples]
    if any("\0" in text for text in texts):
        return
    places = {len(found) for text in texts for found in _DECIMAL.findall(text)}
    end = "\n" if any(texts) and all(text.endswith("\n") for text in texts if text) else ""
    base = Layout("text", end, places=places.pop() if len(places) == 1 else None)
    yield from (replace(base, kind=kind) for kind in ("number", "json", "jsonl"))
    first = texts[0].partition("\n")[0]
    delimiter = max(",\t;|", key=first.count) if re.search(r"[,\t;|]", first) else " "
    table = replace(base, kind="rows", delimiter=delimiter)
    yield from (replace(table, kind="row", has_head=True), replace(table, has_head=True))
    yield replace(table, kind="row")
    if not is_a_word and any("\n" in text.removesuffix(end) for text in texts):
        names = tuple(first.split(delimiter))
        is_header = delimiter != " " and all(re.fullmatch(r"[A-Za-z_][\w ]*", n) for n in names)
        if not any('"' in text for text in texts):
            yield from [replace(table, header=names)] if is_header else []
            yield table
        yield from [replace(base, kind="lines", header=(first,))] if is_header else []
        yield replace(base, kind="lines")
    yield from (base, Layout("text"))


def _numbers(tokens: list[Any]) -> list[Any]:
    if any(isinstance(token, str) for token in tokens):
        raise ValueError("not numbers")
    return tokens


def _has_numbers(rows: list[list[Any]]) -> bool:
    return any(not isinstance(token, str) for row in rows for token in row)
