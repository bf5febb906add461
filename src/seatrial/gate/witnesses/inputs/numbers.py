"""Numbers: within the stated bounds, or else of the signs and about the sizes seen."""

import math
import re
from collections.abc import Iterator, Sequence
from random import Random
from typing import Any

from seatrial.gate.witnesses.inputs.doubts import MALFORMED, Doubt
from seatrial.gate.witnesses.inputs.shape import Hints, Shape
from seatrial.gate.witnesses.inputs.told import bare

_SMALL = 12
_UNBOUNDED = (-math.inf, math.inf)
_CYCLES = {"month": (1, 12), "hour": (0, 23), "minute": (0, 59), "weekday": (0, 6)}


class Number(Shape):
    def __init__(self, samples: Sequence[Any], label: str, hints: Hints) -> None:
        super().__init__(samples, label, hints)
        self._low, self._high = min(samples), max(samples)
        self._is_whole = all(isinstance(sample, int) for sample in samples)
        self._places = min(6, max(len(repr(float(n % 1e9)).partition(".")[2]) for n in samples))
        self._bounds = self._stated_bounds()
        size = max(abs(self._low), abs(self._high))
        stated = [n for n in hints.told.numbers if n in hints.numbers or abs(n) <= 100 * size]
        stated += [
            n for n in hints.sizes if hints.told.says(rf"\b{re.escape(bare(label))}\b`? *(<|≤|is)")
        ]
        is_a_share = not self._is_whole and size <= 1
        self._reach = 1 if is_a_share else max(2 * size, _SMALL, *(2 * abs(n) for n in stated))
        self._marks = [*stated, *hints.numbers, *filter(math.isfinite, self._bounds)]

    def varied(self, value: Any, rng: Random, wild: bool) -> Any:
        if wild:
            far = [self._reach * 3, *self._marks]
            return self._typed(rng.choice([0, 0, -1, -value, -value, rng.choice(far)]))
        step = 1 if self._is_whole else 10**-self._places
        sign = rng.choice((1, -1)) if self._low < 0 else 1
        ways = [
            value + rng.choice((-step, step, -2 * step, 2 * step)),
            self._between(self._low, self._high, rng),
            self._between(self._low, self._high, rng),
            sign * self._between(step, self._reach, rng),
            sign * rng.randint(1, _SMALL),
            sign * rng.randint(1, 3),
            rng.choice(self.samples),
        ]
        if self._marks:
            ways += [rng.choice(self._marks) + rng.choice((0, 0, -step, step)) for _ in range(2)]
        if self._low <= 0 or self.hints.told.allows("zero", self.label):
            ways.append(0)
        if self.hints.told.allows("negative", self.label):
            ways += [-value, -1]
        good = [way for way in map(self._typed, ways) if self._is_plain(way)]
        return rng.choice(good or [value])

    def doubts(self, value: Any) -> Iterator[Doubt]:
        low, high = self._bounds
        if not low <= value <= high:
            yield MALFORMED
        elif value < 0 <= self._low and low == -math.inf:
            yield Doubt("negative", self.label)
        elif value == 0 and low == -math.inf and 0 not in self.samples:
            yield Doubt("zero", self.label)
        elif abs(value) > self._reach and high == math.inf:
            yield Doubt("large", self.label)
        elif self._is_a_code and 0 < value < self._low / 2 and low == -math.inf:
            yield Doubt("small", self.label)

    def at_constants(self, value: Any) -> Iterator[Any]:
        return (self._typed(constant) for constant in self.hints.beside)

    def smaller(self, value: Any) -> Iterator[Any]:
        sign = -1 if value < 0 else 1
        for size in (0, 1, 2, 10, abs(value) // 2, abs(value) // 1):
            if size < abs(value):
                yield self._typed(sign * size)

    @property
    def _is_a_code(self) -> bool:
        """Such as a year, a port or a time, which is never near zero."""
        return self._low >= 1000 and self._high < 1.2 * self._low and len(set(self.samples)) > 1

    def _is_plain(self, value: Any) -> bool:
        return all(self.hints.told.allows(*doubt) for doubt in self.doubts(value))

    def _stated_bounds(self) -> tuple[float, float]:
        name = bare(self.label).lower()
        usual = [cycle for word, cycle in _CYCLES.items() if re.match(rf"{word}(?!s)", name)]
        stated = self.hints.told.bounds(self.label)
        for low, high in usual if stated == _UNBOUNDED else [stated]:
            if low <= self._low and self._high <= high:
                return low, high
        return _UNBOUNDED

    def _between(self, low: Any, high: Any, rng: Random) -> Any:
        if self._is_whole:
            return rng.randint(int(low), max(int(low), int(high)))
        return rng.uniform(low, high)

    def _typed(self, value: Any) -> Any:
        return int(value) if self._is_whole else round(float(value), self._places) + 0.0
