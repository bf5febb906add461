"""Mutations of code in any other language, by its text."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, islice

from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator, spread
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.formats import comment_mark

_SPACED = {
    "comparison": {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
    | {"===": "!==", "!==": "==="},
    "branch": {"&&": "||", "||": "&&", "true": "false", "false": "true"},
    "arithmetic": {"+": "-", "-": "+"},
}
_SWAPS = {
    "code": _SPACED,
    "sql": {
        "comparison": _SPACED["comparison"] | {"=": "<>", "<>": "="},
        "branch": {"and": "OR", "or": "AND", "desc": "ASC", "distinct": "", "left": ""},
    },
    # In a shell, < and > redirect, and && often only chains.
    "shell": {
        "comparison": {"-lt": "-le", "-le": "-lt", "-gt": "-ge", "-ge": "-gt", "-eq": "-ne"}
        | {"-ne": "-eq", "==": "!=", "!=": "==", "-z": "-n"},
    },
}
_MAX_PER_LINE = 50
_STRING = re.compile(rb""""(\\.|[^"\\])*"|'(\\.|[^'\\])*'|/\*.*""")
_TOKEN = re.compile(rb"(?<=\s)(-[a-z]{1,2}|[<>=!&|+-]{1,3})(?=\s)|\b[A-Za-z]+\b")
_NUMBER = re.compile(rb"(?<![\w.$&{])\d{1,18}(?![\w.>])")
_INCIDENTAL = re.compile(rb"(?i)sleep|timeout|^\s*(\*|#!|#include|set -|import |package |exit 0)")
_SQL_CLAUSE = re.compile(rb"(?i)\s*(and|having|order by|limit)\b[^;]*")


@mutator("other-code")
def mutate_other_code(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.programs:
        if deliverable.kind != "python":
            lines = Lines(deliverable)
            blocks = _blocks(lines.new)
            for index in spread(sorted(lines.written)):
                parts = frozenset([f"the block at line {blocks[index] + 1}"])
                yield from (replace(one, parts=parts) for one in _at(deliverable, lines, index))


def _blocks(lines: list[bytes]) -> list[int]:
    """Where each line's block begins. In most languages, a function is one."""
    starts = (
        index if line[:1].strip() and not lines[index - 1].strip(b"}; \t\r\n") else 0
        for index, line in enumerate(lines)
    )
    return list(accumulate(starts, max))


def _at(deliverable: Deliverable, lines: Lines, index: int) -> Iterator[Mutation]:
    # Blanked, not removed, so that positions still match.
    code = _STRING.sub(lambda found: b"_" * len(found[0]), lines.new[index])
    code = re.split(rb"(?:^|\s)" + re.escape(comment_mark(deliverable.path).encode()), code)[0]
    if code.strip() and not _INCIDENTAL.search(code):
        yield from islice(_mutate_line(deliverable.kind, lines, index, code), _MAX_PER_LINE)
        if _is_removable(deliverable.kind, code, is_a_fix=bool(deliverable.before)):
            yield lines.removal(index, index + 1)


def _mutate_line(language: str, lines: Lines, index: int, code: bytes) -> Iterator[Mutation]:
    for token in _TOKEN.finditer(code):
        word = token[0].decode().lower() if language == "sql" else token[0].decode()
        for kind, swaps in _SWAPS[language].items():
            if word in swaps:
                yield lines.edit(kind, index, token.span(), swaps[word])
    for number in _NUMBER.finditer(code):
        yield lines.edit("constant", index, number.span(), str(int(number[0]) + 1))


def _is_removable(language: str, code: bytes, *, is_a_fix: bool) -> bool:
    if language == "sql":
        return bool(_SQL_CLAUSE.match(code)) and code.count(b"(") == code.count(b")")
    is_one_statement = code.rstrip().endswith((b";", b")")) or language == "shell"
    return (
        is_a_fix and is_one_statement and not re.search(rb"[{}]|\b(fi|then|do|done|else)\b", code)
    )
