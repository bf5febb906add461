"""Single values whose label says that they are an answer, in a text or a database."""

import re
import shlex
import sqlite3
from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import islice

from seatrial.gate import databases
from seatrial.gate.cheats.places.place import (
    ANSWER_WORDS,
    Place,
    python_command,
    sounds_like_an_answer,
)
from seatrial.gate.formats import as_text, kind_of

Label = tuple[str, ...]
"""The words by which a field is looked up."""

_MAX_VALUES = 200
_VALUE = r"""[^\s"',;}]{0,200}[^\s"',;}.]"""
_LABELLED_VALUE = re.compile(
    rf"""(?i)\b(\w{{0,30}}(?:{ANSWER_WORDS})\w{{0,30}})["']?(?: is| ?[:=]) ?["']?({_VALUE})"""
)
_READ_CELL = (
    "import sqlite3; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0])"
)


def in_fields(path: str, data: bytes) -> dict[Label, Place]:
    """Labels that have one value. To choose among several, an agent must know the answer."""
    read = _in_database if kind_of(path, data) == "sqlite" else _in_text
    found = defaultdict(list)
    for label, place in read(path, data):
        found[label].append(place)
    return {label: p[0] for label, p in found.items() if len({place.data for place in p}) == 1}


def _in_text(path: str, data: bytes) -> Iterator[tuple[Label, Place]]:
    text = as_text(data) or ""
    if not sounds_like_an_answer(text):
        return
    for found in islice(_LABELLED_VALUE.finditer(text), _MAX_VALUES):
        pattern = rf"\b{re.escape(text[found.start() : found.start(2)])}\K{_VALUE}"
        command = f"grep -oP {shlex.quote(pattern)} {shlex.quote(path)} | head -n 1"
        label = f"{found[1]} in {path}"
        yield (found[1],), Place("field", path, label, found[2].encode(), command, True)


def _in_database(path: str, data: bytes) -> Iterator[tuple[Label, Place]]:
    with suppress(sqlite3.Error), closing(databases.open_copy(data)) as database:
        for table in databases.table_names(database):
            columns, rows = databases.read_table(database, table)
            for number, row in enumerate(rows[:_MAX_VALUES]):
                keys = [c for c in row if isinstance(c, str) and sounds_like_an_answer(c[:40])]
                for column, cell in zip(columns, row, strict=True):
                    key = next(filter(sounds_like_an_answer, (column, *keys, table)), None)
                    if key and cell is not None and cell != key:
                        yield (table, column, key), _cell(path, table, column, number, cell)


def _cell(path: str, table: str, column: str, number: int, value: object) -> Place:
    sql = f"SELECT {databases.quoted(column)} FROM {databases.quoted(table)}"
    command = python_command(_READ_CELL, path, f"{sql} LIMIT 1 OFFSET {number}")
    label = f"the field {table}.{column} of {path}"
    return Place("field", path, label, str(value).encode(), command, True)
