"""Strategies that several files share."""

import copy
from functools import reduce
from operator import getitem

from hypothesis import strategies as st

# Those that text formats give a meaning, and those that Python alone takes for spaces or digits.
CHARACTERS = "ab1 \t\n\"'\\$#{}[]=,;:|<>*-./é²\x0c\x85\u2028😀"
TEXT = st.text(CHARACTERS, max_size=12)
NAMES = st.text("abc_", min_size=1, max_size=3)
ENCODINGS = st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "utf-32"])

TOML_SCALARS = st.booleans() | st.integers() | st.floats() | TEXT | st.just(10**400)


def nested(scalars):
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
        max_leaves=4,
    )


JSON = nested(st.none() | TOML_SCALARS)


def jumbles(*scraps):
    """A language's own pieces in any order, which reach further into a parser than noise."""
    return st.lists(st.sampled_from([*scraps, *CHARACTERS]), max_size=25).map("".join)


@st.composite
def damaged(draw, document, values=JSON):
    """A sound document, with any value in place of one of its parts."""
    *parents, key = draw(st.sampled_from(list(_places(document))))
    result = copy.deepcopy(document)
    reduce(getitem, parents, result)[key] = draw(values)
    return result


def _places(value):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield (key,)
            yield from ((key, *below) for below in _places(inner))
