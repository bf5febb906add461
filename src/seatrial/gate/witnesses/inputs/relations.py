"""What holds between the parts of an input in every sample, such as a count and its list."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import Any

from seatrial.gate.witnesses.inputs.doubts import MALFORMED, Doubt
from seatrial.gate.witnesses.inputs.told import bare

_MAX_PARTS = 8
_SOME, _MANY = 3, 6
_LOWER_END = re.compile(r"(?i)^(start|begin|lo|min|first|left|from|l$)")
_COUNT = re.compile(r"(?i)^(n|m|k|l|i|size|len|count|num|index|idx|pos|item \d)")


@dataclass(frozen=True)
class Relation:
    one: int
    other: int
    holds: Callable[[Any, Any], bool]
    doubt: Doubt
    mended: Callable[[Any, Any], Any] | None = None
    """A value of the one that goes with the other."""


def relations(rows: Sequence[Sequence[Any]], labels: Sequence[str]) -> Iterator[Relation]:
    for one, other in permutations(range(min(len(labels), _MAX_PARTS)), 2):
        pairs = [(row[one], row[other]) for row in rows]
        evidence = len(set(map(repr, pairs)))
        for holds, doubt, mended in _possible(pairs, evidence, labels[one]):
            if all(holds(*pair) for pair in pairs):
                yield Relation(one, other, holds, doubt, mended)
                break


_Possible = tuple[Callable[[Any, Any], bool], Doubt, Callable[[Any, Any], Any] | None]


def _possible(pairs: list[tuple[Any, Any]], evidence: int, label: str) -> Iterator[_Possible]:
    """The strongest first."""
    ones, others = ({type(pair[side]) for pair in pairs} for side in (0, 1))
    sized, numbers = {list, tuple, str}, {int, float}
    if ones == {int} and others <= sized:
        if evidence > 1 or _COUNT.match(bare(label)):
            yield (lambda n, items: n == len(items)), MALFORMED, lambda _, items: len(items)
            yield (lambda n, items: n == len(items) - 1), MALFORMED, lambda _, items: len(items) - 1
        if _COUNT.match(bare(label)):
            yield (lambda n, items: n < len(items)), Doubt("order", label), None
            yield (lambda n, items: n <= len(items)), Doubt("order", label), None
    are_sized = ones <= sized and others <= sized and (evidence > 1 or str not in ones)
    if are_sized and any(len(one) > 1 for one, _ in pairs):
        yield (lambda one, other: len(one) == len(other)), Doubt("lengths", label), _as_long_as
    if ones <= numbers and others <= numbers:
        is_an_end = bool(_LOWER_END.match(bare(label)))
        if evidence >= _MANY or is_an_end:
            yield (lambda low, high: low < high), Doubt("order", label), None
        if evidence >= (_MANY if label.startswith("item ") else _SOME) or is_an_end:
            yield (lambda low, high: low <= high), Doubt("order", label), None
    elif evidence > 1 and ones <= {int, str} and others <= {list, tuple, dict, set, *ones} - {int}:
        yield _is_in, Doubt("absent", label), None


def _is_in(one: Any, other: Any) -> bool:
    return one in other if isinstance(one, str) or not isinstance(other, str) else False


def _as_long_as(one: Any, other: Any) -> Any:
    return (one * len(other))[: len(other)] if one else one
