"""Mutations of code in any language but Python: by its syntax tree, or else word by word."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, chain, islice
from typing import TYPE_CHECKING

from seatrial.gate.checks.mutants.code import edits, shell, sql, trees, words
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator, spread
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.formats import suffix_of
from seatrial.results import bucket

if TYPE_CHECKING:
    from tree_sitter import Node

_LEXERS = {"cs": "csharp", "jl": "julia", "kt": "kotlin", "pl": "perl"}
_INCIDENTAL = re.compile(rb"(?i)sleep|timeout|^\s*(#include|set -|import |package |exit 0)")
_SQL_CLAUSE = re.compile(rb"(?i)\s*(and|having|order by|limit)\b[^;]*")


@mutator("other-code")
def mutate_other_code(facts: TaskFacts) -> Iterator[Mutation]:
    for file in facts.programs:
        if file.kind != "python" and file.text:
            lines, language = Lines(file), trees.language_of(file.path, file.after)
            blocks = _blocks(lines.new)
            by_words = _by_words(file, lines, facts.instruction)
            for one in _by_tree(file, lines, language) if language else by_words:
                block = blocks[(one.line or 1) - 1]
                yield replace(one, parts=frozenset([f"the block at line {block + 1}"]))


def _blocks(lines: list[bytes]) -> list[int]:
    """Where each line's block begins. In most languages, a function is one."""
    starts = (
        index if line[:1].strip() and not lines[index - 1].strip(b"}; \t\r\n") else 0
        for index, line in enumerate(lines)
    )
    return list(accumulate(starts, max))


def _by_tree(file: Deliverable, lines: Lines, language: str) -> Iterator[Mutation]:
    data, is_a_fix = file.text.encode(), bool(file.before)
    # Between a shell's double quotes there may be commands and sums.
    enters = _is_shell_code if language == "bash" else None
    nodes = list(trees.walk(trees.parse(language, data), enters))
    by_line = bucket(nodes, lambda node: lines.place(node.start_byte)[0])
    code = _without_text(data, nodes).splitlines(keepends=True)
    chosen = [index for index in spread(sorted(lines.written)) if index in by_line]
    for index in (index for index in chosen if not _INCIDENTAL.search(code[index])):
        found = (
            shell.at(node, lines, is_a_fix=is_a_fix)
            if language == "bash"
            else edits.at(node, lines, language, is_a_fix=is_a_fix)
            for node in by_line[index]
        )
        yield from islice(chain.from_iterable(found), 4 * words.MAX_PER_LINE)
    for name, start, end in filter(None, map(shell.inner_program, nodes if enters else ())):
        inner = words.blank(data[:start], b" ") + words.blanked(data[start:end], name)
        for index, line in _lines_of_code(lines, inner):
            yield from words.edits(lines, index, line, words.SQL if name == "sql" else words.CODE)


def _is_shell_code(node: "Node") -> bool:
    return node.type in ("string", "heredoc_redirect") or not trees.is_text(node)


def _without_text(data: bytes, nodes: list["Node"]) -> bytes:
    code = bytearray(data)
    for node in filter(trees.is_text, nodes):
        span = slice(node.start_byte, node.end_byte)
        code[span] = words.blank(data[span], b"_")
    return bytes(code)


def _by_words(file: Deliverable, lines: Lines, instruction: str) -> Iterator[Mutation]:
    data, suffix, is_sql = file.text.encode(), suffix_of(file.path), file.kind == "sql"
    code = words.blanked(data, _LEXERS.get(suffix, suffix), *trees.interpreter_words(data))
    for index, line in _lines_of_code(lines, code):
        yield from words.edits(lines, index, line, words.SQL if is_sql else words.CODE)
        yield from sql.edits(lines, index, line, instruction) if is_sql else ()
        if _is_a_clause(line) if is_sql else file.before and _is_a_statement(line):
            yield lines.removal(index, index + 1)


def _lines_of_code(lines: Lines, code: bytes) -> Iterator[tuple[int, bytes]]:
    split = code.splitlines(keepends=True)
    for index in spread([index for index in sorted(lines.written) if index < len(split)]):
        if split[index].strip() and not _INCIDENTAL.search(split[index]):
            yield index, split[index]


def _is_a_clause(line: bytes) -> bool:
    return bool(_SQL_CLAUSE.match(line)) and line.count(b"(") == line.count(b")")


def _is_a_statement(line: bytes) -> bool:
    has_a_block = re.search(rb"[{}]|\b(then|do|else)\b", line)
    is_whole = line.count(b"(") == line.count(b")")
    return line.rstrip().endswith((b";", b")")) and is_whole and not has_a_block
