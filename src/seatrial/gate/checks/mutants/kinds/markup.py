"""Mutations of delivered XML: one value wrong, or one element missing or repeated."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Asks, Terms, asks_of
from seatrial.gate.checks.mutants.data.documents import witness
from seatrial.gate.checks.mutants.data.numbers import grossly_wrong, plain_value, wrong_by
from seatrial.gate.checks.mutants.data.slips import Cell, of_a_wrong_value, standing_of
from seatrial.gate.checks.mutants.faults import Fault
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.checks.mutants.parts import MAX_NAMES
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media.markup import Span, spans_of
from seatrial.results import bucket


@mutator("xml")
def mutate_markup(facts: TaskFacts) -> Iterator[Mutation]:
    for file in facts.written:
        fields = bucket(spans_of(file), lambda span: (span.names, span.is_a_value))
        names = bucket((names for names, _ in fields), lambda names: names[:-1])
        for (path, is_a_value), spans in list(fields.items())[:MAX_NAMES]:
            beside = {one[-1].lstrip("@") for one in names[path[:-1]]}
            sample = plain_value(_text(file, spans[0])) if is_a_value else None
            terms = _terms(asks_of(facts), file, path[-1].lstrip("@"), beside, sample)
            if terms.freedom in ("unasked", "free"):
                continue
            if is_a_value and terms.freedom != "worded":
                yield from _of_values(file, spans, terms)
            elif not is_a_value and len(path) > 1:
                is_a_row = len(spans) > len(fields[path[:-1], False])
                yield from _of_elements(file, spans, terms, is_a_row=is_a_row)


def _terms(asks: Asks, file: Deliverable, name: str, beside: set[str], sample: object) -> Terms:
    terms = asks.terms([(name, sorted(beside))], sample, is_new=True)
    is_known = asks.wants(file.path) and (asks.names(name) or terms.freedom != "fixed")
    return terms if is_known else Terms("unclear", terms.tolerance)


def _ends(spans: Sequence[Span]) -> dict[str, Span]:
    name = "/".join(spans[0].names)
    if len(spans) == 1:
        return {name: spans[0]}
    return {f"the first {name}": spans[0], f"the last {name}": spans[-1]}


def _of_values(file: Deliverable, spans: Sequence[Span], terms: Terms) -> Iterator[Mutation]:
    field = "/".join(spans[0].names)
    for name, span in _ends(spans).items():
        value, put = _text(file, span), partial(_with, file, span)
        cell = Cell(file.path, name, field, value, terms, put, partial(_spoiled, file, spans))
        new = f"{value}x" if "&" in value else wrong_by(terms, value)
        fault, make = of_a_wrong_value(cell, new), partial(put, new)
        yield _mutation("wrong field", file, f"{name} is wrong", make, fault)


def _of_elements(
    file: Deliverable, spans: Sequence[Span], terms: Terms, *, is_a_row: bool
) -> Iterator[Mutation]:
    field, (name, span) = "/".join(spans[0].names), _ends(spans).popitem()
    ways = {"missing": "", "repeated": _text(file, span) * 2} if is_a_row else {"missing": ""}
    for how, text in ways.items():
        seen = witness(name, file.path, "it is there once", f"it is {how}")
        fault = Fault(faults.ROWS if is_a_row else faults.MISSING, field, seen, standing_of(terms))
        kind, make = f"{how} {'row' if is_a_row else 'field'}", partial(_with, file, span, text)
        yield _mutation(kind, file, f"{name} is {how}", make, fault)


def _mutation(kind: str, file: Deliverable, what: str, make: Any, fault: Fault) -> Mutation:
    return Mutation(kind, file.path, what, make, what, parts=frozenset([what]), fault=fault)


def _text(file: Deliverable, span: Span) -> str:
    return (file.after or b"")[span.start : span.end].decode(errors="replace")


def _with(file: Deliverable, span: Span, text: object) -> bytes:
    data = file.after or b""
    return data[: span.start] + str(text).encode() + data[span.end :]


def _spoiled(file: Deliverable, spans: Sequence[Span]) -> bytes:
    data, pieces, done = file.after or b"", [], 0
    for span in spans:
        pieces += [data[done : span.start], str(grossly_wrong(_text(file, span))).encode()]
        done = span.end
    return b"".join([*pieces, data[done:]])
