"""The comparisons of delivered data that the surviving near misses show to be missing."""

import re
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import asks_of
from seatrial.gate.checks.mutants.data.tolerances import rounding_in, tolerance_in
from seatrial.gate.checks.mutants.sample import Mutant
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.databases import open_copy, read_table, table_names
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.media.markup import spans_of
from seatrial.gate.results import Witness
from seatrial.gate.witnesses.alike import is_alike, meaning_of, value_of
from seatrial.gate.witnesses.likeness import LEAST_TOLERANCE, Likeness
from seatrial.gate.witnesses.uses import literal

_MAX_TEXT = 20_000
_ROUNDING = 5e-3
_NOISE = 1e-9
_MAX_WORDS = 4
_ORDER = re.compile(r"(?i)\bsort|\border(ed)?\b(?<!any order)|ascending|descending|\brank")
_RELATIVE = re.compile(
    r"\brel(_tol)?\s*=|rtol|approx\([^=\n]*,\s*[\d.]|\babs\(.*\)\s*/|\babs\(.*<.*\*"
)
_MISSING = object()
_NOT_A_LITERAL = re.compile(r"\b(nan|inf|datetime)\b")


@dataclass(frozen=True)
class Comparison:
    path: str
    reader: str
    """json, jsonl, yaml, csv, sqlite, text, or line for how often one line is there."""
    keys: tuple[Any, ...] = ()
    columns: tuple[Any, ...] = ()
    """If the keys lead to a list of records, the fields to take from each."""
    expected: Any = None
    likeness: Likeness = field(default_factory=Likeness)
    kills: tuple[str, ...] = ()
    is_tolerant: bool = False
    """Whether the instruction states a tolerance for it."""

    @property
    def text(self) -> str:
        where = "".join(f"[{key!r}]" for key in self.keys)
        if self.reader == "line":
            return f"how often {self.path} has the line {self.keys[0]!r}"
        fields = f"{', '.join(map(str, self.columns))} in each of " if self.columns else ""
        return f"{fields}{self.path}{where}"

    def found_in(self, data: bytes | None) -> Any:
        value = _read(self.reader, data)
        try:
            if self.reader == "line":
                return value.count(self.keys[0])
            for key in self.keys:
                value = value[key]
            return [[row[c] for c in self.columns] for row in value] if self.columns else value
        except (LookupError, TypeError, AttributeError):
            return _MISSING

    def witness(self, data: bytes) -> Witness:
        got = self.found_in(data)
        return Witness(
            self.text, literal(self.expected), "none" if got is _MISSING else literal(got)
        )

    def accepts(self, data: bytes | None) -> bool:
        got, expected = self.found_in(data), self.expected
        if self.reader == "text":
            got, expected = meaning_of(got), meaning_of(expected)
        likeness = self.likeness
        return is_alike(got, expected, likeness.stated or likeness.tolerance, likeness.ordered)


def comparisons_for(
    facts: TaskFacts, mutants: Sequence[Mutant], rights: Sequence[Mapping[str, bytes]]
) -> list[Comparison]:
    """``rights`` are other runs of the solution, and other right answers. All must pass each."""
    loose = Likeness.of("data", facts.tests_text, facts.instruction)
    is_ordered = loose.ordered and bool(_ORDER.search(facts.instruction))
    likeness = Likeness(loose.tolerance, ordered=is_ordered)
    merged: dict[object, Comparison] = {}
    for mutant in mutants:
        for place in _telling(facts, mutant):
            one = _as_asked(replace(_filled(place, mutant), likeness=likeness), mutant, facts)
            holds = all(one.accepts(files[one.path]) for files in rights if one.path in files)
            if holds and not one.accepts(mutant.data) and _is_fixed(one, facts):
                key = (one.path, one.keys, bool(one.columns), one.likeness)
                old = merged.get(key, one)
                columns = tuple(dict.fromkeys((*old.columns, *one.columns)))
                both = replace(one, columns=columns, kills=(*old.kills, mutant.mutation.id))
                merged[key] = _filled(both, mutant)
                break
    return _fewest(list(merged.values()), {one.mutation.id: one.data for one in mutants})


def _fewest(found: list[Comparison], wrong: Mapping[str, bytes | None]) -> list[Comparison]:
    """Less any whose work a wider comparison of the same rows does."""
    kept: list[Comparison] = []
    for one in sorted(found, key=lambda one: -len(one.columns)):
        for place, wide in enumerate(kept):
            is_wider = (wide.path, wide.keys) == (one.path, one.keys)
            if is_wider and not any(wide.accepts(wrong[name]) for name in one.kills):
                kept[place] = replace(wide, kills=(*wide.kills, *one.kills))
                break
        else:
            kept.append(one)
    return kept


