"""Mutations of a delivered SQLite database, each one SQL statement."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from functools import partial

from seatrial.gate.databases import Row, literal, open_copy, quoted, read_table, table_names
from seatrial.gate.mutants.mutation import Mutation
from seatrial.gate.mutants.values import wrong
from seatrial.gate.subject import Subject

Tables = dict[str, tuple[list[str], list[Row]]]

_ROWS_PER_TABLE = 50


def mutate_databases(subject: Subject) -> Iterator[Mutation]:
    for deliverable in subject.written:
        if deliverable.kind == "sqlite" and (after := deliverable.after):
            before = _read(deliverable.before)
            for table, (columns, rows) in _read(after).items():
                old_columns, old_rows = before.get(table, (columns, []))
                statements = _statements(
                    table, columns, rows, old_rows if old_columns == columns else []
                )
                for kind, description, sql in statements:
                    make = partial(_apply, after, sql)
                    yield Mutation(kind, deliverable.path, description, make, sql, shown=sql)


def _read(data: bytes | None) -> Tables:
    if data:
        with suppress(sqlite3.Error), closing(open_copy(data)) as database:
            return {table: read_table(database, table) for table in table_names(database)}
    return {}


def _apply(data: bytes, sql: str) -> bytes:
    """A statement that a constraint refuses changes nothing, and the mutant is then dropped."""
    with suppress(sqlite3.Error), closing(open_copy(data)) as database:
        database.executescript(sql)
        return database.serialize() if database.total_changes else data
    return data


def _statements(
    table: str, columns: list[str], rows: list[Row], old_rows: list[Row]
) -> Iterator[tuple[str, str, str]]:
    name, known, kept = quoted(table), set(old_rows), set(rows)
    first_values, old_ids = Counter(row[0] for row in rows), {row[0] for row in old_rows}

    def where(row: Row) -> str:
        is_key = first_values[row[0]] == 1
        pairs = list(zip(columns, row, strict=True))[: 1 if is_key else None]
        return " AND ".join(f"{quoted(column)} IS {literal(value)}" for column, value in pairs)

    def insert(row: Row) -> str:
        return f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))});"

    new = [row for row in rows if row not in known][:_ROWS_PER_TABLE]
    gone = [row for row in old_rows if row not in kept][:_ROWS_PER_TABLE]
    for row in new + [row for row in rows if row in known][:_ROWS_PER_TABLE]:
        what = f"an unrelated row of {table}" if row in known else f"a row of {table}"
        edits = [("missing row", f"{what} is missing", f"DELETE FROM {name} WHERE {where(row)};")]
        edits.append(("repeated row", f"{what} is repeated", insert(row)))
        for column, value in zip(columns, row, strict=True):
            # An agent is free to choose the ID of a row that it adds.
            if row[0] in old_ids or column.lower() not in ("id", "rowid"):
                change = f"{quoted(column)} = {literal(wrong(value))}"
                sql = f"UPDATE {name} SET {change} WHERE {where(row)};"
                edits.append(("wrong field", f"{column} is wrong in {what}", sql))
        for kind, description, sql in edits:
            yield "damage" if row in known else kind, description, sql
    for old in gone:
        newer = next((row for row in new if row[0] == old[0]), None)
        undo = f"DELETE FROM {name} WHERE {where(newer)}; " if newer else ""
        yield "part left out", f"a row of {table} is left as it was", undo + insert(old)
