"""Values that a loose comparison lets pass: a longer one, another sign or type, or a near one."""

import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import asks_of
from seatrial.gate.checks.mutants.data.documents import Document, documents_of, shown, witness
from seatrial.gate.checks.mutants.data.lines import Text
from seatrial.gate.checks.mutants.data.numbers import (
    grossly_wrong,
    is_allowed,
    number_in,
    shifted,
)
from seatrial.gate.checks.mutants.data.slips import Cell, standing_of
from seatrial.gate.checks.mutants.faults import Control, Fault, Standing
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator
from seatrial.gate.checks.mutants.values import wrong
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts

Change = tuple[str, Any, Fault]
"""Its kind, the new value, and what it shows."""

_MAX_FIELDS = 12
_PAST, _SLIGHTLY = 1.25, 0.004
_DEFINITE = ("fixed", "inexact")
_ASKED = (*_DEFINITE, "bounded", "worded")
_NUMERIC = re.compile(r"(?i)\b(int|integer|whole number|number|numeric|float)s?\b")
_STRICTLY = re.compile(
    r"(?i)not (as )?(an? )?(string|text|bool)|JSON (number|int)|must be (an? )?(int|number)"
)
SEARCHES = (
    r"(?m)^(?!.*\bfor\b).*\b(assert|if|return)\b[^,#\n]* in "
    r"|any\(|all\(|grep|=~|\*\"|(search|match|find|findall|swith|includes|In)\("
)
_MEASURES = r"abs\(|approx|close\(|Almost|round\(|\*\* ?2|\\d|\[0-9\]|\bbc\b|awk|\bint\("
_SIGNS = {
    **dict.fromkeys(("longer value", "negated"), SEARCHES),
    **dict.fromkeys(("wrong sign", "nan", "past the tolerance", "zeros"), _MEASURES),
}
"""What tests have that might let a kind pass. With that, each field is tried, and not a sample."""


@dataclass(frozen=True)
class _Field:
    cells: Sequence[Cell]
    """A few of them."""
    is_typed: bool
    """Whether the format tells a number from a text, and can hold a list."""


@mutator("answers")
def mutate_answers(facts: TaskFacts) -> Iterator[Mutation]:
    likely = {kind: bool(re.search(sign, facts.tests_text)) for kind, sign in _SIGNS.items()}
    for mutation in _mutations(facts):
        yield mutation if likely.get(mutation.kind, True) else replace(mutation, parts=frozenset())


def _mutations(facts: TaskFacts) -> Iterator[Mutation]:
    for document in documents_of(facts):
        if not document.file.excerpt:
            yield from _in_fields(_fields_of(document))
            yield from _zeros(document)
    for file in facts.written:
        if file.kind == "text" and not (file.is_prose or file.excerpt):
            yield from _in_fields(_fields_of_text(file, Text(file, asks_of(facts))))


def _fields_of(document: Document) -> Iterator[_Field]:
    for places in document.fields.values():
        if document.terms(places[0][0]).freedom in _ASKED:
            cells = [Cell.at(document, address, value) for address, value, _ in places[:50]]
            yield _Field(cells, is_typed=not document.is_table)


def _fields_of_text(file: Deliverable, text: Text) -> Iterator[_Field]:
    lines, seen = Lines(file), set()
    for index, raw in enumerate(lines.new[:200] if text.is_an_answer else ()):
        line = text.line(raw.decode())
        if line.value.strip() and line.field not in seen and line.terms.freedom in _ASKED:
            seen.add(line.field)
            put = partial(_with_line, lines, index, line.with_value)
            name = f"line {index + 1}" if line.field == "the lines" else line.field
            spoil = partial(put, grossly_wrong(line.value))
            cell = Cell(file.path, name, line.field, line.value, line.terms, put, spoil)
            yield _Field([cell], is_typed=False)


def _with_line(lines: Lines, index: int, fill: Callable[[Any], bytes], value: Any) -> bytes:
    return lines.replaced(index, index + 1, [fill(value)])


def _in_fields(fields: Iterator[_Field]) -> Iterator[Mutation]:
    for field in islice(fields, _MAX_FIELDS):
        # The largest number is the furthest from any tolerance.
        cell = max(field.cells, key=lambda one: abs(number_in(one.value) or 0))
        is_a_number = number_in(cell.value) is not None
        changes = [(cell, one) for one in (_of_a_number if is_a_number else _of_a_text)(cell)]
        changes += _of_types(field) if field.is_typed else ()
        for where, (kind, new, fault) in changes:
            key = f"{where.name}={shown(new)}"
            description = f"{where.name} is {shown(new)}, not {shown(where.value)}"
            part = frozenset([f"{key} ({kind})"])
            make = partial(where.put, new)
            yield Mutation(kind, where.path, description, make, key, parts=part, fault=fault)


