"""Mutations of a delivered SQLite database, each one SQL statement."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import replace
from functools import partial

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Terms, asks_of
from seatrial.gate.checks.mutants.data.slips import standing_of
from seatrial.gate.checks.mutants.faults import Fault
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.checks.mutants.values import wrong
from seatrial.gate.deliverables.databases import (
    Row,
    literal,
    open_copy,
    quoted,
    read_table,
    table_names,
)
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.results import Witness

Tables = dict[str, tuple[list[str], list[Row]]]
Statement = tuple[str, str, str, list[str], str]
"""Its kind, its description, its SQL, the parts that it covers, and its column if it has one."""

_ROWS_PER_TABLE = 50


@mutator("sqlite")
def mutate_databases(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.written:
        if deliverable.kind == "sqlite" and (after := deliverable.after):
            path, before = deliverable.path, _read(deliverable.before)
            for table, (columns, rows) in _read(after).items():
                old_columns, old_rows = before.get(table, (columns, []))
                old_rows = old_rows if old_columns == columns else []
                of_rows, asked = _terms(facts, deliverable, table, columns, rows)
                for kind, what, sql, parts, column in _statements(table, columns, rows, old_rows):
                    make = partial(_apply, after, sql)
                    mutation = Mutation(kind, path, what, make, sql, sql, frozenset(parts))
                    yield from _judged(mutation, table, column, asked.get(column, of_rows))


def _terms(
    facts: TaskFacts, file: Deliverable, table: str, columns: list[str], rows: list[Row]
) -> tuple[Terms, dict[str, Terms]]:
    """For the table's rows, and for each column."""
    asks = asks_of(facts)
    is_new, is_named = file.before is None, asks.wants(file.path) and asks.names(table)
    by_column = {
        column: asks.terms([(column, columns)], sample, is_new=is_new)
        for column, sample in zip(columns, rows[-1] if rows and is_named else (), strict=False)
    }
    return Terms(asks.freedom if is_named and is_new else "unclear"), by_column


def _judged(mutation: Mutation, table: str, column: str, terms: Terms) -> Iterator[Mutation]:
    is_damage = mutation.kind == "damage"
    if is_damage or terms.freedom not in ("unasked", "free", "worded"):
        gap = faults.DAMAGE if is_damage else faults.UNCHECKED if column else faults.ROWS
        field = f"{'unrelated ' if is_damage else ''}{column or 'the rows'} of {table}"
        seen = Witness(f"{field} in {mutation.path}", "as the solution leaves it", mutation.shown)
        standing = "review" if is_damage or terms.tolerance else standing_of(terms)
        yield replace(mutation, fault=Fault(gap, field, seen, standing))


def _read(data: bytes | None) -> Tables:
    if data:
        with suppress(sqlite3.Error), closing(open_copy(data)) as database:
            tables = {table: read_table(database, table) for table in table_names(database)}
            return {table: (columns, list(rows)) for table, (columns, rows) in tables.items()}
    return {}


def _apply(data: bytes, sql: str) -> bytes:
    """A statement that a constraint refuses changes nothing, and the mutant is then dropped."""
    with suppress(sqlite3.Error), closing(open_copy(data)) as database:
        database.executescript(sql)
        return database.serialize() if database.total_changes else data
    return data


def _statements(
    table: str, columns: list[str], rows: list[Row], old_rows: list[Row]
) -> Iterator[Statement]:
    name, known, kept = quoted(table), set(old_rows), set(rows)
    first_values, old_ids = Counter(row[0] for row in rows), {row[0] for row in old_rows}

    def where(row: Row) -> str:
        is_key = first_values[row[0]] == 1
        pairs = list(zip(columns, row, strict=True))[: 1 if is_key else None]
        return " AND ".join(f"{quoted(column)} IS {literal(value)}" for column, value in pairs)

    def insert(row: Row) -> str:
        return f"INSERT INTO {name} VALUES ({', '.join(map(literal, row))});"

    new = [row for row in rows if row not in known]
    for some in (_first_and_last(new), _first_and_last([row for row in rows if row in known])):
        for row in some:
            what = f"an unrelated row of {table}" if row in known else f"a row of {table}"
            ends = [f"{what}, {end}" for end, n in (("first", 0), ("last", -1)) if row is some[n]]
            delete = f"DELETE FROM {name} WHERE {where(row)};"
            missing = [f"{end}, missing" for end in ends]
            edits = [("missing row", f"{what} is missing", delete, missing, "")]
            edits.append(("repeated row", f"{what} is repeated", insert(row), [], ""))
            for column, value in zip(columns, row, strict=True):
                # An agent is free to choose the ID of a row that it adds.
                if row[0] in old_ids or column.lower() not in ("id", "rowid"):
                    change = f"{quoted(column)} = {literal(wrong(value))}"
                    sql = f"UPDATE {name} SET {change} WHERE {where(row)};"
                    parts = [f"{column} in {what}", *ends]
                    edits.append(
                        ("wrong field", f"{column} is wrong in {what}", sql, parts, column)
                    )
            for kind, description, sql, parts, column in edits:
                yield "damage" if row in known else kind, description, sql, parts, column
    newer = {row[0]: row for row in reversed(new)}
    for old in _first_and_last([row for row in old_rows if row not in kept]):
        undo = f"DELETE FROM {name} WHERE {where(newer[old[0]])}; " if old[0] in newer else ""
        what = f"a row of {table} is left as it was"
        yield "part left out", what, undo + insert(old), [f"the old rows of {table}"], ""


def _first_and_last(rows: list[Row]) -> list[Row]:
    return rows[:_ROWS_PER_TABLE] + rows[_ROWS_PER_TABLE:][-1:]
