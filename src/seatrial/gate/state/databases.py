"""A database as a schema in small pieces, and rows."""

import re
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

from seatrial.gate.deliverables.databases import open_copy, read_table, table_names

_MAX_ROWS = 5_000
_STATEMENT = re.compile(r"(?ims)^(?:create|alter|grant|revoke)\b(?:\$\$.*?\$\$|.)*?;$")
_TABLE = re.compile(r"(?is)create table (?:if not exists )?(\S+?) ?\((.*)\)[^)]*")


def rows_of_sqlite(path: str, data: bytes, log: bytes) -> list[list[str]]:
    """As ``snapshot.sh`` prints those of a server."""
    found = []
    with suppress(sqlite3.Error), closing(open_copy(_with_log(data, log))) as database:
        for (sql,) in database.execute("SELECT sql FROM sqlite_master WHERE sql IS NOT NULL"):
            found.append(["schema", path, " ".join(re.sub("--.*", "", sql).split()) + ";"])
        for table in table_names(database):
            columns, rows = read_table(database, table)
            found.append(["row", path, table, *columns])
            for row, _ in zip(rows, range(_MAX_ROWS), strict=False):
                found.append(["row", path, table, *("NULL" if v is None else str(v) for v in row)])
    return found


def schema_pieces(dump: str) -> Iterator[tuple[str, str]]:
    """Each statement, or each column and constraint of a table with that table's name."""
    for found in _STATEMENT.finditer(dump):
        statement = " ".join(re.sub(r'[`"]|\bpublic\.|\bONLY ', "", found[0][:-1]).split())
        if table := _TABLE.fullmatch(statement):
            yield "", f"CREATE TABLE {table[1]}"
            yield from ((table[1], item) for item in _items(table[2]))
        else:
            yield "", statement


def _items(text: str) -> Iterator[str]:
    depth = start = 0
    for place, character in enumerate(f"{text},"):
        depth += {"(": 1, ")": -1}.get(character, 0)
        if character == "," and not depth:
            yield text[start:place].strip()
            start = place + 1


def _with_log(data: bytes, log: bytes) -> bytes:
    """A running service's latest rows are still in its write-ahead log."""
    if not log:
        return data
    with tempfile.TemporaryDirectory(prefix="seatrial-state-") as folder:
        Path(folder, "copy").write_bytes(data)
        Path(folder, "copy-wal").write_bytes(log)
        with closing(sqlite3.connect(Path(folder, "copy"))) as database:
            return database.serialize()
