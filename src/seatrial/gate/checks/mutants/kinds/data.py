"""Mutations of delivered data: one field, row or line that is wrong, missing or repeated."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from seatrial.gate.checks.mutants import faults, parts
from seatrial.gate.checks.mutants.data.asks import Terms, asks_of
from seatrial.gate.checks.mutants.data.documents import (
    Document,
    Edit,
    Place,
    documents_of,
    places_in,
    shown,
    witness,
)
from seatrial.gate.checks.mutants.data.lines import Line, Text
from seatrial.gate.checks.mutants.data.numbers import grossly_wrong, number_in, wrong_by
from seatrial.gate.checks.mutants.data.slips import Cell, of_a_wrong_value, standing_of
from seatrial.gate.checks.mutants.faults import Control, Fault
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator, spread
from seatrial.gate.checks.mutants.parts import Address
from seatrial.gate.checks.mutants.values import wrong_text
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media.markup import spans_of

_EDITS: dict[str, Edit] = {
    "missing": operator.delitem,
    "repeated": lambda parent, key: parent.insert(key, parent[key]),
}


@mutator("data")
def mutate_data(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.written:
        if deliverable.is_prose:
            yield from _mutate_prose(deliverable)
        elif deliverable.kind == "text" and not spans_of(deliverable):
            yield from _mutate_lines(deliverable, Text(deliverable, asks_of(facts)))
    for document in documents_of(facts):
        yield from _mutate_values(document)


def _mutate_prose(deliverable: Deliverable) -> Iterator[Mutation]:
    """A document that differs in one line is as right as the oracle's, so the slips are larger."""
    text, path = deliverable.text, deliverable.path
    # Not the numbers of a list, which carry no fact.
    figures = re.sub(r"(?m)(?<!^)\b\d+(\.\d+)?\b", lambda number: wrong_text(number[0]), text)
    for kind, description, changed, part in (
        ("cut short", "its second half is missing", text[: len(text) // 2], "the end"),
        ("wrong figures", "every figure is wrong", figures, "the figures"),
    ):
        yield Mutation(kind, path, description, changed.encode, "", parts=frozenset([part]))


def _mutate_lines(deliverable: Deliverable, text: Text) -> Iterator[Mutation]:
    lines = Lines(deliverable)
    others = [index for index in range(len(lines.new)) if index not in lines.written]
    for is_unrelated, indexes in ((False, sorted(lines.written)), (True, others)):
        telling = {
            index: lines.new[index] for index in indexes if _says_something(lines.new[index])
        }
        covers = parts.of_lines(telling)
        needed = {index for index, _ in covers}
        for index in filter(telling.__contains__, spread(indexes, needed.__contains__)):
            line = text.line(lines.new[index].decode())
            for how, replacement in _line_edits(deliverable, lines.new[index], line).items():
                mutation = Mutation(
                    f"{how} line",
                    deliverable.path,
                    f"line {index + 1} is {how}",
                    partial(lines.replaced, index, index + 1, replacement),
                    f"{how}{lines.key(index)}",
                    parts=frozenset(covers.get((index, how), ())),
                    fault=_fault_of_line(lines, index, line, how),
                )
                yield _as_damage(mutation) if is_unrelated else mutation


def _says_something(line: bytes) -> bool:
    return any(map(str.isalnum, line.decode())) and line.lstrip()[:1] != b"#"


def _line_edits(deliverable: Deliverable, raw: bytes, line: Line) -> dict[str, list[bytes]]:
    body = raw.rstrip(b"\r\n")
    edits = {"wrong": [line.with_value(_wrong_in(line))], "missing": []}
    # Saying a setting twice, or a sentence, does not make a file wrong.
    if deliverable.before is None and len(body.split()) <= 8:
        edits["repeated"] = [body + (raw[len(body) :] or b"\n"), raw]
    return {how: new for how, new in edits.items() if not _is_allowed(how, line.terms)}


def _wrong_in(line: Line) -> Any:
    is_a_number = number_in(line.value) is not None
    return wrong_by(line.terms, line.value) if is_a_number else wrong_text(line.value)


def _fault_of_line(lines: Lines, index: int, line: Line, how: str) -> Fault:
    def put(value: Any) -> bytes:
        return lines.replaced(index, index + 1, [line.with_value(value)])

    name = f"line {index + 1}"
    if how == "wrong":
        spoil = partial(put, grossly_wrong(line.value))
        cell = Cell(lines.path, name, line.field, line.value, line.terms, put, spoil)
        return of_a_wrong_value(cell, _wrong_in(line))
    seen = witness(name, lines.path, shown(lines.new[index].decode().strip()), f"it is {how}")
    is_a_row = line.field == "the lines"
    # To say a labelled value twice is untidy, and seldom wrong.
    standing = standing_of(line.terms) if is_a_row or how == "missing" else "review"
    gap = faults.ROWS if is_a_row or how == "repeated" else faults.MISSING
    return Fault(gap, line.field, seen, standing)


def _is_allowed(how: str, terms: Terms, *, is_a_row: bool = False) -> bool:
    """Free text must be there, but a list of it may be of any length."""
    if terms.freedom == "worded":
        return how == "wrong" or is_a_row
    return terms.freedom in ("unasked", "free")


def _as_damage(mutation: Mutation) -> Mutation:
    """The same change, to something that the solution left as it was."""
    parts = frozenset(f"{part} (unrelated)" for part in mutation.parts)
    description, fault = f"unrelated {mutation.description}", mutation.fault
    if fault:
        fault = Fault(faults.DAMAGE, f"unrelated {fault.field}", fault.witness, "review")
    return replace(mutation, kind="damage", description=description, parts=parts, fault=fault)


def _mutate_values(document: Document) -> Iterator[Mutation]:
    file, value = document.file, document.value
    old = formats.parse(file.kind, file.before) if file.before and file.kind != "binary" else None
    shape = _as_records(value, document.header) if document.is_table else value
    changed, unchanged = _changed_and_unchanged(document.places, old)
    for is_unrelated, some in ((False, changed), (True, unchanged)):
        covers = parts.of_values(shape, [address for address, _, _ in some])
        for place in _spread_over(some, {address for address, _ in covers}):
            address, value, parent = place
            for how in _ways(value, parent, is_cell=document.is_table and len(address) == 2):
                terms, is_a_row = document.terms(address), isinstance(parent, list)
                if is_unrelated or not _is_allowed(
                    how, terms, is_a_row=is_a_row and not document.is_table
                ):
                    own = (f"{document.sheet}{part}" for part in covers.get((address, how), ()))
                    mutation = replace(_mutation(document, place, how), parts=frozenset(own))
                    yield _as_damage(mutation) if is_unrelated else mutation


def _mutation(document: Document, place: Place, how: str) -> Mutation:
    address, value, parent = place
    noun = "row" if isinstance(parent, list) and how != "wrong" else "field"
    if how == "wrong":
        cell = Cell.at(document, address, value)
        new = wrong_by(cell.terms, value)
        make, fault = partial(cell.put, new), of_a_wrong_value(cell, new)
    else:
        make = partial(document.edited, address, _EDITS[how])
        fault = _fault_of_part(document, place, how)
    description, key = f"{document.name(address)} is {how}", f"{document.sheet}{how}{address}"
    return Mutation(f"{how} {noun}", document.file.path, description, make, key, fault=fault)


def _fault_of_part(document: Document, place: Place, how: str) -> Fault:
    address, value, parent = place
    terms, field = document.terms(address), document.field(address)
    seen = witness(document.name(address), document.file.path, shown(value), f"it is {how}")
    if not (isinstance(parent, list) or field.endswith("[]")):
        return Fault(
            faults.MISSING, field, seen, "review" if terms.freedom == "unclear" else "fail"
        )
    is_in_doubt = how == "repeated" and not document.asks.forbids_repeats
    fault = Fault(faults.ROWS, field, seen, "review" if is_in_doubt else standing_of(terms))
    if terms.freedom == "bounded" and how == "missing" and isinstance(parent, list):
        # Where some rows may be wrong, so may one be missing, unless nearly all may.
        few = partial(document.with_value, address[:-1], parent[: 2 if document.header else 1])
        return replace(fault, control=Control(few, fault, None))
    return fault


def _spread_over(places: list[Place], needed: set[Address]) -> Sequence[Place]:
    return spread(places, lambda place: place[0] in needed)


def _as_records(rows: list[list[Any]], header: list[str] | None) -> parts.Rows:
    """With the same addresses, but each column is a field, and the header is no row."""
    start = 1 if header else 0
    return parts.Rows({n: dict(enumerate(row)) for n, row in enumerate(rows) if n >= start})


def _ways(value: Any, parent: Any, *, is_cell: bool) -> list[str]:
    ways = [] if isinstance(value, dict | list) else ["wrong"]
    if isinstance(parent, dict):
        ways.append("missing")
    elif isinstance(parent, list) and not is_cell:
        ways += ["missing", "repeated"]
    return ways


def _changed_and_unchanged(places: list[Place], old: Any) -> tuple[list[Place], list[Place]]:
    if old is None:
        return places, []
    known = set(_identities(list(places_in(old))))
    pairs = list(zip(places, _identities(places), strict=True))
    return [p for p, key in pairs if key not in known], [p for p, key in pairs if key in known]


def _identities(places: list[Place]) -> Iterator[object]:
    """Places by their keys and what they hold, so that each is recognised after rows have moved."""
    contents = {id(value): repr(value) for _, value, _ in places}
    for address, value, parent in places:
        keys = tuple(key for key in address if not isinstance(key, int))
        in_a_row = any(isinstance(key, int) for key in address[:-1])
        yield keys, contents[id(value)], contents.get(id(parent)) if in_a_row else None
