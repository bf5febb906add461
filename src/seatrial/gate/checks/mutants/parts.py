"""The distinct parts of a file, each of which a sample must cover."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

Address = tuple[Any, ...]

MAX_NAMES = 200
"""More names than this, side by side, are data, as in a count of words. They are a sequence."""
MAX_UNLIKE = 10
"""More records or files than this, side by side, are alike: a field of one stands for all."""

_LABEL = re.compile(rb"\s*([^\d\s][^:=]{0,60}?)\s*[:=]|\s*([A-Za-z_]\S*)\s+[-+.\d]+\s*$")


class Rows(dict[int, Any]):
    """A sequence whose members keep the numbers that they have in their file."""


def of_values(document: Any, addresses: Sequence[Address]) -> dict[tuple[Address, str], set[str]]:
    """For an address and a way to spoil it, the parts of the document which that would cover."""
    found: dict[tuple[Address, str], set[str]] = defaultdict(set)
    examples: dict[tuple[str, str], list[Address]] = defaultdict(list)
    shapes = _Shapes(document)
    for address in addresses:
        for how, part in shapes.parts(address):
            examples[how, part].append(address)
    for (how, part), places in examples.items():
        for address in (places[0], places[-1]):
            found[address, how].add(part)
    return found


def of_lines(lines: Mapping[int, bytes]) -> dict[tuple[int, str], set[str]]:
    """Both ends, and each label of lines such as ``total: 3``."""
    found: dict[tuple[int, str], set[str]] = defaultdict(set)
    for end, index in (("first", min(lines)), ("last", max(lines))) if lines else ():
        for how in ("wrong", "missing"):
            found[index, how].add(f"the {end} line {how}")
    labels = {m[1] or m[2]: index for index, line in lines.items() if (m := _LABEL.match(line))}
    for label, index in labels.items() if len(labels) <= MAX_NAMES else ():
        found[index, "wrong"].add(label.decode(errors="replace"))
    return found


class _Shapes:
    """Reads addresses in a document as fields and as places in sequences."""

    def __init__(self, document: Any) -> None:
        self._document = document
        self._tables: dict[int, bool] = {}

    def parts(self, address: Address) -> Iterator[tuple[str, str]]:
        value, field, end, names = self._document, "", "", []
        is_at_ends, is_a_member = True, False
        for key in address:
            is_a_member = self._is_sequence(value)
            if is_a_member:
                place = _place_of(key, value)
                is_at_ends = is_at_ends and place is not None
                if type(value) is dict and len(value) <= MAX_NAMES:
                    names.append(f"{field}.{key}")
                field, end = f"{field}[]", f"{end}[{place}]"
            else:
                field, end = f"{field}.{key}", f"{end}.{key}"
            value = value[key]
        if is_a_member and is_at_ends:
            yield "missing", f"{end} missing"
        if not isinstance(value, dict | list):
            yield from (("wrong", name) for name in (field or "the value", *names))
            if is_at_ends and "]" in end:
                yield "wrong", end[: end.rindex("]") + 1]
        elif not value and address:
            yield "missing", field

    def _is_sequence(self, value: Any) -> bool:
        if isinstance(value, list | Rows):
            return True
        if id(value) not in self._tables:
            shapes = {tuple(v) if isinstance(v, dict) else type(v) for v in value.values()}
            holds_records = all(isinstance(item, dict | list) for item in value.values())
            is_alike = holds_records and len(shapes) <= len(value) // 2
            self._tables[id(value)] = len(value) > (MAX_UNLIKE if is_alike else MAX_NAMES)
        return self._tables[id(value)]


def _place_of(key: Any, holder: Any) -> str | None:
    keys = range(len(holder)) if isinstance(holder, list) else holder
    return "last" if key == next(reversed(keys)) else "first" if key == next(iter(keys)) else None
