"""Mutations of delivered arrays: all zeros, or one column, region or sign wrong."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Asks, Terms
from seatrial.gate.checks.mutants.data.media import Slip, mutations_of
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media import arrays
from seatrial.gate.deliverables.media.arrays import Arrays

_MAX_ARRAYS, _MAX_COLUMNS = 8, 8


@mutator("arrays")
def mutate_arrays(facts: TaskFacts) -> Iterator[Mutation]:
    return mutations_of(facts, _slips)


def _slips(file: Deliverable, asks: Asks) -> Iterator[Slip]:
    if not (found := arrays.read(file.after or b"")):
        return
    for name, array in islice(found.by_name.items(), _MAX_ARRAYS):
        levels = [(name, list(found.by_name))] if name else []
        terms = asks.terms(levels, 0.5, is_new=file.before is None)
        if array.dtype.kind in "biufc" and array.size and terms.freedom not in ("unasked", "free"):
            yield from _of_an_array(found, name, terms, asks)


def _of_an_array(found: Arrays, name: str, terms: Terms, asks: Asks) -> Iterator[Slip]:
    array, title = found.by_name[name], f"the array {name}".strip()
    spoil = partial(_wrong, array, terms)

    def slip(kind: str, part: str, what: str, where: Any, change: Callable[[Any], Any]) -> Slip:
        make = partial(_changed, found, name, where, change)
        return Slip(kind, faults.CONTENT, part, what, make, field=title)

    if array.any():
        zeros = slip("no content", title, "is all zeros", ..., arrays.zeros)
        if array.dtype.kind == "f":
            huge = partial(_changed, found, name, ..., lambda part: 1000 * (abs(part) + 1))
            zeros = replace(zeros, gap=faults.ZEROS, control=huge)
        yield replace(zeros, is_gross=True)
    if array.ndim:
        tenth = slice(-max(1, len(array) // 10), None)
        yield slip("wrong region", f"the end of {title}", "is wrong", tenth, spoil)
        yield slip("wrong region", f"the start of {title}", "is wrong", slice(-tenth.start), spoil)
    else:
        yield slip("wrong region", title, "is wrong", ..., spoil)
    if array.ndim and asks.freedom == "fixed" and _is_uneven(array, terms):
        yield slip("wrong order", title, "has its values in reverse", ..., _reversed)
    if array.dtype.kind == "f" and asks.says(r"\bnan\b") and _without_nan(array) is not array:
        yield slip("no NaN", title, "has 0 for each NaN", ..., _without_nan)
    width = array.shape[-1] if array.ndim > 1 else 0
    for column in range(width) if width <= _MAX_COLUMNS else (0, width - 1):
        yield slip("wrong column", f"column {column} of {title}", "is wrong", (..., column), spoil)
    top = _largest(array)
    if array.dtype.kind in "if" and top > terms.slack(top) and not asks.says(r"\bsign\b|eigenvec"):
        negated = slip("wrong sign", title, "has the wrong sign", ..., lambda part: -part)
        yield replace(negated, gap=faults.SIGN)


def _reversed(array: Any) -> Any:
    """With the same sum, mean and range."""
    return array.ravel()[::-1].reshape(array.shape).copy()


def _is_uneven(array: Any, terms: Terms) -> bool:
    top = _largest(array)
    gap = _largest(array.astype(complex) - _reversed(array))
    return gap > max(1.5 * terms.slack(top), top / 10)


def _without_nan(array: Any) -> Any:
    import numpy as np

    return np.where(np.isnan(array), 0, array) if np.isnan(array).any() else array


def _largest(array: Any) -> float:
    import numpy as np

    return float(np.abs(array[np.isfinite(array)].astype(complex)).max(initial=0))


def _wrong(array: Any, terms: Terms, part: Any) -> Any:
    import numpy as np

    if array.dtype.kind == "b":
        return ~part
    top = _largest(array)
    step = max(top / 2, 1.5 * terms.slack(top)) or 1
    if array.dtype.kind in "fc":
        return np.nan_to_num(part) + step
    return np.where(part > top / 2, part.astype(float) - np.ceil(step), part + np.ceil(step))


def _changed(found: Arrays, name: str, where: Any, change: Callable[[Any], Any]) -> bytes:
    import numpy as np

    array = found.by_name[name].copy()
    with np.errstate(all="ignore"):
        array[where] = change(array[where])
    return found.write({name: array})
