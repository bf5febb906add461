"""Changes to SQL: a statement, a constraint or a condition left out, and wider rights."""

import re
import sqlite3
from collections.abc import Iterator

from seatrial.gate.state.changes.change import Change, Region
from seatrial.gate.state.sentences import has_value

STATEMENT, CONSTRAINT, CONDITION, RIGHTS = "statement left out", "constraint", "condition", "rights"

WRITES = re.compile(
    rb"(?i)\b(create\s+(or\s+replace\s+|unique\s+|materialized\s+)?"
    rb"(table|index|view|trigger|role|user|database|schema|function|extension)"
    rb"|alter\s+(table|role|user|default|database|system)|drop\s+(table|index|view|role|user)"
    rb"|insert\s+(or\s+\w+\s+)?into|update\s+\S+(\s+\w+)?\s+set|delete\s+from|grant|revoke)\s"
)
_OF_THE_SCHEMA = re.compile(rb"(?i)create|alter|drop")
_BRACKETS = rb"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
_ACTIONS = rb"\s+on\s+(?:delete|update)\s+(?:cascade|restrict|set\s+null)"
_NAMED = rb"(?:constraint\s+\w+\s+)?"
_CONSTRAINT = re.compile(
    rb"(?i),\s*%b(?:unique|check)\s*%b" % (_NAMED, _BRACKETS)
    + rb"|,\s*%bforeign\s+key\s*%b\s*references\s+\S+?\s*%b(?:%b)*"
    % (_NAMED, _BRACKETS, _BRACKETS, _ACTIONS)
    + rb"|(?<!\bis)(?<!\bset)\s+not\s+null|(?<!\badd)\s+unique\b(?!\s*\()"
    + rb"|(?<!\badd)\s+%bcheck\s*%b" % (_NAMED, _BRACKETS)
    + rb"|(?<!\))\s+references\s+[\w.]+\s*(?:%b)?(?:%b)*" % (_BRACKETS, _ACTIONS)
    + rb"|(?<!\bset)(?<!\bby)\s+default\s+(?:'[^']*'|-?[\w.]+(?:\(\))?|%b)" % _BRACKETS
)
_LITERAL = re.compile(rb"'([^'\n]+)'|(?<![\w.$(])(\d+)(?![\w.])")


def changes_in(region: Region, instruction: str, *, schema_only: bool) -> Iterator[Change]:
    for statement in _statements(region):
        data = statement.data
        is_schema = _OF_THE_SCHEMA.match(data)
        if schema_only and not is_schema:
            continue
        if not re.match(rb"(?i)create\s+(table|database|schema)", data):
            yield statement.drop(STATEMENT, 0, len(data), "SELECT 1")
        if re.match(rb"(?i)(create|alter)\s+(table|unique)", data):
            for pattern in (_CONSTRAINT, re.compile(b"(?i)" + _ACTIONS)):
                yield from (_constraint(statement, found) for found in pattern.finditer(data))
        elif not re.search(rb"(?i)\b(end|between|group|order)\b|\$\$", data):
            ends = (
                re.search(rb"(?is).*(\s%b\s[^()]*)$" % word, data) for word in (b"where", b"and")
            )
            yield from (statement.drop(CONDITION, *end.span(1)) for end in ends if end)
        if found := re.search(rb"(?i)\bgrant\s+((?!all)[a-z, ]+?)\s+on\s", data):
            yield statement.replace(RIGHTS, *found.span(1), "ALL")
        yield from _literals(statement, instruction)


def _constraint(statement: Region, found: re.Match[bytes]) -> Change:
    column = re.search(rb"[(,]\s*(\w+)[^,]*$", statement.data[: found.start()])
    where = f" of {column[1].decode()}" if column and found[0][:1] != b"," else ""
    what = f"`{statement.shown(*found.span()).lstrip(', ')}`{where} is left out"
    return statement.change(CONSTRAINT, what, (*found.span(), ""))


def _literals(statement: Region, instruction: str) -> Iterator[Change]:
    stated = [
        found
        for found in _LITERAL.finditer(statement.data)
        if has_value(instruction, (found[1] or found[2]).decode(errors="replace"))
    ]
    for found in stated[:2] + stated[2:][-1:]:
        text = (found[1] or found[2]).decode(errors="replace")
        other = str(int(text) + 1) if text.isdecimal() else f"{text}2"
        yield statement.replace("value", *found.span(found.lastindex or 0), other)


def _statements(region: Region) -> Iterator[Region]:
    """Those that write. In a program, one also ends with the string that holds it."""
    data, position = region.data, 0
    while found := WRITES.search(data, position):
        start = found.start()
        quote = re.search(rb"""("{3}|'{3}|["'])\s*$""", data[max(0, start - 200) : start])
        limit = data.find(quote[1], start) if quote else -1
        limit = len(data) if limit < 0 else limit
        ends = (start + end.start() for end in re.finditer(b";", data[start:limit]))
        position = next((end for end in ends if _is_whole(data[start : end + 1])), limit)
        if not re.search(rb"(--|#)[^\n]*$", data[max(0, start - 200) : start]):
            yield region.part(start, start + len(data[start:position].rstrip()))
        else:
            position = found.end()


def _is_whole(data: bytes) -> bool:
    text = data.decode(errors="replace")
    is_sqlites_trigger = re.search(r"(?is)\btrigger\b.*\bbegin\b", text) and "$$" not in text
    if is_sqlites_trigger:
        return sqlite3.complete_statement(text)
    return text.count("$$") % 2 == 0 and text.count("'") % 2 == 0
