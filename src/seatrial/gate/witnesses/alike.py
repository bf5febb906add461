"""Comparing results. The tests that `strengthen` writes get a copy, so this stays plain."""

import json
import math
import re


def is_alike(
    got: object,
    expected: object,
    tolerance: "float | tuple[float, float]" = 1e-6,
    ordered: bool = True,
) -> bool:
    """Like ==, but floats may be close, and a list may stand for a tuple.

    A pair of tolerances is a relative and an absolute one, and holds for whole numbers too.
    """
    if isinstance(got, (int, float)) and isinstance(expected, (int, float)):
        if isinstance(got, int) and isinstance(expected, int) and type(tolerance) is not tuple:
            return got == expected
        share, least = tolerance if isinstance(tolerance, tuple) else (tolerance, tolerance)
        is_finite = abs(got) < 1e300 and abs(expected) < 1e300
        return is_finite and math.isclose(got, expected, rel_tol=share, abs_tol=least)
    if isinstance(got, dict) and isinstance(expected, dict):
        pairs = ((got[key], expected[key]) for key in expected)
        return set(got) == set(expected) and all(is_alike(*p, tolerance, ordered) for p in pairs)
    if not (isinstance(got, (list, tuple, set)) and isinstance(expected, (list, tuple, set))):
        return got == expected
    left = list(got)
    ordered = ordered and not isinstance(got, set) and not isinstance(expected, set)
    for item in expected:
        places = range(min(len(left), 1) if ordered else len(left))
        place = next((n for n in places if is_alike(left[n], item, tolerance)), None)
        if place is None:
            return False
        del left[place]
    return not left


def meaning_of(text: object) -> object:
    """What a program wrote, without its spacing: JSON, or else lines of words and numbers."""
    if not isinstance(text, str):
        return text
    try:
        return json.loads(text, parse_constant=str)
    except ValueError:
        lines = (" ".join(line.split()) for line in text.splitlines() if line.strip())
        rows = (re.split(r"(-?\d+\.\d+)", line) for line in lines)
        return [[float(part) if n % 2 else part for n, part in enumerate(row)] for row in rows]


def value_of(cell: str) -> object:
    """A table's cell, as a number if it is one."""
    if re.fullmatch(r"\s*-?\d{1,18}(\.\d+)?\s*", cell):
        return float(cell) if "." in cell else int(cell)
    return cell
