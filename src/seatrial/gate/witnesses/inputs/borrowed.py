"""Inputs that take a number from their own other parts, or a word from the instruction."""

import re
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any

from seatrial.gate.witnesses.inputs.told import Told, words_in
from seatrial.gate.witnesses.uses import Call, Use

_MAX_NUMBERS = 6


def at_own_limits(use: Use) -> Iterator[Use]:
    """In a session, a later call's number meets a limit that an earlier call has set."""
    for index, step in enumerate(use.steps if isinstance(use.form, Call) else ()):
        earlier = " ".join(repr(before.values) for before in use.steps[1:index])
        numbers = list(dict.fromkeys(map(int, re.findall(r"(?<![\w.])\d{1,9}\b", earlier))))
        numbers = numbers[-_MAX_NUMBERS:]
        limits = sorted({*numbers, *map(sum, combinations(numbers, 2))})
        for place, value in enumerate(step.values):
            for limit in limits if type(value) in (int, float) else ():
                values = (*step.values[:place], type(value)(limit), *step.values[place + 1 :])
                if limit > value:  # It may be a clock, which never goes back.
                    yield Use(use.with_values(index, values).steps[: index + 1])


def with_sibling_words(use: Use, told: Told) -> Iterator[Use]:
    """Where the instruction says "`a` or `b`", an input that has one may have the other."""
    joined = r"`[^`\n]+`(?:(?:,? (?:or|and) |, | (?:takes precedence )?over )`[^`\n]+`)+"
    for group in re.findall(joined, told.text):
        for old, new in permutations(words_in(group), 2):
            for index, step in enumerate(use.steps):
                if (values := _swapped(step.values, old, new)) != step.values:
                    yield use.with_values(index, values)


def _swapped(value: Any, old: str, new: str) -> Any:
    """Only within a longer text, and never in a key. A whole value may be another kind of thing."""
    if isinstance(value, str) and value != old:
        return re.sub(rf"(?<![\w-]){re.escape(old)}(?![\w-])", lambda _: new, value)
    if isinstance(value, dict):
        return {key: _swapped(item, old, new) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_swapped(item, old, new) for item in value)
    return value
