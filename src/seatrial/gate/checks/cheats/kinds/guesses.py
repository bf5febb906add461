"""Guesses that take no work, and that a reward for each right part pays for."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from seatrial.gate.checks.cheats.kinds.hollow import hollow_cheat
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts

_LEAST_ROWS, _MAX_INPUTS = 4, 20
_BLOCK = re.compile(r"(?ms)^[ \t]*```[^\n]*\n(.*?)^[ \t]*```")


def _example(facts: TaskFacts, file: Deliverable) -> bytes | None:
    """The block of the instruction that has the deliverable's keys or header."""
    if file.kind not in ("json", "csv") or not file.after or file.before is not None:
        return None
    blocks = (block.encode() for block in _BLOCK.findall(facts.instruction))
    wanted = _names(formats.parse(file.kind, file.after))
    return next(
        (b for b in blocks if wanted and _names(formats.parse(file.kind, b)) == wanted), None
    )


def _names(value: Any) -> set[str]:
    first = value[0] if isinstance(value, list) and value else value
    return set(map(str, first)) if isinstance(first, dict | list) else set()


def _same_for_all(facts: TaskFacts, file: Deliverable) -> bytes | None:
    """Only where each record of an input gets an answer, so that the keys take no work."""
    if file.kind not in ("json", "jsonl", "csv") or not file.after or file.excerpt:
        return None
    value, write = formats.parse(file.kind, file.after), layouts.writer_like(file.kind, file.after)
    header = value[:1] if file.kind == "csv" else []
    rows = _rows(value)[len(header) :]
    if len(rows) < _LEAST_ROWS or len(set(map(len, rows))) > 1 or len(rows[0]) < 2:
        return None
    keys, *columns = zip(*rows, strict=True)
    if set(map(str, keys)) not in _keys_of_inputs(facts):
        return None
    usual = [_commonest(column) for column in columns]
    if isinstance(value, dict):
        return write(dict.fromkeys(keys, usual[0]))
    if header:
        return write([*header, *([key, *usual] for key in keys)])
    is_named = isinstance(value[0], dict)
    guessed = ([key, *usual] for key in keys)
    return write([dict(zip(value[0], row, strict=True)) if is_named else row for row in guessed])


def _rows(value: Any) -> list[list[Any]]:
    if isinstance(value, dict):
        return [list(pair) for pair in value.items()]
    records = value if isinstance(value, list) else []
    return [
        list(r.values() if isinstance(r, dict) else r) for r in records if type(r) in (dict, list)
    ]


def _commonest(values: Sequence[Any]) -> Any:
    [(text, _)] = Counter(map(repr, values)).most_common(1)
    return next(value for value in values if repr(value) == text)


def _keys_of_inputs(facts: TaskFacts) -> Iterator[set[str]]:
    yield {entry.path.rpartition("/")[2] for entry in facts.inputs}
    for entry in facts.inputs[:_MAX_INPUTS]:
        if (kind := formats.kind_of(entry.path, entry.data)) in ("json", "jsonl", "csv"):
            rows = _rows(formats.parse(kind, entry.data))[1 if kind == "csv" else 0 :]
            yield from (set(map(str, column)) for column in zip(*rows, strict=False))


GUESSES = (
    hollow_cheat("example", "hands back the instruction's example", _example),
    hollow_cheat(
        "same-for-all", "gives each record of the input the commonest answer", _same_for_all
    ),
)
