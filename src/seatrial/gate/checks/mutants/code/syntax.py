"""Telling, without running it, that a change has broken a program's syntax."""

import re
import sqlite3
from contextlib import closing

from seatrial.gate.checks.mutants.code import trees
from seatrial.gate.deliverables import formats

_SQL_SYNTAX_ERROR = re.compile(r"syntax error|incomplete input|join type")


def breaks(path: str, old: bytes | None, new: bytes | None) -> bool:
    if not (old and new):
        return False
    if language := trees.language_of(path, old):
        return trees.count_errors(language, new) > trees.count_errors(language, old)
    if formats.kind_of(path, old) == "sql":
        return len(_sql_errors(new)) > len(_sql_errors(old))
    return formats.breaks_python(path, old, new)


def _sql_errors(data: bytes) -> list[str]:
    """By SQLite, so a statement in another dialect has an error both before and after."""
    errors, statement = [], ""
    with closing(sqlite3.connect(":memory:")) as database:
        database.set_authorizer(_only_selects)
        pieces = data.decode(errors="replace").split(";")
        for number, piece in enumerate(pieces, 1):
            statement += f"{piece}\n;" if number == len(pieces) else f"{piece};"
            if sqlite3.complete_statement(statement):
                try:
                    database.execute(f"EXPLAIN {statement}")
                except sqlite3.Error as error:
                    errors.append(str(error))
                statement = ""
    return [error for error in errors if _SQL_SYNTAX_ERROR.search(error)]


def _only_selects(action: int, *_: object) -> int:
    """Some pragmas act as soon as they are read, even under EXPLAIN."""
    return sqlite3.SQLITE_OK if action == sqlite3.SQLITE_SELECT else sqlite3.SQLITE_IGNORE
