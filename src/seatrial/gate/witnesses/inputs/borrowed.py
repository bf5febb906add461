"""Inputs that take a number or a step from themselves, or a word from the instruction."""

import re
from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

from seatrial.gate.witnesses.inputs.told import Told, words_in
from seatrial.gate.witnesses.uses import Call, Use

_Writer = Callable[[re.Match[str]], str]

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


def with_each_step_twice(use: Use) -> Iterator[Use]:
    """Tests seldom finish, pay or delete the same thing again."""
    first = 1 if isinstance(use.form, Call) else 0  # That makes the object.
    last_of_each = {step.form: n for n, step in enumerate(use.steps) if n >= first}
    for index in last_of_each.values() if len(use.steps) > 1 else ():
        yield Use((*use.steps[: index + 1], *use.steps[index:]))


def with_sibling_words(use: Use, told: Told, known: Sequence[Use]) -> Iterator[Use]:
    """Where the instruction says "`a` or `b`", an input that has one may have the other."""
    separator = re.search(
        r"\w=\w+([,;&] ?)\w", " ".join(repr(s.values) for u in known for s in u.steps)
    )
    joined = r"`[^`\n]+`(?:(?:,? (?:or|and) |, | (?:takes precedence )?over )`[^`\n]+`)+"
    for group in re.findall(joined, told.text):
        for old, new in permutations(words_in(group), 2):
            word = rf"(?<![\w-]){re.escape(old)}"
            yield from _with_each(use, rf"{word}(?![\w-])", _just(new))
            if separator:
                yield from _with_each(use, rf"{word}=(\d{{1,9}})\b", _beside(separator[1] + new))


def _just(word: str) -> _Writer:
    return lambda _: word


def _beside(lead: str) -> _Writer:
    """Both settings, with different numbers, so that it shows which one counts."""
    return lambda found: f"{found[0]}{lead}={int(found[1]) // 4}"


def _with_each(use: Use, pattern: str, write: _Writer) -> Iterator[Use]:
    for index, step in enumerate(use.steps):
        if (values := _swapped(step.values, pattern, write)) != step.values:
            yield use.with_values(index, values)


def _swapped(value: Any, pattern: str, write: _Writer) -> Any:
    """Never in a key, nor of a lone word, which may be another kind of thing."""
    if isinstance(value, str) and not re.fullmatch(r"[\w-]+", value):
        return re.sub(pattern, write, value)
    if isinstance(value, dict):
        return {key: _swapped(item, pattern, write) for key, item in value.items()}
    if type(value) in (list, tuple):
        return type(value)(_swapped(item, pattern, write) for item in value)
    return value
