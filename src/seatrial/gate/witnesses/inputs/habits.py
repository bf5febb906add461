"""What holds across a whole input, in every one of the tests', and so must hold in a new one."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from seatrial.gate.witnesses.uses import Use

_CLOCKS = {"now", "time", "timestamp", "ts", "t", "at", "when", "tick"}


def habits_of(samples: Sequence[Use]) -> list[Callable[[Use], bool]]:
    labels = {label for use in samples for step in use.steps for label in step.form.labels}
    habits: list[Callable[[Use], bool]] = [_has_distinct_keys]
    habits += [partial(_never_goes_back, label) for label in sorted(labels & _CLOCKS)]
    return [holds for holds in habits if all(map(holds, samples))]


def _never_goes_back(label: str, use: Use) -> bool:
    given = (dict(zip(step.form.labels, step.values, strict=False)) for step in use.steps)
    times = [one[label] for one in given if type(one.get(label)) in (int, float)]
    return times == sorted(times)


def _has_distinct_keys(use: Use) -> bool:
    """Of two that differ only in case, either may count."""
    found = _dictionaries([step.values for step in use.steps])
    words = ([key for key in one if isinstance(key, str) and len(key) > 1] for one in found)
    return all(len({key.lower() for key in keys}) == len(keys) for keys in words)


def _dictionaries(value: Any) -> Iterator[dict[Any, Any]]:
    if isinstance(value, dict):
        yield value
    if isinstance(value, dict | list | tuple):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _dictionaries(item)
