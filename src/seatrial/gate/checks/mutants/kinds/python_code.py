"""Mutations of Python, found in its syntax tree and made in its text so that diffs stay small."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from seatrial.gate.checks.mutants.code import python
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator, spread
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.results import bucket

TOP_LEVEL = "the top level"

_NODES_PER_FUNCTION = 50
_MAX_SIDES = 10
_COMPARISONS = {
    b"<": "<=",
    b"<=": "<",
    b">": ">=",
    b">=": ">",
    b"==": "!=",
    b"!=": "==",
    b"in": "not in",
    b"not in": "in",
    b"is": "is not",
    b"is not": "is",
}
_OPERATORS = {b"+": "-", b"-": "+", b"and": "or", b"or": "and"}
_FACTORS = {b"*": "/", b"/": "*", b"//": "*"}
_BETWEEN = re.compile(rb"is not|not in|[<>=!]=|[<>+-]|\*\*?|//?|\b(in|is|and|or)\b")
_REMOVABLE = (
    ast.Expr,
    ast.AugAssign,
    ast.If,
    ast.For,
    ast.Raise,
    ast.Continue,
    ast.Break,
    ast.Delete,
)
_LEAVES = (ast.Raise, ast.Return, ast.Continue, ast.Break)
_MAX_RULES = 16


@mutator("python")
def mutate_python(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.programs:
        if tree := python.tree_of(deliverable):
            lines = Lines(deliverable)
            functions = _functions_by_line(tree)
            nodes = [node for node in python.nodes_of(tree) if node.lineno - 1 in lines.written]
            rules = [node for node in nodes if _is_a_rule(node, facts.instruction)][:_MAX_RULES]
            rules += [node for node in nodes if _is_a_boundary(node)][: _MAX_RULES - len(rules)]
            for node in _spread_over(nodes, functions):
                removal = _removal(node, lines, is_a_fix=deliverable.before is not None)
                for one in (*_edits(node, lines), *removal):
                    parts = {functions.get(node.lineno, TOP_LEVEL)}
                    if node in rules and one.kind in ("part left out", "comparison"):
                        parts.add(f"the rule at line {node.lineno}, column {node.col_offset + 1}")
                    yield replace(one, parts=frozenset(parts))


def _is_a_boundary(node: ast.AST) -> bool:
    orders = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
    return isinstance(node, ast.Compare) and any(isinstance(one, orders) for one in node.ops)


def _is_a_rule(node: ast.AST, instruction: str) -> bool:
    """A refusal or an early end, or a limit that the instruction gives. Tests often lack one."""
    if isinstance(node, ast.If):
        return not node.orelse and isinstance(node.body[-1], _LEAVES)
    sides = [node.left, *node.comparators] if isinstance(node, ast.Compare) else []
    limits = [s.value for s in sides if isinstance(s, ast.Constant) and type(s.value) is int]
    return any(n not in (0, 1) and re.search(rf"\b{n!r}\b", instruction) for n in limits)


def _functions_by_line(tree: ast.Module) -> dict[int, str]:
    functions = (n for n in ast.walk(tree) if isinstance(n, ast.FunctionDef | ast.AsyncFunctionDef))
    return {
        line: f"{node.name}() at line {node.lineno}"
        for node in functions
        for line in range(node.lineno, (node.end_lineno or node.lineno) + 1)
    }


def _spread_over(
    nodes: list[ast.stmt | ast.expr], functions: dict[int, str]
) -> Sequence[ast.stmt | ast.expr]:
    """However long the program is, some of each function."""
    groups = bucket(nodes, lambda node: functions.get(node.lineno, "")).values()
    needed = {node for group in groups for node in group[:_NODES_PER_FUNCTION]}
    return spread(nodes, needed.__contains__)


def _edits(node: ast.stmt | ast.expr, lines: Lines) -> Iterator[Mutation]:
    match node:
        case ast.Compare(left=left, comparators=others):
            yield from _swap("comparison", [left, *others], _COMPARISONS, lines)
        case ast.BoolOp(values=values):
            yield from _swap("branch", values, _OPERATORS, lines)
            yield from _one_side(node, lines)
        case ast.BinOp(left=left, right=right) if not (_is_text(left) or _is_text(right)):
            yield from _swap("arithmetic", [left, right], _OPERATORS, lines)
            if not any(isinstance(side, ast.List | ast.Tuple) for side in (left, right)):
                yield from _swap("factor", [left, right], _FACTORS, lines)
        case ast.Call(
            ast.Attribute(attr="get"), [first, ast.Call(ast.Attribute(attr="get"), [second, *_])]
        ):
            yield from _precedence(first, second, lines)
        case ast.Constant(value=bool(value)):
            yield from _rewrite("constant", node, str(not value), lines)
        case ast.Constant(value=int(value) | float(value)) if value < 1e100:
            yield from _rewrite("constant", node, repr(value + 1), lines)
        case ast.If(test=test) | ast.IfExp(test=test) if not python.is_main_guard(test):
            yield from _rewrite("branch", test, f"not ({ast.unparse(test)})", lines)
            yield from _never_taken(node, lines)


def _one_side(node: ast.BoolOp, lines: Lines) -> Iterator[Mutation]:
    for number, dropped in enumerate(node.values[:_MAX_SIDES]):
        rest = [value for value in node.values if value is not dropped]
        text = ast.unparse(ast.BoolOp(node.op, rest) if len(rest) > 1 else rest[0])
        what = f"`{python.shown(dropped, lines)}` is dropped from its condition"
        start, end = python.span_of(node, lines)
        key = f"{number}/{end - start}"
        yield lines.rewrite("one side", what, [(start, end, f"({text})")], key)


def _precedence(first: ast.expr, second: ast.expr, lines: Lines) -> Iterator[Mutation]:
    """Of a key, and the one that it falls back on."""
    one, other = ast.unparse(first), ast.unparse(second)
    splices = [(*python.span_of(first, lines), other), (*python.span_of(second, lines), one)]
    if one != other:
        yield lines.rewrite("precedence", f"`{other:.40}` comes before `{one:.40}`", splices)


def _never_taken(node: ast.If | ast.IfExp, lines: Lines) -> Iterator[Mutation]:
    """A lone ``if`` is left out whole, which comes to the same."""
    if node.orelse or lines.new[node.lineno - 1].lstrip().startswith(b"elif"):
        what = f"the case `{python.shown(node.test, lines)}` is not handled"
        yield lines.rewrite("special case", what, [(*python.span_of(node.test, lines), "False")])


def _is_text(node: ast.expr) -> bool:
    """Subtracting text only gives a TypeError, which any test catches."""
    is_literal = isinstance(node, ast.Constant) and isinstance(node.value, str | bytes)
    return is_literal or isinstance(node, ast.JoinedStr)


def _rewrite(kind: str, node: ast.expr, text: str, lines: Lines) -> Iterator[Mutation]:
    if node.lineno == node.end_lineno and node.end_col_offset:
        yield lines.edit(kind, node.lineno - 1, (node.col_offset, node.end_col_offset), text)


def _swap(
    kind: str, operands: list[ast.expr], swaps: dict[bytes, str], lines: Lines
) -> Iterator[Mutation]:
    for left, right in pairwise(operands):
        index = right.lineno - 1
        start = (left.end_col_offset or 0) if left.end_lineno == right.lineno else 0
        found = _BETWEEN.search(lines.new[index], start, right.col_offset)
        if found and found[0] in swaps:
            yield lines.edit(kind, index, found.span(), swaps[found[0]])


def _removal(node: ast.stmt | ast.expr, lines: Lines, *, is_a_fix: bool) -> Iterator[Mutation]:
    # In a new program, dropping an assignment only gives a NameError, which any test catches.
    stores = isinstance(node, ast.Assign) and (
        is_a_fix or not isinstance(node.targets[0], ast.Name)
    )
    start, end = node.lineno - 1, node.end_lineno or node.lineno
    first = lines.new[start]
    is_whole_lines = not first[: node.col_offset].strip() and not first.lstrip().startswith(b"elif")
    if (stores or isinstance(node, _REMOVABLE)) and is_whole_lines:
        yield lines.removal(start, end, first[: node.col_offset] + b"pass\n")
