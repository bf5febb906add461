"""Mutations of a shell script, where ``<`` and ``>`` redirect, and ``&&`` often only chains."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from seatrial.gate.checks.mutants.code import edits, words
from seatrial.gate.checks.mutants.code.trees import child, parent_type, text_of, walk
from seatrial.gate.checks.mutants.mutation import Lines, Mutation

if TYPE_CHECKING:
    from tree_sitter import Node

_TESTS: words.Swaps = {
    "comparison": {"-lt": "-le", "-le": "-lt", "-gt": "-ge", "-ge": "-gt", "-eq": "-ne"}
    | {"-ne": "-eq", "=": "!=", "==": "!=", "!=": "==", "-z": "-n"},
}
_STATEMENTS = ("command", "pipeline", "list", "redirected_statement", "test_command")
_STATEMENTS_OF_STATE = ("variable_assignment", "declaration_command", "unset_command")
_BLOCKS = {"program", "compound_statement", "do_group", "subshell", "case_item"}
_BLOCKS |= {"if_statement", "elif_clause", "else_clause"}
_INTERPRETER = re.compile(r"(?:^|/)(python|node|perl|ruby|[gm]?awk|sqlite|psql|mysql|jq)[\d.]*$")
_LEXERS = {"node": "javascript", "mawk": "awk", "sqlite": "sql", "psql": "sql", "mysql": "sql"}


def at(node: "Node", lines: Lines, *, is_a_fix: bool) -> Iterator[Mutation]:
    if node.type in ("word", "number"):
        yield from _numbers(node, lines)
    if not node.child_count and _is_an_operator(node):
        yield from edits.swapped(node, lines, words.CODE if _is_arithmetic(node) else _TESTS)
    if _joins_conditions(node):
        yield from edits.one_side(node, lines)
    if node.type in ("if_statement", "elif_clause"):
        yield from _never_taken(node, lines)
    is_a_statement = node.type in _STATEMENTS + _STATEMENTS_OF_STATE
    if is_a_fix and is_a_statement and parent_type(node) in _BLOCKS:
        yield from edits.whole_line(node, lines)


def inner_program(node: "Node") -> tuple[str, int, int] | None:
    """The language and the span of a program that is quoted for another, such as awk, to run."""
    command, start, end = node.parent, node.start_byte, node.end_byte
    if node.type == "raw_string" and re.search(rb"[{\n]", node.text or b""):
        start, end = start + 1, end - 1
    elif node.type == "heredoc_body" and command and command.parent:
        command = child(command.parent, "body")
    else:
        return None
    if not command or command.type != "command":
        return None
    found = _INTERPRETER.search(text_of(child(command, "name")))
    if not found or not _is_its_program(node, command, found[1]):
        return None
    return _LEXERS.get(found[1], found[1]), start, end


def _is_its_program(node: "Node", command: "Node", interpreter: str) -> bool:
    """And not its data."""
    is_a_filter = interpreter.endswith(("awk", "jq"))
    if node.type == "raw_string":
        return is_a_filter or "sql" in interpreter or text_of(node.prev_sibling) in ("-c", "-e")
    arguments = [text_of(word) for word in command.children_by_field_name("argument")]
    reads_code = "-" in arguments or all(word.startswith("-") for word in arguments)
    return "sql" in interpreter or (reads_code and not is_a_filter)


def _numbers(node: "Node", lines: Lines) -> Iterator[Mutation]:
    index, start = lines.place(node.start_byte)
    end = start + node.end_byte - node.start_byte
    for found in words.NUMBER.finditer(lines.new[index], start, end + 1):
        if found.end() <= end:
            yield lines.edit("constant", index, found.span(), str(int(found[0]) + 1))


def _is_an_operator(node: "Node") -> bool:
    if node.parent and node.parent.type == "command":
        return text_of(child(node.parent, "name")) in ("test", "[", "expr")
    is_a_sign = not node.is_named and parent_type(node) == "binary_expression"
    return is_a_sign or node.type == "test_operator"


def _is_arithmetic(node: "Node") -> bool:
    holder = node.parent
    while holder and holder.type.endswith("_expression"):
        holder = holder.parent
    return bool(holder and any(part.type in ("((", "$((") for part in holder.children[:2]))


def _joins_conditions(node: "Node") -> bool:
    if node.type == "binary_expression":
        return text_of(child(node, "operator")) in ("&&", "||")
    if node.type != "list":
        return False
    parts = walk(node, lambda part: part.type == "list")
    return all(part.type in ("list", "test_command", "&&", "||") for part in parts)


def _is_a_test(node: "Node") -> bool:
    return node.is_named and node.type != "comment"


def _never_taken(node: "Node", lines: Lines) -> Iterator[Mutation]:
    before_then = next((n for n, part in enumerate(node.children) if part.type == "then"), 0)
    if tests := [part for part in node.children[:before_then] if _is_a_test(part)]:
        test = tests[-1]
        what = f"the case `{' '.join(text_of(test).split()):.60}` is not handled"
        yield lines.rewrite("special case", what, [(test.start_byte, test.end_byte, "false")])