def _as_asked(one: Comparison, mutant: Mutant, facts: TaskFacts) -> Comparison:
    """The instruction outranks the tests, whose looseness may be the very fault."""
    fault, likeness = mutant.mutation.fault, one.likeness
    stated = fault.tolerance if fault else None
    if decimals := re.findall(r"\d\.(\d+)", literal(one.expected)):
        stated = stated or tolerance_in(facts.instruction)
        likeness = replace(likeness, stated=_leeway(likeness, max(map(len, decimals)), facts))
    if stated:  # The solution may be off by as much as another answer, the other way.
        least = 2 * stated.absolute + rounding_in(facts.instruction) + _NOISE
        likeness = replace(likeness, stated=(2 * stated.relative, least))
    if fault and fault.gap == faults.ORDER:
        likeness = replace(likeness, ordered=True)
    return replace(one, likeness=likeness, is_tolerant=bool(stated))


def _leeway(usual: Likeness, places: int, facts: TaskFacts) -> tuple[float, float]:
    """Relative and absolute. A share of a large sum is much, so it needs grounds."""
    relative = usual.tolerance if _RELATIVE.search(facts.tests_text) else LEAST_TOLERANCE
    if asks_of(facts).freedom != "fixed":
        relative = max(usual.tolerance, _ROUNDING)
    return relative, max(usual.tolerance, _ROUNDING, 0.5 * 10.0**-places)


def _filled(comparison: Comparison, mutant: Mutant) -> Comparison:
    return replace(comparison, expected=comparison.found_in(mutant.original))


def _telling(facts: TaskFacts, mutant: Mutant) -> Iterator[Comparison]:
    """Those that may tell it from the solution's work, the best first."""
    path = mutant.mutation.path
    file = next((one for one in facts.deliverables if one.path == path), None)
    kind = formats.kind_of(path, mutant.original)
    is_unread = mutant.original is None or mutant.mutation.command or path in facts.excerpts
    is_opaque = kind == "binary" or bool(file and spans_of(file))  # XML has many layouts.
    if is_unread or is_opaque or (file and (file.is_prose or file.is_program)):
        return
    if kind == "text" and file and file.before is not None:  # Another edit may be as right.
        old, new = (_read("line", data) or [] for data in (mutant.original, mutant.data))
        yield from (
            Comparison(path, "line", (one,)) for one in old if old.count(one) != new.count(one)
        )
    elif kind in ("json", "jsonl", "yaml", "csv", "sqlite"):
        old, new = _read(kind, mutant.original), _read(kind, mutant.data)
        yield from (Comparison(path, kind, *where) for where in _differences(old, new, ()))
    else:
        yield Comparison(path, "text")


def _differences(old: Any, new: Any, keys: tuple[Any, ...]) -> Iterator[tuple[Any, Any]]:
    if isinstance(old, dict) and len(old) <= 20:
        for key, value in old.items():
            other = new.get(key, _MISSING) if isinstance(new, dict) else _MISSING
            if value != other:
                yield from _differences(value, other, (*keys, key))
    elif isinstance(old, list) and old and all(isinstance(row, dict) for row in old):
        shared = [key for key in old[0] if all(key in row for row in old)]
        rows = [row if isinstance(row, dict) else {} for row in new] if type(new) is list else []
        for key in shared:
            if [row[key] for row in old] != [row.get(key, _MISSING) for row in rows]:
                # With the first field, a value is tied to its record.
                yield from (
                    (keys, tuple(dict.fromkeys(some))) for some in ((shared[0], key), [key])
                )
    else:
        yield keys, ()


def _is_fixed(comparison: Comparison, facts: TaskFacts) -> bool:
    """Whether an agent could know the names, and has no say in the wording."""
    text = literal(comparison.expected)
    if comparison.expected is _MISSING or len(text) > _MAX_TEXT or _NOT_A_LITERAL.search(text):
        return False
    given = [*(entry.data for entry in facts.inputs), *(one.before for one in facts.deliverables)]
    visible = "\n".join([facts.instruction, *(d.decode(errors="replace") for d in given if d)])
    names = [] if comparison.reader == "line" else [*comparison.keys, *comparison.columns]
    texts = (line for one in _texts(comparison.expected) for line in one.splitlines())
    sentences = (one for one in texts if len(re.findall(r"[A-Za-z]+ ", f"{one} ")) > _MAX_WORDS)
    return all(isinstance(n, str | int) and str(n) in visible for n in (*names, *sentences))


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts(item)


def _read(reader: str, data: bytes | None) -> Any:
    if data is None:
        return None
    if reader == "sqlite":
        with suppress(sqlite3.Error), closing(open_copy(data)) as database:
            tables = {name: read_table(database, name) for name in table_names(database)}
            return {
                name: [dict(zip(columns, row, strict=True)) for row in rows]
                for name, (columns, rows) in tables.items()
            }
        return None
    if reader in ("text", "line"):
        text = data.decode(errors="replace")
        return text if reader == "text" else [" ".join(one.split()) for one in text.splitlines()]
    value = formats.parse(reader, data)
    if reader != "csv" or not value:
        return value
    header, *rows = value
    if any(value_of(name) != name for name in header) or not rows:
        return [list(map(value_of, row)) for row in value]
    return [dict(zip(header, map(value_of, row), strict=False)) for row in rows]
