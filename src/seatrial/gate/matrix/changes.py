"""Reading what an attempt changed from its files, whichever check made it."""

import ast
import re
import sqlite3
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from itertools import takewhile
from operator import eq
from typing import Any, NamedTuple

from seatrial.gate.deliverables import databases, formats
from seatrial.gate.matrix.records import Change, How

_TERM = re.compile(
    r""""([^"\\\n]{3,40})"|'([^'\\\n]{3,40})'|\b([A-Z]\w*(?:Error|Exception))\b"""
    r"|(?<![\w.])(\d+\.\d+|[1-9]\d+|[3-9])(?![\w.])|(?<![\w.])(/[\w.-]+/[\w./-]*\w)"
)
_NUMBER = re.compile(r"\s*[-+]?\d[\d.,e+-]*\s*")
_LABELLED = re.compile(r"\s*([A-Za-z_][\w-]*) *[:=](.+)")
_MAX_BYTES, _MAX_DEPTH, _MAX_BLOCK_LINES = 300_000, 20, 3

_Keys = tuple[str, ...]


class _Difference(NamedTuple):
    how: How
    is_row: bool
    keys: _Keys
    is_numeric: bool = False


def change_in(path: str, old: bytes | None, new: bytes | None, before: bytes | None) -> Change:
    """``old`` is the file as the solution leaves it, and ``before`` as the agent finds it."""
    whole, kind = Change(path, "wrong"), formats.kind_of(path, old)
    if new == before:
        return Change(path, "absent")
    if not (old and new) or len(old) > _MAX_BYTES or kind == "binary":
        return whole
    if kind in formats.PROGRAMS:
        return _in_code(path, old, new)
    first, second = _document(kind, old), _document(kind, new)
    found = set(_differences(first, second, ())) if None not in (first, second) else set()
    if len(found) != 1:
        return whole
    how, is_row, keys, is_numeric = found.pop()
    if keys and Counter(place[-1] for place in _fields(kind, old))[keys[-1]] > 1:
        return whole  # The name stands in two places, and a sentence may mean the other.
    if kind == "text":
        return _in_lines(Change(path, how, "row"), first, second)
    if not (is_row or keys):
        return replace(whole, how=how)
    field = keys[-1] if keys else ""
    return Change(path, how, "row" if is_row else "field", field, is_numeric=is_numeric)


def terms_in(text: str) -> frozenset[str]:
    """The strings, exceptions, numbers and paths by which code can be matched to a sentence."""
    return frozenset("".join(groups).strip() for groups in _TERM.findall(text)) - {""}


def _in_lines(change: Change, old: Sequence[str], new: Sequence[str]) -> Change:
    gone = set(old) - set(new)
    labelled = _LABELLED.fullmatch(gone.pop()) if len(gone) == 1 else None
    if not labelled or sum(line.lstrip().startswith(labelled[1]) for line in old) > 1:
        return change
    return replace(change, label=labelled[1], is_numeric=bool(_NUMBER.fullmatch(labelled[2])))


def _in_code(path: str, old: bytes, new: bytes) -> Change:
    first, second = (data.decode(errors="replace").split("\n") for data in (old, new))
    head = _shared(first, second)
    tail = _shared(first[head:][::-1], second[head:][::-1])
    gone, come = first[head : len(first) - tail], second[head : len(second) - tail]
    function = _function_at(old, head + 1, len(first) - tail)
    if len(gone) > _MAX_BLOCK_LINES:
        return Change(path, "code", field=function)
    # A condition decides whether the line below it runs.
    opens = bool(gone) and gone[-1].rstrip().endswith((":", "{", "then"))
    near = terms_in("\n".join([*gone, *(first[len(first) - tail :][:1] if opens else [])]))
    lost = terms_in("\n".join(gone)) - terms_in("\n".join(come))
    return Change(path, "code", field=function, near=near, lost=lost)


def _shared(first: Sequence[Any], second: Sequence[Any]) -> int:
    return sum(takewhile(bool, map(eq, first, second)))


def _function_at(source: bytes, start: int, end: int) -> str:
    """The innermost that holds all these lines."""
    names = [name for name, first, last in _functions(source) if first <= start and end <= last]
    return names[-1] if names else ""


@lru_cache(4)
def _functions(source: bytes) -> list[tuple[str, int, int]]:
    tree = formats.parse_python(source)
    return [
        (node.name, node.lineno, node.end_lineno or node.lineno)
        for node in (ast.walk(tree) if tree else ())
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    ]


@lru_cache(4)
def _document(kind: str, data: bytes) -> Any:
    """Lists of rows and dictionaries of fields, whatever the format. None if it cannot be read."""
    if kind == "text":
        return [line for line in data.decode(errors="replace").splitlines() if line.strip()]
    if kind == "sqlite":
        return _tables(data)
    value = formats.parse(kind, data)
    if kind == "csv" and value and len(value) > 1 and not any(map(_NUMBER.fullmatch, value[0])):
        return [dict(zip(value[0], row, strict=False)) for row in value[1:]]
    return value


def _tables(data: bytes) -> Any:
    with suppress(sqlite3.Error), closing(databases.open_copy(data)) as database:
        names = databases.table_names(database)
        tables = ((name, *databases.read_table(database, name)) for name in names)
        return {name: [dict(zip(top, r, strict=True)) for r in rows] for name, top, rows in tables}
    return None


@lru_cache(4)
def _fields(kind: str, data: bytes) -> set[_Keys]:
    found, left = set(), [(_Keys(), _document(kind, data))]
    while left:
        keys, value = left.pop()
        if isinstance(value, dict):
            inner = [((*keys, str(key)), item) for key, item in value.items()]
            found |= {keys for keys, _ in inner}
            left += inner
        elif isinstance(value, list):
            left += [(keys, item) for item in value]
    return found


def _differences(old: Any, new: Any, keys: _Keys) -> Iterator[_Difference]:
    if len(keys) > _MAX_DEPTH or (type(old) is type(new) and old == new):
        return
    if isinstance(old, dict) and isinstance(new, dict):
        yield from (_Difference("missing", False, (*keys, str(k))) for k in old.keys() - new.keys())
        yield from (_Difference("extra", False, (*keys, str(k))) for k in new.keys() - old.keys())
        for key in old.keys() & new.keys():
            yield from _differences(old[key], new[key], (*keys, str(key)))
    elif isinstance(old, list) and isinstance(new, list):
        yield from _in_rows(old, new, keys)
    else:
        words = [set(re.findall(r"\w+", str(value))) for value in (old, new)]
        is_numeric = bool(_NUMBER.fullmatch(str(old)))
        is_new = not (is_numeric or words[0] & words[1] or re.search(r"\d", str(old)))
        yield _Difference("replaced" if is_new else "wrong", False, keys, is_numeric)


def _in_rows(old: list[Any], new: list[Any], keys: _Keys) -> Iterator[_Difference]:
    first, second = Counter(map(repr, old)), Counter(map(repr, new))
    if first == second:
        yield _Difference("reordered", True, keys)
    elif len(old) == len(new) and second.keys() <= first.keys():
        yield _Difference("copied", True, keys)
    elif len(old) == len(new):
        for pair in zip(old, new, strict=True):
            yield from _differences(*pair, keys)
    elif second <= first:
        yield _Difference("missing", True, keys)
    elif first <= second:
        yield _Difference("repeated" if first.keys() == second.keys() else "extra", True, keys)
    else:
        yield _Difference("wrong", False, ())
