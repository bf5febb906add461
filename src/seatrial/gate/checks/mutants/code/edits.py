"""Mutations of one operator, constant, condition or statement in a syntax tree."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from seatrial.gate.checks.mutants.code import words
from seatrial.gate.checks.mutants.code.trees import child, is_text, parent_type, text_of, walk
from seatrial.gate.checks.mutants.mutation import Lines, Mutation

if TYPE_CHECKING:
    from tree_sitter import Node

_BINARY = ("binary_expression", "binary")
_UNPARSED = ("token_tree", "ERROR")
"""The arguments of a Rust macro, and what the grammar could not follow."""
_LOGICAL = ("&&", "||", "and", "or")
_NUMBER_TYPE = re.compile(
    r"^(number|integer|float)$|^(number|int|integer|float|decimal_\w+)_literal$"
)
_WHOLE_PART = re.compile(r"[-+]?(?!0[xXbBoO])(\d{1,18})(?!\d)")
_BLOCKS = {"program", "block", "statement_block", "compound_statement", "statement_list"}
_BLOCKS |= {"switch_case", "switch_default", "case_statement", "switch_block_statement_group"}
_BLOCKS |= {"constructor_body", "body_statement", "then", "else", "do", "block_body"}
_STEPS = {"expression_statement", "assignment_statement", "inc_statement", "dec_statement"}
_STEPS |= {"break_statement", "continue_statement", "throw_statement", "operator_assignment"}
_STEPS_OF_A_FIX = {"return_statement", "if_statement", "echo_statement", "defer_statement"}
_STEPS_OF_A_FIX |= {"call", "assignment", "lexical_declaration", "variable_declaration"}
# Tests are not expected to notice logging, tidying up or tuning.
_INCIDENTAL_STEP = re.compile(
    r"(?i)\b(f?close|f?flush|free|delete\b(?! \w+[.\[])|reserve|sync_with_stdio|tie|super"
    r"|\w*assert\w*|log(ger)?\.\w+|console\.(error|warn|debug)|stderr|cerr|eprint(ln)?"
    r"|System\.err|perror)\b|^['\"]"
)
_CONDITIONALS = {"if_statement", "if_expression", "ternary_expression", "conditional_expression"}
_CONDITIONALS |= {"if", "elsif", "if_modifier", "conditional", "else_if_clause"}
_WRAPPERS = ("parenthesized_expression", "parenthesized_statements", "condition_clause")


def at(node: "Node", lines: Lines, language: str, *, is_a_fix: bool) -> Iterator[Mutation]:
    if not node.child_count or node.type in ("true", "false"):
        yield from _of_a_token(node, lines)
    if node.type in _BINARY and text_of(child(node, "operator")) in _LOGICAL:
        yield from one_side(node, lines)
    if node.is_named and node.type in _CONDITIONALS:
        yield from _never_taken(node, lines, "0" if language in ("c", "cpp") else "false")
    if node.type in _STEPS or (is_a_fix and node.type in _STEPS_OF_A_FIX):
        yield from _left_out(node, lines, is_a_fix=is_a_fix)


def edit(kind: str, node: "Node", lines: Lines, text: str) -> Mutation:
    """For a node within one line."""
    index, start = lines.place(node.start_byte)
    return lines.edit(kind, index, (start, start + node.end_byte - node.start_byte), text)


def swapped(node: "Node", lines: Lines, swaps: words.Swaps) -> Iterator[Mutation]:
    word = text_of(node)
    for kind, table in swaps.items():
        if word in table and not _would_join(node, lines, table[word]):
            yield edit(kind, node, lines, table[word])


def one_side(node: "Node", lines: Lines) -> Iterator[Mutation]:
    sides = [side for side in node.named_children if "comment" not in side.type]
    if len(sides) == 2:
        left, right = sides
        spans = {
            "left": (left.start_byte, right.start_byte),
            "right": (left.end_byte, node.end_byte),
        }
        for (side, span), dropped in zip(spans.items(), sides, strict=True):
            what = f"`{' '.join(text_of(dropped).split()):.60}` is dropped from its condition"
            yield lines.rewrite("one side", what, [(*span, "")], f"{side}{span[1] - span[0]}")


def _of_a_token(node: "Node", lines: Lines) -> Iterator[Mutation]:
    index, start = lines.place(node.start_byte)
    if node.type == "preproc_arg":
        body = (node.text or b"").splitlines()[0] if node.text else b""
        yield from words.edits(lines, index, b" " * start + words.blanked(body, "c"), words.CODE)
    elif node.is_named and _NUMBER_TYPE.search(node.type):
        found = _WHOLE_PART.match(text_of(node))
        if found and not _is_part_of_a_type(node):
            span = (start + found.start(1), start + found.end(1))
            yield lines.edit("constant", index, span, str(int(found[1]) + 1))
    elif node.type in ("true", "false", "boolean") or _is_an_operator(node, lines):
        yield from swapped(node, lines, words.CODE)


def _is_part_of_a_type(node: "Node") -> bool:
    """Or the name of a tuple's field, as in ``pair.0``."""
    return parent_type(node) in ("field_expression", "literal_type")


