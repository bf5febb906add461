"""Mutations of delivered data: one field, row or line that is wrong, missing or repeated."""

import copy
import json
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any

from seatrial.gate import formats
from seatrial.gate.mutants.mutation import Lines, Mutation
from seatrial.gate.mutants.values import wrong, wrong_text
from seatrial.gate.subject import Deliverable, Subject

Address = tuple[Any, ...]
Edit = Callable[[Any, Any], object]
"""Given a list or a dictionary and a key in it, changes it in place."""

_MAX_PLACES = 3_000

_EDITS: dict[str, Edit] = {
    "wrong": lambda parent, key: parent.__setitem__(key, wrong(parent[key])),
    "missing": lambda parent, key: parent.pop(key),
    "repeated": lambda parent, key: parent.insert(key, parent[key]),
}


def mutate_data(subject: Subject) -> Iterator[Mutation]:
    for deliverable in subject.written:
        if deliverable.kind == "text":
            yield from islice(_mutate_lines(deliverable), _MAX_PLACES)
        elif deliverable.kind in ("json", "jsonl", "yaml", "csv"):
            yield from islice(_mutate_values(deliverable), _MAX_PLACES)


def _mutate_lines(deliverable: Deliverable) -> Iterator[Mutation]:
    lines = Lines(deliverable)
    for index, line in enumerate(lines.new):
        body = line.rstrip(b"\r\n")
        if not any(character.isalnum() for character in body.decode()) or body.lstrip()[:1] == b"#":
            continue
        changed = wrong_text(body.decode()).encode() + line[len(body) :]
        edits = {"wrong": [changed], "missing": [], "repeated": [body + b"\n", line]}
        for how, replacement in edits.items():
            # Saying a setting twice, or a sentence, does not make a file wrong.
            if how == "repeated" and (deliverable.before is not None or len(body.split()) > 8):
                continue
            is_bystander = index not in lines.written
            yield Mutation(
                "damage" if is_bystander else f"{how} line",
                deliverable.path,
                f"{'unrelated ' * is_bystander}line {index + 1} is {how}",
                partial(lines.replaced, index, index + 1, replacement),
                f"{how}{lines.key(index)}",
            )


def _mutate_values(deliverable: Deliverable) -> Iterator[Mutation]:
    kind, after = deliverable.kind, deliverable.after or b""
    document, write = formats.parse(kind, after), formats.writer_like(kind, after)
    old = formats.parse(kind, deliverable.before) if deliverable.before else None
    unchanged = set(_identities(old)) if old is not None else set()

    def make(address: Address, edit: Edit) -> bytes:
        holder = parent = [copy.deepcopy(document)]
        *above, key = (0, *address)
        for step in above:
            parent = parent[step]
        edit(parent, key)
        return write(holder[0])

    for address, value, parent in _places(document):
        if kind == "csv" and address[:1] == (0,):
            continue
        for how in _ways(value, parent, is_cell=kind == "csv" and len(address) == 2):
            noun = "row" if isinstance(parent, list) and how != "wrong" else "field"
            is_bystander = _identity(address, value, parent) in unchanged
            name = _name(address, document[0] if kind == "csv" else None)
            yield Mutation(
                "damage" if is_bystander else f"{how} {noun}",
                deliverable.path,
                f"{'unrelated ' * is_bystander}{name} is {how}",
                partial(make, address, _EDITS[how]),
                f"{how}{address}",
            )


def _ways(value: Any, parent: Any, *, is_cell: bool) -> list[str]:
    ways = [] if isinstance(value, dict | list) else ["wrong"]
    if isinstance(parent, dict):
        ways.append("missing")
    elif isinstance(parent, list) and not is_cell:
        ways += ["missing", "repeated"]
    return ways


def _places(
    value: Any, address: Address = (), parent: Any = None
) -> Iterator[tuple[Address, Any, Any]]:
    yield address, value, parent
    if isinstance(value, dict | list) and len(address) < 20:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from _places(value[key], (*address, key), value)


def _identity(address: Address, value: Any, parent: Any) -> str:
    """A place by its keys and what it holds, so that it is recognised after rows have moved."""
    keys = [key for key in address if not isinstance(key, int)]
    in_a_row = any(isinstance(key, int) for key in address[:-1])
    return json.dumps([keys, value, parent if in_a_row else None], default=str, skipkeys=True)


def _identities(document: Any) -> Iterator[str]:
    return (_identity(*place) for place in islice(_places(document), 1, 10 * _MAX_PLACES))


def _name(address: Address, header: list[str] | None) -> str:
    if header is None:
        path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in address)
        return path.lstrip(".") or "the value"
    column = [header[key] if key < len(header) else f"column {key + 1}" for key in address[1:]]
    return " of ".join([*column, f"row {address[0]}"])