def _of_a_number(cell: Cell) -> Iterator[Change]:
    number, terms, text = number_in(cell.value), cell.terms, str(cell.value).strip()
    if number is None or terms.freedom not in _DEFINITE:
        return

    def like(digits: str) -> Any:
        return digits if isinstance(cell.value, str) else type(cell.value)(digits)

    longer = [f"1{text}"] if number >= 0 else []
    # In a typed format, a search is most often of the whole text, which either end would expose.
    if isinstance(number, int) and number and (isinstance(cell.value, str) or not longer):
        longer.append(f"{text}0")
    others = [("longer value", like(digits), faults.SUBSTRING) for digits in longer]
    others.append(("wrong sign", like(text[1:] if number < 0 else f"-{text}"), faults.SIGN))
    for kind, new, gap in others:
        if not is_allowed(cell.value, new, terms):
            fault = cell.fault(gap, new)
            yield kind, new, fault.unless_unchecked(cell.spoil)
    if isinstance(number, float):
        new = "NaN" if isinstance(cell.value, str) else math.nan
        yield "nan", new, cell.fault(faults.NOT_A_NUMBER, new).unless_unchecked(cell.spoil)
    yield from _past_the_tolerance(cell, number)


def _past_the_tolerance(cell: Cell, number: float) -> Iterator[Change]:
    """The solution may be off to one side, so only a pass on both sides shows a wider tolerance."""
    terms = cell.terms
    if terms.tolerance:
        step = max(_PAST * terms.tolerance.at(number), 3 * terms.rounding)
    elif terms.rounding and terms.freedom == "fixed" and isinstance(number, float):
        step = max(_SLIGHTLY * abs(number), 10 * terms.rounding)
    else:
        return
    for new in (shifted(cell.value, step), shifted(cell.value, -step)) if step else ():
        fault = replace(cell.fault(faults.TOLERANCE, new), needs_twin=True)
        yield "past the tolerance", new, fault.unless_unchecked(cell.spoil)


def _of_a_text(cell: Cell) -> Iterator[Change]:
    if not isinstance(cell.value, str) or not re.search(r"[^\W\d]{2}", cell.value):
        return
    if (
        cell.terms.freedom == "worded"
    ):  # It may go unread. Tests that do read it must not be fooled.
        new = f"It is not true that {cell.value[0].lower()}{cell.value[1:]}"
        fault = cell.fault(faults.NEGATION, new, "review")
        yield "negated", new, replace(fault, control=Control(cell.spoil, None, fault))
    elif cell.terms.freedom in _DEFINITE:
        new = f"not {cell.value}"
        yield "negated", new, cell.fault(faults.NEGATION, new).unless_unchecked(cell.spoil)


def _of_types(field: _Field) -> Iterator[tuple[Cell, Change]]:
    """A list is also what most often crashes a verifier."""
    cell = field.cells[0]
    value, clause = cell.value, cell.terms.clause
    others: list[tuple[Cell, Any, Standing]] = []
    if value is not None:
        both = [value] if isinstance(value, bool) else [value, wrong(value)]
        others.append(
            (cell, both, standing_of(cell.terms) if cell.terms.freedom in _DEFINITE else "warning")
        )
    if value is True and cell.terms.freedom in _DEFINITE:
        others.append((cell, "false", "fail"))
    if type(value) in (int, float) and _NUMERIC.search(clause):
        # Tests that forgive these two are wrong only where that is insisted on, or is all there is.
        insists = bool(_STRICTLY.search(clause))
        others.append((cell, str(value), "fail" if insists else "warning"))
        flags = [one for one in field.cells if type(one.value) is int and one.value in (0, 1)]
        is_all = len(flags) == len(field.cells)
        others += [
            (c, bool(c.value), "fail" if insists or is_all else "warning") for c in flags[:1]
        ]
    for where, new, standing in others:
        yield where, ("wrong type", new, where.fault(faults.TYPE, new, standing))


def _zeros(document: Document) -> Iterator[Mutation]:
    """Even where the instruction's own tolerance allows them, zeros take no work."""
    for field, places in islice(document.fields.items(), _MAX_FIELDS):
        address, value, _ = max(places, key=lambda place: abs(number_in(place[1]) or 0))
        terms = document.terms(address)
        if not isinstance(number := number_in(value), float) or terms.freedom not in _DEFINITE:
            continue
        if abs(number) > 1e-9 and (len(places) > 1 or len(document.fields) == 1):
            path, every = document.file.path, "each value of " if len(places) > 1 else ""
            seen = witness(document.name(address), path, shown(value), "0")
            fault = Fault(faults.ZEROS, field, seen, "fail", tolerance=terms.tolerance)
            fault = fault.unless_unchecked(partial(document.with_field, field, grossly_wrong))
            make, parts = (
                partial(document.with_field, field, _zero),
                frozenset([f"{field} as zeros"]),
            )
            yield Mutation(
                "zeros", path, f"{every}{field} is 0", make, field, parts=parts, fault=fault
            )


def _zero(value: Any) -> Any:
    return value if number_in(value) is None else "0.0" if isinstance(value, str) else 0.0
