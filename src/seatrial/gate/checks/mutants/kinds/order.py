"""The right rows in the wrong order, where the instruction says how to sort them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from seatrial.gate.checks.mutants.faults import ORDER, Fault
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.matrix.records import Change, Work
from seatrial.gate.matrix.requirements import Requirements
from seatrial.gate.results import Witness
from seatrial.lint.alignment.matrix import row_of
from seatrial.lint.facts.instruction import InstructionFacts
from seatrial.lint.facts.sources import Source


@mutator("order")
def reverse_rows(facts: TaskFacts) -> Iterator[Mutation]:
    files = [d for d in facts.written if d.before is None and d.text and not d.excerpt]
    if not (files and re.search(r"(?i)sort|order", facts.instruction)):
        return
    requirements = _requirements(facts)
    for file in files:
        for key, data in _reversals(file):
            if any(requirements.broken_by(Change(file.path, "reordered", "row", key))):
                what = f"the rows{f' of {key}' if key else ''} are in reverse order"
                parts = frozenset([f"the order{f' of {key}' if key else ''}"])
                seen = Witness(f"{key or 'the rows'} in {file.path}", "sorted", "in reverse order")
                fault = Fault(ORDER, f"the order of {key or 'the rows'}", seen, "fail")
                make = partial(bytes, data)
                yield Mutation("order", file.path, what, make, key, parts=parts, fault=fault)


def _requirements(facts: TaskFacts) -> Requirements:
    pieces = InstructionFacts([Source("instruction.md", facts.instruction)]).pieces
    rows = [row_of(piece) for piece in pieces]
    return Requirements(rows, Work(tuple(file.path for file in facts.written)))


def _reversals(file: Deliverable) -> Iterator[tuple[str, bytes]]:
    """The file with one of its sorted lists reversed, and the key of that list."""
    old = file.text.encode()
    if file.kind == "text":
        lines = file.text.splitlines()
        if _is_sorted(lines) and not file.is_prose:
            yield "", ("\n".join(lines[::-1]) + file.text[len(file.text.rstrip("\n")) :]).encode()
    if file.kind not in ("csv", "json", "jsonl", "yaml"):
        return
    document, write = formats.parse(file.kind, old), layouts.writer_like(file.kind, old)
    if file.kind == "csv":
        if _is_sorted(document[1:]):
            yield "", write([*document[:1], *document[:0:-1]])
    elif isinstance(document, dict):
        for key, value in document.items():
            if _is_sorted(value):
                yield str(key), write({**document, key: value[::-1]})
    elif _is_sorted(document):
        yield "", write(document[::-1])


def _is_sorted(rows: Any) -> bool:
    """By some column that is not the same throughout, so that to reverse them does break that."""
    if not isinstance(rows, list) or len(rows) < 2:
        return False
    cells = [
        [*row.values()] if isinstance(row, dict) else row if isinstance(row, list) else [row]
        for row in rows
    ]
    return any(map(_rises_or_falls, zip(*cells, strict=False)))


def _rises_or_falls(column: Sequence[Any]) -> bool:
    values: list[Any] = [str(value).lower() for value in column]
    with suppress(ValueError):
        values = [float(value) for value in values]
    return values[0] != values[-1] and sorted(values) in (values, values[::-1])
