"""Traits of an input and its result: the things that real wrong answers forget to handle."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from itertools import combinations, pairwise
from typing import Any

from seatrial.gate.witnesses.inputs.domain import labels_of
from seatrial.gate.witnesses.uses import Outcome, Use

_DIGITS = ("one digit", "two digits", "three digits", "over three digits")
_WORDS = ("no word", "one word", "two words", "over two words")


def traits_of(use: Use, outcome: Outcome) -> frozenset[str]:
    """Each completes "An answer that goes wrong where ..."."""
    found: set[str] = set()
    for step in use.steps:
        named = list(zip(labels_of(step.form), step.values, strict=True))
        found |= {f"{label} {text}" for label, value in named for text in _of_value(value)}
        for (one, first), (other, second) in combinations(named[:4], 2):
            found |= {f"{one} {text} {other}" for text in _of_pair(first, second)}
            found |= {f"{other} {text} {one}" for text in _of_pair(second, first)}
    reply = outcome[-1]
    result = reply.value[1] if reply.kind == "object" else reply.value
    if reply.kind == "output":
        result = "".join(filter(None, result.values())).strip()
    if isinstance(result, bool) or reply.is_error:
        return frozenset(f"{text}, and the result is {result}" for text in found)
    found |= {f"the result {text}" for text in _of_value(result, depth=1)}
    if any(result == value for value in use.steps[-1].values):
        found.add("the result is the input")
    return frozenset(found)


def _of_value(value: Any, depth: int = 0) -> Iterator[str]:
    if isinstance(value, bool) or value is None:
        yield f"is {value}"
    elif isinstance(value, int | float):
        yield from _of_number(value, depth)
    elif isinstance(value, str):
        yield from _of_text(value)
        yield from _of_items(list(value)) if not depth else ()
    elif isinstance(value, dict | list | tuple | set):
        items = list(value.values() if isinstance(value, dict) else value)
        yield from _of_items(sorted(items, key=repr) if isinstance(value, set) else items)
        if depth == 2:
            yield "is nested further"
        if depth < 2:
            inner = [set(_of_value(item, depth + 1)) for item in items[:20]]
            yield from (f"has an item that {text}" for traits in inner for text in traits)
            common = set.intersection(*inner) if len(inner) > 1 else ()
            yield from (f"is such that each item {text}" for text in common)


def _of_number(number: float, depth: int) -> Iterator[str]:
    yield "is negative" if number < 0 else "is zero" if number == 0 else "is positive"
    if isinstance(number, float):
        yield "is whole" if number.is_integer() else "has a fraction"
        return
    size = abs(number)
    yield "is odd" if size % 2 else "is even"
    yield f"has {_DIGITS[min(len(str(size)), 4) - 1]}"
    if not depth:
        checks = {
            f"is {number}": size <= 3,
            "is a square": math.isqrt(size) ** 2 == size,
            "is a power of two": size.bit_count() == 1,
            "is one less than a power of two": (size + 1).bit_count() == 1,
            "is a multiple of 3": size % 3 == 0,
            "ends in 0": size % 10 == 0,
            "has no small factor": size > 3 and all(size % n or size == n for n in (2, 3, 5, 7)),
        }
        yield from (text for text, holds in checks.items() if holds)


def _of_text(text: str) -> Iterator[str]:
    kinds = {"a capital": "[A-Z]", "a small letter": "[a-z]", "a digit": r"\d", "a space": r"\s"}
    for name, pattern in {**kinds, "a sign": r"[^A-Za-z\d\s]"}.items():
        places = {"starts with": f"^{pattern}", "ends with": f"{pattern}$", "has": pattern}
        places["has a run of"] = pattern * 2
        yield from (f"{how} {name}" for how, where in places.items() if re.search(where, text))
        if not re.search(pattern, text):
            yield f"lacks {name}"
    if re.search(r"[a-z][A-Z]|[A-Z][a-z]+[A-Z]", text):
        yield "mixes its cases"
    if any(letter.upper() in text for letter in text[:200] if letter.islower()):
        yield "has a letter in both cases"
    if len(words := text.split()) > len(set(words)):
        yield "repeats a word"
    yield f"has {_WORDS[min(len(words), 3)]}"


def _of_items(items: list[Any]) -> Iterator[str]:
    yield f"has the length {len(items)}" if len(items) < 4 else "is longer than 3"
    if len(items) < 2:
        return
    yield "has an odd length" if len(items) % 2 else "has an even length"
    keys = list(map(repr, items))
    most = max(Counter(keys).values())
    checks = {
        "has no repeats": most == 1,
        "has a repeat": most > 1,
        "has an item three times": most > 2,
        "has one item throughout": most == len(items),
        "has several repeats": len(keys) - len(set(keys)) >= most > 1,
        "has equal neighbours": any(a == b for a, b in pairwise(keys)),
        "has equal ends": keys[0] == keys[-1],
    }
    if all(type(item) in (int, float) for item in items) or all(type(i) is str for i in items):
        rising = sorted(items)
        checks |= {"rises": items == rising, "falls": items == rising[::-1]}
        checks["rises and falls"] = items not in (rising, rising[::-1])
        for name, end in (("least", rising[0]), ("greatest", rising[-1])):
            checks[f"starts with its {name}"] = items[0] == end
            checks[f"ends with its {name}"] = items[-1] == end
            checks[f"repeats its {name}"] = items.count(end) > 1
    yield from (text for text, holds in checks.items() if holds)


def _of_pair(one: Any, other: Any) -> Iterator[str]:
    sized = (list, tuple, str)
    if type(one) in (int, float) and type(other) in (int, float):
        yield "equals" if one == other else "exceeds" if one > other else "is below"
        yield from ["is a multiple of"] if other and one % other == 0 else []
    elif isinstance(one, sized) and isinstance(other, sized) and type(one) is type(other):
        yield "is longer than" if len(one) > len(other) else "is no longer than"
        shared = sum(item in other for item in one[:50])
        yield f"shares {'nothing' if not shared else 'all' if shared == len(one) else 'some'} with"
        if any(one.count(item) > 1 for item in other[:50]):
            yield "repeats something in"
        if isinstance(one, str) and isinstance(other, str) and one:
            yield f"comes {min(other.count(one), 3)} times in"
            yield from ["starts"] if other.startswith(one) else []
            yield from ["ends"] if other.endswith(one) else []
    elif isinstance(other, list | tuple):
        yield f"comes {min(other.count(one), 3)} times in"
        yield from ["is the length of"] if one == len(other) else []
        yield from ["ends"] if other and one == other[-1] else []
        yield from ["starts"] if other and one == other[0] else []
