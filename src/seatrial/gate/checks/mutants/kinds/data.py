"""Mutations of delivered data: one field, row or line that is wrong, missing or repeated."""

import copy
import operator
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from seatrial.gate.checks.mutants import parts
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator, spread
from seatrial.gate.checks.mutants.parts import Address
from seatrial.gate.checks.mutants.values import wrong, wrong_text
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts

Edit = Callable[[Any, Any], object]
"""Given a list or a dictionary and a key in it, changes it in place."""
Place = tuple[Address, Any, Any]
"""An address, the value there, and what holds it."""

_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")

_EDITS: dict[str, Edit] = {
    "wrong": lambda parent, key: parent.__setitem__(key, wrong(parent[key])),
    "missing": operator.delitem,
    "repeated": lambda parent, key: parent.insert(key, parent[key]),
}


@mutator("data")
def mutate_data(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.written:
        if deliverable.is_prose:
            yield from _mutate_prose(deliverable)
        elif deliverable.kind == "text":
            yield from _mutate_lines(deliverable)
        elif deliverable.kind in ("json", "jsonl", "yaml", "csv"):
            yield from _mutate_values(deliverable)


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


def _mutate_lines(deliverable: Deliverable) -> Iterator[Mutation]:
    lines = Lines(deliverable)
    others = [index for index in range(len(lines.new)) if index not in lines.written]
    for is_unrelated, indexes in ((False, sorted(lines.written)), (True, others)):
        telling = {
            index: lines.new[index] for index in indexes if _says_something(lines.new[index])
        }
        covers = parts.of_lines(telling)
        needed = {index for index, _ in covers}
        for index in filter(telling.__contains__, spread(indexes, needed.__contains__)):
            for how, replacement in _line_edits(deliverable, lines.new[index]).items():
                mutation = Mutation(
                    f"{how} line",
                    deliverable.path,
                    f"line {index + 1} is {how}",
                    partial(lines.replaced, index, index + 1, replacement),
                    f"{how}{lines.key(index)}",
                    parts=frozenset(covers.get((index, how), ())),
                )
                yield _as_damage(mutation) if is_unrelated else mutation


def _says_something(line: bytes) -> bool:
    return any(map(str.isalnum, line.decode())) and line.lstrip()[:1] != b"#"


def _line_edits(deliverable: Deliverable, line: bytes) -> dict[str, list[bytes]]:
    body = line.rstrip(b"\r\n")
    ending = line[len(body) :]
    edits = {"wrong": [wrong_text(body.decode()).encode() + ending], "missing": []}
    # Saying a setting twice, or a sentence, does not make a file wrong.
    if deliverable.before is None and len(body.split()) <= 8:
        edits["repeated"] = [body + (ending or b"\n"), line]
    return edits


def _as_damage(mutation: Mutation) -> Mutation:
    """The same change, to something that the solution left as it was."""
    parts = frozenset(f"{part} (unrelated)" for part in mutation.parts)
    description = f"unrelated {mutation.description}"
    return replace(mutation, kind="damage", description=description, parts=parts)


def _mutate_values(deliverable: Deliverable) -> Iterator[Mutation]:
    kind, after = deliverable.kind, deliverable.after or b""
    document, write = formats.parse(kind, after), layouts.writer_like(kind, after)
    header = _header(document) if kind == "csv" else None
    places = [place for place in _places(document) if not (header and place[0][:1] == (0,))]
    old = formats.parse(kind, deliverable.before) if deliverable.before else None
    shape = _as_records(document, header) if kind == "csv" else document
    changed, unchanged = _changed_and_unchanged(places, old)
    for is_unrelated, some in ((False, changed), (True, unchanged)):
        covers = parts.of_values(shape, [address for address, _, _ in some])
        for address, value, parent in _spread_over(some, {address for address, _ in covers}):
            name = _cell_name(address, header) if kind == "csv" else _name(address)
            for how in _ways(value, parent, is_cell=kind == "csv" and len(address) == 2):
                noun = "row" if isinstance(parent, list) and how != "wrong" else "field"
                mutation = Mutation(
                    f"{how} {noun}",
                    deliverable.path,
                    f"{name} is {how}",
                    partial(_edited, document, address, _EDITS[how], write),
                    f"{how}{address}",
                    parts=frozenset(covers.get((address, how), ())),
                )
                yield _as_damage(mutation) if is_unrelated else mutation


def _spread_over(places: list[Place], needed: set[Address]) -> Sequence[Place]:
    return spread(places, lambda place: place[0] in needed)


def _as_records(rows: list[list[str]], header: list[str] | None) -> parts.Rows:
    """With the same addresses, but each column is a field, and the header is no row."""
    start = 1 if header else 0
    return parts.Rows({n: dict(enumerate(row)) for n, row in enumerate(rows) if n >= start})


def _edited(document: Any, address: Address, edit: Edit, write: Callable[[Any], bytes]) -> bytes:
    holder = parent = [document]
    *above, key = (0, *address)
    for step in above:
        parent[step] = copy.copy(parent[step])
        parent = parent[step]
    edit(parent, key)
    return write(holder[0])


def _header(rows: list[list[str]]) -> list[str] | None:
    return rows[0] if len(rows) > 1 and not any(map(_NUMBER.fullmatch, rows[0])) else None


def _ways(value: Any, parent: Any, *, is_cell: bool) -> list[str]:
    ways = [] if isinstance(value, dict | list) else ["wrong"]
    if isinstance(parent, dict):
        ways.append("missing")
    elif isinstance(parent, list) and not is_cell:
        ways += ["missing", "repeated"]
    return ways


def _places(value: Any, address: Address = (), parent: Any = None) -> Iterator[Place]:
    yield address, value, parent
    if isinstance(value, dict | list) and len(address) < 20:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*address, key), value)


def _changed_and_unchanged(places: list[Place], old: Any) -> tuple[list[Place], list[Place]]:
    if old is None:
        return places, []
    known = set(_identities(list(_places(old))))
    pairs = list(zip(places, _identities(places), strict=True))
    return [p for p, key in pairs if key not in known], [p for p, key in pairs if key in known]


def _identities(places: list[Place]) -> Iterator[object]:
    """Places by their keys and what they hold, so that each is recognised after rows have moved."""
    contents = {id(value): repr(value) for _, value, _ in places}
    for address, value, parent in places:
        keys = tuple(key for key in address if not isinstance(key, int))
        in_a_row = any(isinstance(key, int) for key in address[:-1])
        yield keys, contents[id(value)], contents.get(id(parent)) if in_a_row else None


def _name(address: Address) -> str:
    path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in address)
    return path.lstrip(".") or "the value"


def _cell_name(address: Address, header: list[str] | None) -> str:
    names = dict(enumerate(header or ()))
    row = [f"row {key if header else key + 1}" for key in address[:1]]
    return " of ".join([*(names.get(key) or f"column {key + 1}" for key in address[1:]), *row])