def _is_an_operator(node: "Node", lines: Lines) -> bool:
    parent = node.parent
    if node.is_named or not parent:
        return False
    if parent.type in _UNPARSED:
        index, start = lines.place(node.start_byte)
        return bool(
            re.match(rb"\s\S+\s", lines.new[index][max(start - 1, 0) :][: len(node.type) + 2])
        )
    joins_text = node.type == "+" and _has_text(parent)  # Subtracting text is no near miss.
    return parent.type in _BINARY and not joins_text


def _has_text(sum_: "Node") -> bool:
    operands = walk(sum_, lambda node: node.type in _BINARY)
    return any("string" in node.type for node, _ in zip(operands, range(30), strict=False))


def _would_join(node: "Node", lines: Lines, text: str) -> bool:
    """Whether it would make another token, as ``a+-b`` would give ``a--b``."""
    index, end = lines.place(node.end_byte - 1)
    return text.encode() + lines.new[index][end + 1 : end + 2] in (
        b"--",
        b"++",
        b"/*",
        b"//",
        b"**",
    )


def _never_taken(node: "Node", lines: Lines, false: str) -> Iterator[Mutation]:
    """The condition stays, so that no variable is left unused, which some compilers refuse."""
    test = child(node, "condition")
    if test and test.type in _WRAPPERS and test.named_children:
        test = child(test, "value") or test.named_children[-1]
    if (
        test
        and not re.search(r"^let_|declaration", test.type)
        and "require.main" not in text_of(test)
    ):
        what = f"the case `{' '.join(text_of(test).split()):.60}` is not handled"
        splices = [(test.start_byte, test.start_byte, f"{false} && (")]
        yield lines.rewrite("special case", what, [*splices, (test.end_byte, test.end_byte, ")")])


def _left_out(node: "Node", lines: Lines, *, is_a_fix: bool) -> Iterator[Mutation]:
    if parent_type(node) not in _BLOCKS or (not is_a_fix and _is_idle_or_needed(node)):
        return
    if node.type != "return_statement" or not _ends_a_function(node):
        yield from whole_line(node, lines)


def whole_line(node: "Node", lines: Lines) -> Iterator[Mutation]:
    """Leaves out a statement that has a line to itself."""
    index, start = lines.place(node.start_byte)
    line, end = lines.new[index], start + node.end_byte - node.start_byte
    if end <= len(line) and not line[:start].strip() and re.match(rb";?\s*($|//|#)", line[end:]):
        yield lines.removal(index, index + 1)


def _is_idle_or_needed(node: "Node") -> bool:
    """Without its exports or its call of ``main``, a program does nothing at all."""
    text = text_of(node)
    code = "".join(
        text_of(part) for part in walk(node) if not part.child_count and not is_text(part)
    )
    is_wiring = re.match(r"(module\.)?exports\b|main\(", code)
    return bool(is_wiring or _INCIDENTAL_STEP.search(text.partition('"')[0] or text))


def _ends_a_function(node: "Node") -> bool:
    block = node.parent
    if block and block.type == "statement_list":
        block = block.parent
    return bool(block and re.search("function|method", parent_type(block)))
