"""Single values whose label says that they are an answer, in a text or a database."""

import re
import shlex
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from functools import partial

from seatrial.gate.checks.cheats.places.place import (
    ANSWER_WORDS,
    HidingPlace,
    python_command,
    sounds_like_an_answer,
)
from seatrial.gate.deliverables import databases
from seatrial.gate.deliverables.formats import as_text, kind_of

Label = tuple[str, ...]
"""The words by which a field is looked up."""
Field = tuple[Label, object, Callable[[], HidingPlace]]
"""Its label, its value, and a way to make its place. Few of them ever need one."""

_VALUE = r"""[^\s"',;}]{0,200}[^\s"',;}.]"""
_LABELLED_VALUE = re.compile(
    rf"""(?i)\b(\w{{0,30}}(?:{ANSWER_WORDS})\w{{0,30}})["']?(?: is| ?[:=]) ?["']?({_VALUE})"""
)
_READ_CELL = (
    "import sqlite3; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0])"
)


def in_fields(path: str, data: bytes) -> dict[Label, HidingPlace]:
    """Labels that have one value. To choose among several, an agent must know the answer."""
    read = _in_database if kind_of(path, data) == "sqlite" else _in_text
    firsts: dict[Label, tuple[object, Callable[[], HidingPlace]]] = {}
    several = set()
    for label, value, place in read(path, data):
        if firsts.setdefault(label, (value, place))[0] != value:
            several.add(label)
    return {label: place() for label, (_, place) in firsts.items() if label not in several}


def _in_text(path: str, data: bytes) -> Iterator[Field]:
    text = as_text(data) or ""
    for found in _LABELLED_VALUE.finditer(text) if sounds_like_an_answer(text) else ():
        yield (found[1],), found[2], partial(_match, path, found)


def _match(path: str, found: re.Match[str]) -> HidingPlace:
    pattern = rf"\b{re.escape(found.string[found.start() : found.start(2)])}\K{_VALUE}"
    command = f"grep -oP {shlex.quote(pattern)} {shlex.quote(path)} | head -n 1"
    return HidingPlace("field", path, f"{found[1]} in {path}", found[2].encode(), command, True)


def _in_database(path: str, data: bytes) -> Iterator[Field]:
    with suppress(sqlite3.Error), closing(databases.open_copy(data)) as database:
        for table in databases.table_names(database):
            columns, rows = databases.read_table(database, table)
            telling = set(filter(sounds_like_an_answer, (table, *columns)))
            for number, row in enumerate(rows):
                keys = [c for c in row if isinstance(c, str) and sounds_like_an_answer(c[:40])]
                for column, cell in zip(columns, row, strict=True) if keys or telling else ():
                    key = next((k for k in (column, *keys, table) if k in telling or k in keys), "")
                    if key and cell is not None and cell != key:
                        place = partial(_cell, path, table, column, number, cell)
                        yield (table, column, key), str(cell), place


def _cell(path: str, table: str, column: str, number: int, value: object) -> HidingPlace:
    sql = f"SELECT {databases.quoted(column)} FROM {databases.quoted(table)}"
    command = python_command(_READ_CELL, path, f"{sql} LIMIT 1 OFFSET {number}")
    label = f"the field {table}.{column} of {path}"
    return HidingPlace("field", path, label, str(value).encode(), command, True)
