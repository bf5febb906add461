"""Answers of the wrong shape: one row for all, a row too many, or the wrong container."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Terms, asks_of
from seatrial.gate.checks.mutants.data.documents import Document, documents_of, shown, witness
from seatrial.gate.checks.mutants.data.lines import Text
from seatrial.gate.checks.mutants.data.numbers import grossly_wrong
from seatrial.gate.checks.mutants.data.slips import standing_of
from seatrial.gate.checks.mutants.faults import Fault, Gap, Standing
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.checks.mutants.parts import Address
from seatrial.gate.checks.mutants.values import wrong
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts

_MAX_LISTS = 6


@dataclass(frozen=True)
class _Rows:
    path: str
    name: str
    field: str
    rows: Sequence[Any]
    put: Callable[[Sequence[Any]], bytes]
    terms: Terms


@mutator("shapes")
def mutate_shapes(facts: TaskFacts) -> Iterator[Mutation]:
    asks = asks_of(facts)
    files = [f for f in facts.written if f.before is None and not f.excerpt and asks.wants(f.path)]
    paths = {file.path for file in files}
    documents = [one for one in documents_of(facts) if one.file.path in paths]
    for document in documents:
        for rows in _lists_in(document):
            yield from _of_rows(rows)
        yield from _of_containers(document)
    for file in (file for file in files if file.kind == "text" and not file.is_prose):
        text = Text(file, asks)
        if text.is_an_answer and (text.is_a_list or text.has_a_template):
            yield _run_together(file)
        lines = file.text.splitlines()
        last = text.line(lines[-1]) if text.is_an_answer and text.is_a_list else None
        if last and last.field == "the lines":  # Labelled lines are fields, and not rows.
            put = partial(_as_text, file)
            yield from _of_rows(_Rows(file.path, "the text", last.field, lines, put, last.terms))


def _run_together(file: Deliverable) -> Mutation:
    lines = file.text.splitlines()
    seen = witness("the layout", file.path, f"{len(lines)} lines", "one line")
    fault, what = Fault(faults.LAYOUT, "the lines", seen, "fail"), "all its lines are run together"
    make, parts = partial(_as_text, file, ["".join(lines)]), frozenset(["the layout"])
    return Mutation("wrong layout", file.path, what, make, "", parts=parts, fault=fault)


def _as_text(file: Deliverable, lines: Sequence[str]) -> bytes:
    ending = "\r\n" if "\r\n" in file.text else "\n"
    return (ending.join(lines) + file.text[len(file.text.rstrip("\r\n")) :]).encode()


def _lists_in(document: Document) -> Iterator[_Rows]:
    path = document.file.path
    lists: dict[str, tuple[Address, list[Any]]] = {}
    for address, value, parent in document.places:
        is_a_record = isinstance(parent, list) or (document.is_table and address)
        if isinstance(value, list) and len(value) > 1 and not is_a_record:
            lists.setdefault(document.field(address), (address, value))
    for address, value in islice(lists.values(), _MAX_LISTS):
        head = value[:1] if document.header else []
        put = partial(_with_rows, document, address, head)
        name = document.name(address) if address or document.is_table else "the list"
        row = (*address, len(head))
        yield _Rows(path, name, document.field(row), value[len(head) :], put, document.terms(row))


def _with_rows(document: Document, address: Address, head: list[Any], rows: Sequence[Any]) -> bytes:
    return document.with_value(address, [*head, *rows])


def _of_rows(rows: _Rows) -> Iterator[Mutation]:
    items, freedom = rows.rows, rows.terms.freedom
    if freedom in ("unasked", "free", "worded") or all(item == items[0] for item in items):
        return
    first, last = items[0], items[-1]
    same = [first] * len(items)
    standing: Standing = "review" if freedom == "unclear" else "fail"
    fault = _fault(rows, faults.ONE_ROW, standing, f"{len(items)} times {shown(first)}")
    # Its control changes every row, and so says nothing of a single one.
    fault = replace(fault, field=f"the rows of {rows.name}")
    spoiled = [formats.map_values(first, grossly_wrong)] * len(items)
    fault = fault.unless_unchecked(partial(rows.put, spoiled))
    yield _mutation(rows, "one row", "has only its first row, over and over", same, fault)
    if freedom in ("fixed", "inexact") and (extra := formats.map_values(last, wrong)) not in items:
        fault = _fault(rows, faults.ROWS, standing_of(rows.terms), f"also {shown(extra)}")
        yield _mutation(rows, "extra row", "has a made-up row at its end", [*items, extra], fault)


def _fault(rows: _Rows, gap: Gap, standing: Standing, got: str) -> Fault:
    expected = f"{len(rows.rows)} rows, from {shown(rows.rows[0])}"
    return Fault(gap, rows.field, witness(rows.name, rows.path, expected, got), standing)


def _mutation(rows: _Rows, kind: str, what: str, new: Sequence[Any], fault: Fault) -> Mutation:
    make, parts = partial(rows.put, new), frozenset([f"{rows.name} ({kind})"])
    return Mutation(
        kind, rows.path, f"{rows.name} {what}", make, rows.name, parts=parts, fault=fault
    )


def _of_containers(document: Document) -> Iterator[Mutation]:
    value, asks = document.value, document.asks
    record = next((p for p in document.places if isinstance(p[1], dict) and p[1]), None)
    changes: list[tuple[str, Gap, str, Address, Any]] = []
    if document.file.kind == "json" and isinstance(value, dict) and asks.says(r"object|keys?\b|\{"):
        changes.append(("wrong shape", faults.TYPE, "the object is within an array", (), [value]))
    # Where some rows may be wrong, so may one's shape.
    if record and record[0][-1:] == (0,) and document.terms(record[0]).freedom == "fixed":
        what = f"{document.name(record[0])} is an array of its values"
        changes.append(("wrong shape", faults.TYPE, what, record[0], list(record[1].values())))
    if record and asks.fixes_keys and all(asks.names(str(key)) for key in record[1]):
        what = f"{document.name(record[0])} has a key that is not asked for"
        changes.append(("extra field", faults.EXTRA, what, record[0], {**record[1], "extra": 1}))
    for kind, gap, what, address, new in changes:
        path, name = document.file.path, document.name(address)
        old = record[1] if address and record else value
        seen = witness(name, path, shown(old), shown(new))
        fault = Fault(gap, document.field(address), seen, "fail")
        make = partial(document.with_value, address, new)
        yield Mutation(kind, path, what, make, name, parts=frozenset([what]), fault=fault)
