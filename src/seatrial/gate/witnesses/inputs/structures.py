"""Lists, records and tables, and choosing the shape that some samples have."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from random import Random
from typing import Any

from seatrial.gate.witnesses.inputs.doubts import MALFORMED, Doubt
from seatrial.gate.witnesses.inputs.numbers import Number
from seatrial.gate.witnesses.inputs.relations import relations
from seatrial.gate.witnesses.inputs.shape import Hints, Shape
from seatrial.gate.witnesses.inputs.strings import Text, string_shape
from seatrial.gate.witnesses.inputs.told import bare
from seatrial.gate.witnesses.uses import literal
from seatrial.results import bucket

_MAX_SAMPLES, _MAX_DEPTH = 400, 8
_STRONG_EVIDENCE = 6
_ANY_DEPTH = r"\b(nested|any depth|recursively)\b"
_KEY = re.compile(r"(?i)(^|_)(id|key|uuid|sku)$")


def shape_of(samples: Sequence[Any], label: str, hints: Hints, depth: int = 0) -> Shape:
    samples = samples[:_MAX_SAMPLES]
    hints.told.labels.add(bare(label))
    if len(set(map(_family, samples))) > 1:
        return Mixed(samples, label, hints, depth)
    first = samples[0]
    if isinstance(first, bool):
        return Shape([False, True], label, hints)
    if isinstance(first, int | float) and all(abs(sample) < 1e100 for sample in samples):
        choices = [one for one in hints.told.choices(label) if type(one) in (int, float)]
        return Shape(choices, label, hints) if choices else Number(samples, label, hints)
    if isinstance(first, str):
        return string_shape(samples, label, hints, depth)
    if depth > _MAX_DEPTH or not isinstance(first, dict | list | tuple | set) or not any(samples):
        return Shape(samples, label, hints)
    if isinstance(first, dict):
        return _dictionary_shape(samples, label, hints, depth)
    if _are_records(samples, hints, depth):
        labels = [f"item {n + 1} of {label}" for n in range(len(first))]
        return Record(samples, labels if len(first) > 1 else [label], hints, depth)
    return Items(samples, label, hints, depth)


def _dictionary_shape(samples: Sequence[Any], label: str, hints: Hints, depth: int) -> Shape:
    keys = {key for sample in samples for key in sample}
    is_named = all(key in hints.words for key in keys)
    if len(set(map(_keys, samples))) > 1:
        return (Mixed if is_named else Table)(samples, label, hints, depth)
    kinds = {_family(value) for sample in samples for value in sample.values()}
    if is_named or len(kinds) > 1 or (depth and len(samples) > 1):
        return Record(samples, [f"`{key}`" for key in samples[0]], hints, depth)
    return Table(samples, label, hints, depth)


def _family(value: Any) -> object:
    return float if type(value) is int else type(value)


def _keys(value: Any) -> object:
    return frozenset(value) if isinstance(value, dict) else None


def _are_records(samples: Sequence[Any], hints: Hints, depth: int) -> bool:
    patterns = {tuple(map(_family, sample)) for sample in samples}
    if isinstance(samples[0], set) or len(patterns) > 1:
        return False
    [pattern] = patterns
    if len(set(pattern)) > 1:
        return bool(depth) or len(pattern) <= 4
    if depth:
        return len(pattern) <= 2 or (isinstance(samples[0], tuple) and len(pattern) <= 4)
    is_named = hints.told.says(r"\b(point|coordinates|vector|triple|rgb)\b")
    return len(pattern) <= 3 and (is_named or len(samples) >= _STRONG_EVIDENCE)


class Mixed(Shape):
    """Values of several types, or records with several sets of keys."""

    def __init__(self, samples: Sequence[Any], label: str, hints: Hints, depth: int) -> None:
        super().__init__(samples, label, hints)
        self._by_keys = all(isinstance(sample, dict) for sample in samples)
        groups = bucket(samples, self._kind)
        self._shapes = {kind: shape_of(one, label, hints, depth) for kind, one in groups.items()}
        if isinstance(inner := self._shapes.get(list), Items) and hints.told.says(_ANY_DEPTH):
            inner.let_hold(self)

    def varied(self, value: Any, rng: Random, wild: bool) -> Any:
        value = rng.choice(self.samples) if rng.random() < 0.25 else value
        return self._shapes[self._kind(value)].varied(value, rng, wild)

    def doubts(self, value: Any) -> Iterator[Doubt]:
        shape = self._shapes.get(self._kind(value))
        return shape.doubts(value) if shape else iter([MALFORMED])

    def smaller(self, value: Any) -> Iterator[Any]:
        return self._shapes[self._kind(value)].smaller(value)

    def at_constants(self, value: Any) -> Iterator[Any]:
        return self._shapes[self._kind(value)].at_constants(value)

    def _kind(self, value: Any) -> object:
        return _keys(value) if self._by_keys else _family(value)


class Record(Shape):
    """Fixed parts, by position or by key."""

    def __init__(
        self, samples: Sequence[Any], labels: Sequence[str], hints: Hints, depth: int
    ) -> None:
        super().__init__(samples, "", hints)
        self._keys = list(samples[0] if isinstance(samples[0], dict) else range(len(labels)))
        rows = list(map(self._row, samples))
        hints.told.labels.update(map(bare, labels))
        self.parts = [
            shape_of([row[n] for row in rows], label, hints, depth + 1)
            for n, label in enumerate(labels)
        ]
        self._relations = list(relations(rows, labels))

    def varied(self, value: Any, rng: Random, wild: bool) -> Any:
        row = self._row(value)
        if not row:
            return value
        weights = [3 if isinstance(part, list | dict | tuple) else 1 for part in row]
        [at] = rng.choices(range(len(row)), weights)
        borrowed = [] if wild or rng.random() > 0.2 else self._borrowed(row, at)
        row[at] = rng.choice(borrowed) if borrowed else self.parts[at].varied(row[at], rng, wild)
        return self._built(value, row, at, loosely=wild and rng.random() < 0.5)

    def doubts(self, value: Any) -> Iterator[Doubt]:
        row = self._row(value)
        for shape, part in zip(self.parts, row, strict=True):
            yield from shape.doubts(part)
        for relation in self._relations:
            if not relation.holds(row[relation.one], row[relation.other]):
                yield relation.doubt

    def smaller(self, value: Any) -> Iterator[Any]:
        row = self._row(value)
        for at in sorted(range(len(row)), key=lambda n: -len(repr(row[n]))):
            for part in self.parts[at].smaller(row[at]):
                yield self._built(value, [*row[:at], part, *row[at + 1 :]], at)

    def at_constants(self, value: Any) -> Iterator[Any]:
        row = self._row(value)
        for at, shape in enumerate(self.parts):
            for part in shape.at_constants(row[at]):
                yield self._built(value, [*row[:at], part, *row[at + 1 :]], at)

    def _borrowed(self, row: list[Any], at: int) -> list[Any]:
        """Parts that are equal, or that hold one another, are where comparisons go wrong."""
        shape, others = self.parts[at], row[:at] + row[at + 1 :]
        inner = [item for one in others if isinstance(one, list | tuple) for item in one]
        if isinstance(shape, Number):
            sizes = [len(one) for one in others if isinstance(one, list | tuple | str)]
            return [one for one in (*others, *inner, *sizes) if type(one) is type(row[at])]
        if not isinstance(shape, Text):
            return []
        texts = [one for one in (*others, *inner) if isinstance(one, str)]
        return [*texts, *(text[n : n + len(row[at])] for text in texts for n in range(len(text)))]

    def _row(self, value: Any) -> list[Any]:
        return [value[key] for key in self._keys]

    def _built(self, like: Any, row: list[Any], changed: int, *, loosely: bool = False) -> Any:
        """``loosely`` leaves broken what may be only a habit of the tests."""
        for relation in sorted(self._relations, key=lambda one: one.other != changed):
            one, other = row[relation.one], row[relation.other]
            is_kept = not loosely or relation.doubt == MALFORMED
            if relation.mended and is_kept and not relation.holds(one, other):
                row[relation.one] = relation.mended(one, other)
        return dict(zip(self._keys, row, strict=True)) if type(like) is dict else type(like)(row)


class Items(Shape):
    def __init__(self, samples: Sequence[Any], label: str, hints: Hints, depth: int) -> None:
        super().__init__(samples, label, hints)
        lists = list(map(self._listed, samples))
        items = [item for one in lists for item in one]
        name = label if label.startswith("an item") else f"an item of {label}"
        self._item = shape_of(items, name, hints, depth + 1)
        self._shortest, self._longest = min(map(len, lists)), max(map(len, lists))
        telling = len({repr(one) for one in lists if len(one) > 2})
        is_sure, told = telling >= _STRONG_EVIDENCE, hints.told
        self._is_sorted = all(map(_is_sorted, lists)) and (
            is_sure or told.allows("unsorted", label) is False
        )
        self._is_distinct = all(map(_is_distinct, lists)) and (
            is_sure or told.allows("repeats", label) is False
        )
        self._sizes = hints.sizes if depth < 2 else ()
        self._needs_two = told.says(r"\b(a pair|second (small|larg|high|low)|adjacent|consecutive)")
        self._is_grid = all(map(_is_grid, lists)) and isinstance(self._item, Items)
        self._is_square = self._is_grid and all(len(one) == len(one[0]) for one in lists if one)
        fields = items[0] if all(isinstance(item, dict) for item in items) else ()
        self._ids = [
            key
            for key in fields
            if _KEY.search(str(key)) and all(_is_distinct([i.get(key) for i in o]) for o in lists)
        ]

    def let_hold(self, shape: Shape) -> None:
        self._item = shape

    def varied(self, value: Any, rng: Random, wild: bool) -> Any:
        items = self._listed(value)
        if not items:
            return self._built(value, [self._item.fresh(rng)])
        at = rng.randrange(len(items))
        changed = [*items[:at], self._item.varied(items[at], rng, wild), *items[at + 1 :]]
        if wild:
            every = [self._item.varied(item, rng, True) for item in items[:8]]
            ways = [[], changed, changed, every, [*items, items[at]], items[::-1], items[:1]]
            return self._built(value, rng.choice(ways))
        size, place = rng.randint(1, min(self._longest + 2, 9)), rng.randint(0, len(items))
        if self._sizes and rng.random() < 0.08:
            many = [self._item.fresh(rng) for _ in range(rng.choice(self._sizes))]
            return self._built(value, self._tidy(many))
        if rng.random() < 0.15:
            pool = [self._item.fresh(rng) for _ in range(size)]
            return self._built(value, self._tidy(rng.choice([pool, rng.choices(pool, k=size)])))
        ways = [changed] * 4 + [
            items[:at] + items[at + 1 :],
            items[at : at + size],
            [*items[:place], self._item.fresh(rng), *items[place:]],
            [*items[:place], items[at], *items[place:]],
            rng.sample(items, len(items)),
            rng.choices(items, k=size),
            items[::-1],
        ]
        if self._shortest == 0 or self.hints.told.allows("empty", self.label):
            ways.append([])
        return self._built(value, self._tidy(rng.choice(ways)))

    def doubts(self, value: Any) -> Iterator[Doubt]:
        items = self._listed(value)
        if not items and self._shortest:
            yield Doubt("empty", self.label)
        if len(items) == 1 < self._shortest and self._needs_two:
            yield Doubt("short", self.label)
        if items and self._is_grid:
            is_square = not self._is_square or len(items) == len(items[0])
            yield from () if _is_grid(items) and is_square else [MALFORMED]
        if not all(_is_distinct([item.get(key) for item in items]) for key in self._ids):
            yield MALFORMED
        if self._is_sorted and not _is_sorted(items):
            yield Doubt("unsorted", self.label)
        if self._is_distinct and not _is_distinct(items):
            yield Doubt("repeats", self.label)
        for item in items:
            yield from self._item.doubts(item)

    def smaller(self, value: Any) -> Iterator[Any]:
        items = self._listed(value)
        half = len(items) // 2
        ways = [items[:half], items[half:]] if half else []
        if len(items) > 8:
            quarter = half // 2
            ways += [items[:n] + items[n + quarter :] for n in range(0, len(items), quarter)]
        else:
            ways += [items[:n] + items[n + 1 :] for n in range(len(items))]
        yield from (self._built(value, way) for way in ways)
        for at, item in enumerate(items if len(items) <= 4 else ()):
            for small in self._item.smaller(item):
                yield self._built(value, [*items[:at], small, *items[at + 1 :]])

    def at_constants(self, value: Any) -> Iterator[Any]:
        items = self._listed(value)
        for first in self._item.at_constants(items[0]) if items else ():
            yield self._built(value, [first, *items[1:]])

    def _tidy(self, items: list[Any]) -> list[Any]:
        if self._is_sorted and not self.hints.told.allows("unsorted", self.label):
            with suppress(TypeError):
                return sorted(items)
        return items

    def _listed(self, value: Any) -> list[Any]:
        return sorted(value, key=literal) if isinstance(value, set) else list(value)

    def _built(self, like: Any, items: list[Any]) -> Any:
        return type(like)(items)


class Table(Items):
    """A dictionary whose keys are data."""

    def __init__(self, samples: Sequence[Any], label: str, hints: Hints, depth: int) -> None:
        super().__init__(samples, label, hints, depth)
        self._is_sorted = self._is_distinct = self._is_grid = False
        pairs = [pair for sample in samples for pair in sample.items()]
        self._item = Record(pairs, [f"a key of {label}", f"a value of {label}"], hints, depth + 1)
        self._is_closed = all(map(_is_closed, samples))

    def doubts(self, value: Any) -> Iterator[Doubt]:
        yield from super().doubts(value)
        if self._is_closed and not _is_closed(value):
            yield MALFORMED

    def _listed(self, value: Any) -> list[Any]:
        return list(value.items())


def _is_closed(table: dict[Any, Any]) -> bool:
    """As a graph is, whose lists name only its own keys."""
    keys = list(table)
    return all(type(v) in (list, set, dict) and all(n in keys for n in v) for v in table.values())


def _is_sorted(items: list[Any]) -> bool:
    with suppress(TypeError):
        return items == sorted(items)
    return False


def _is_distinct(items: list[Any]) -> bool:
    return len(set(map(repr, items))) == len(items)


def _is_grid(items: list[Any]) -> bool:
    return all(isinstance(row, list | tuple) and len(row) == len(items[0]) for row in items)
