"""A delivered file as values with addresses, and the means to write it with some changed."""

import copy
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

from seatrial.gate.checks.mutants.data.asks import Asks, Level, Terms, asks_of
from seatrial.gate.checks.mutants.data.numbers import plain_value
from seatrial.gate.checks.mutants.parts import Address
from seatrial.gate.deliverables import formats, layouts, media
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.results import Witness
from seatrial.gate.witnesses.questions import cut

Edit = Callable[[Any, Any], object]
"""Given a list or a dictionary and a key in it, changes it in place."""
Place = tuple[Address, Any, Any]
"""An address, the value there, and what holds it."""

_NUMBER = re.compile(r"\s*[-+]?\d+([.,]\d+)?\s*")
_MAX_KEYS_READ = 60


@dataclass(eq=False)
class Document:
    file: Deliverable
    value: Any
    write: Callable[[Any], bytes]
    asks: Asks
    is_table: bool = False
    sheet: str = ""

    def __post_init__(self) -> None:
        self._terms: dict[str, Terms] = {}

    @cached_property
    def header(self) -> list[str] | None:
        if not self.is_table or len(self.value) < 2:
            return None
        names = ["" if name is None else str(name) for name in self.value[0]]
        return None if any(map(_NUMBER.fullmatch, names)) else names

    @cached_property
    def places(self) -> list[Place]:
        return [p for p in places_in(self.value) if not (self.header and p[0][:1] == (0,))]

    def name(self, address: Address) -> str:
        if not self.is_table:
            path = "".join(f"[{key}]" if isinstance(key, int) else f".{key}" for key in address)
            return path.lstrip(".") or "the value"
        row = [f"row {key if self.header else key + 1}" for key in address[:1]]
        sheet = [f"the sheet {self.sheet}"] if self.sheet else []
        return " of ".join([*map(self._column, address[1:]), *row, *sheet]) or "the table"

    def field(self, address: Address) -> str:
        """The same for each row, and for each key of a mapping whose keys are data."""
        if self.is_table:
            column = self._column(address[1]) if address[1:] else "the rows"
            return f"{column} of the sheet {self.sheet}" if self.sheet else column
        steps, value, is_a_record = [], self.value, False
        for key in address:
            is_data = isinstance(value, list) or (not is_a_record and self._holds_data(value))
            steps.append("[]" if is_data else f".{key}")
            value, is_a_record = value[key], is_data
        return "".join(steps).lstrip(".") or "the value"

    def terms(self, address: Address) -> Terms:
        """The first value that is asked about speaks for its field."""
        if (field := self.field(address)) not in self._terms:
            levels, value = self._levels(address)
            sample = plain_value(value) if self.file.kind == "csv" else value
            terms = self.asks.terms(levels, sample, is_new=self.file.before is None)
            is_described = not isinstance(value, dict | list) or self._has_a_known_field
            is_known = (
                self.asks.wants(self.file.path) and is_described
            ) or terms.freedom != "fixed"
            self._terms[field] = terms if is_known else Terms("unclear", terms.tolerance)
        return self._terms[field]

    def edited(self, address: Address, edit: Edit) -> bytes:
        holder = parent = [self.value]
        *above, key = (0, *address)
        for step in above:
            parent[step] = copy.copy(parent[step])
            parent = parent[step]
        edit(parent, key)
        return self.write(holder[0])

    def with_value(self, address: Address, value: Any) -> bytes:
        return self.edited(address, lambda parent, key: parent.__setitem__(key, value))

    def with_values(self, values: Mapping[Address, Any]) -> bytes:
        holder = [copy.deepcopy(self.value)]
        for address, value in values.items():
            parent, (*above, key) = holder, (0, *address)
            for step in above:
                parent = parent[step]
            parent[key] = value
        return self.write(holder[0])

    def with_field(self, field: str, change: Callable[[Any], Any]) -> bytes:
        return self.with_values({a: change(value) for a, value, _ in self.fields[field]})

    @cached_property
    def fields(self) -> dict[str, list[Place]]:
        """The plain values of each field."""
        found: dict[str, list[Place]] = {}
        for place in self.places:
            if not isinstance(place[1], dict | list):
                found.setdefault(self.field(place[0]), []).append(place)
        return found

    @cached_property
    def _has_a_known_field(self) -> bool:
        freedoms = {self.terms(own[0][0]).freedom for own in self.fields.values()}
        return bool(freedoms - {"unclear", "unasked"})

    def _column(self, number: int) -> str:
        names = self.header or []
        return (names[number] if number < len(names) else "") or f"column {number + 1}"

    def _levels(self, address: Address) -> tuple[list[Level], Any]:
        levels: list[Level] = []
        value = self.value
        for key in address:
            if isinstance(value, dict):
                levels.append((str(key), _keys_of(value)))
            value = value[key]
        if self.header and len(address) == 2:
            levels.append((self._column(address[1]), self.header))
        return levels, value

    def _holds_data(self, mapping: dict[Any, Any]) -> bool:
        if id(mapping) not in self._mappings:
            keys = _keys_of(mapping)
            kinds = {float if type(value) is int else type(value) for value in mapping.values()}
            is_data = sum(map(self.asks.is_data, keys)) > max(1, len(keys) / 2)
            self._mappings[id(mapping)] = is_data and len(kinds - {type(None)}) == 1
        return self._mappings[id(mapping)]

    @cached_property
    def _mappings(self) -> dict[int, bool]:
        return {}


@lru_cache(maxsize=2)
def documents_of(facts: TaskFacts) -> Sequence[Document]:
    return [one for file in facts.written for one in _documents(file, asks_of(facts))]


def _documents(file: Deliverable, asks: Asks) -> Iterator[Document]:
    kind, data = file.kind, file.after or b""
    if kind in ("json", "jsonl", "yaml", "csv"):
        value, write = formats.parse(kind, data), layouts.writer_like(kind, data)
        yield Document(file, value, write, asks, is_table=kind == "csv")
    elif kind == "binary" and not file.excerpt:
        for table in media.tables_in(data):
            yield Document(file, table.rows, table.write, asks, is_table=True, sheet=table.name)


def places_in(value: Any, address: Address = (), parent: Any = None) -> Iterator[Place]:
    yield address, value, parent
    if isinstance(value, dict | list) and len(address) < 20:
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places_in(value[key], (*address, key), value)


def shown(value: Any) -> str:
    try:
        return cut(json.dumps(value, ensure_ascii=True, default=str))
    except (TypeError, ValueError, RecursionError):  # YAML's keys may be of any type.
        return "a mapping"


def witness(name: str, path: str, expected: str, got: str) -> Witness:
    return Witness(f"{name} in {path}", expected, got)


def _keys_of(mapping: dict[Any, Any]) -> list[str]:
    return [str(key) for key, _ in zip(mapping, range(_MAX_KEYS_READ), strict=False)]
