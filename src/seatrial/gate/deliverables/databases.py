"""SQLite files, worked on in memory."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from typing import Any

Row = tuple[Any, ...]

_MAX_STEPS = 50_000_000


def open_copy(data: bytes) -> sqlite3.Connection:
    database = sqlite3.connect(":memory:", isolation_level=None)
    # These two bytes mark a write-ahead log, which a database in memory cannot have.
    database.deserialize(data[:18] + b"\1\1" + data[20:])
    # The file came out of a container: its triggers and views must not run wild here.
    database.execute("PRAGMA trusted_schema = OFF")
    database.set_progress_handler(lambda: 1, _MAX_STEPS)
    database.text_factory = lambda text: text.decode(errors="replace")
    return database


def quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))


def table_names(database: sqlite3.Connection) -> list[str]:
    """The ordinary tables. A virtual one, such as a search index, keeps others of its own."""
    sql = "SELECT name, rootpage FROM sqlite_master WHERE type = 'table'"
    pages = dict(database.execute(sql))
    internal = ("sqlite_", *(f"{name}_" for name, page in pages.items() if not page))
    return [name for name, page in pages.items() if page and not name.startswith(internal)]


def read_table(database: sqlite3.Connection, table: str) -> tuple[list[str], Iterator[Row]]:
    """A table's column names and rows."""
    cursor = database.execute(f"SELECT * FROM {quoted(table)}")
    return [column[0] for column in cursor.description], cursor


def literal(value: object) -> str:
    match value:
        case None:
            return "NULL"
        case bytes():
            return f"x'{value.hex()}'"
        case str() if "\0" in value:
            return f"CAST({literal(value.encode())} AS TEXT)"
        case str():
            return "'{}'".format(value.replace("'", "''"))
        case _:
            return repr(value)


def with_few_rows(data: bytes, count: int) -> bytes:
    """No more than that many in each table. Empty if the database cannot be changed."""
    try:
        with closing(open_copy(data)) as database:
            for name in map(quoted, table_names(database)):
                kept = f" WHERE rowid NOT IN (SELECT rowid FROM {name} LIMIT {count})"
                database.execute(f"DELETE FROM {name}{kept if count else ''}")
            return database.serialize()
    except sqlite3.Error:
        return b""
