"""What the mutators of Python share."""

import ast
import re
from collections.abc import Iterator

from seatrial.gate.checks.mutants.mutation import Lines
from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.deliverables.formats import parse_python

Function = ast.FunctionDef | ast.AsyncFunctionDef

_BOM = "\ufeff".encode()
# Tests are not expected to notice pacing, logging or tidying up.
_INCIDENTAL_CALL = re.compile(
    r"(?i)(^|\.)(sleep|close|flush|fsync|debug|info|warn|warning|exception|basicConfig)$|stderr"
)
_INCIDENTAL_NAME = re.compile(
    r"(?i)timeout|interval|delay|poll|sleep|chunk|buffer|indent|exist_ok|flush"
)


def tree_of(file: Deliverable) -> ast.Module | None:
    return parse_python(file.text.encode()) if file.kind == "python" else None


def nodes_of(tree: ast.AST) -> Iterator[ast.stmt | ast.expr]:
    """Those that bear on the result."""
    pending = [tree]  # A long chain of sums or of elifs is too deep for recursion.
    while pending:
        node = pending.pop()
        if not _is_incidental(node):
            pending += ast.iter_child_nodes(node)
            if isinstance(node, ast.stmt | ast.expr) and not is_main_guard(node):
                yield node


def is_main_guard(node: ast.AST) -> bool:
    test = node.test if isinstance(node, ast.If) else node
    return isinstance(test, ast.Compare) and ast.unparse(test.left) == "__name__"


def _is_incidental(node: ast.AST) -> bool:
    match node:
        case ast.Expr(value=ast.Call(func=function, keywords=keywords)):
            names = [ast.unparse(part) for part in (function, *(k.value for k in keywords))]
            return any(map(_INCIDENTAL_CALL.search, names))
        case ast.Expr(value=ast.Constant()) | ast.JoinedStr() | ast.Assert():
            return True
        case (
            ast.keyword(arg=str(name))
            | ast.Assign(targets=[ast.Name(id=name)], value=ast.Constant())
        ):
            return bool(_INCIDENTAL_NAME.search(name))
    return False


def span_of(node: ast.expr | ast.stmt, lines: Lines) -> tuple[int, int]:
    """In bytes from the start of the file."""

    def offset(line: int, column: int) -> int:
        mark = len(_BOM) if line == 1 and lines.new[0].startswith(_BOM) else 0
        return lines.offsets[line - 1] + mark + column

    end = offset(node.end_lineno or node.lineno, node.end_col_offset or 0)
    return offset(node.lineno, node.col_offset), end


def shown(node: ast.expr, lines: Lines) -> str:
    start, end = span_of(node, lines)
    first, column = lines.place(start)
    text = b"".join(lines.new[first : first + 3])[column : column + end - start]
    return " ".join(text.decode(errors="replace").split())[:60]


def indent_of(statement: ast.stmt, lines: Lines) -> str | None:
    """None if something else comes before it on its line."""
    before = lines.new[statement.lineno - 1][: statement.col_offset]
    return None if before.strip() else before.decode()


def written_functions(tree: ast.Module, lines: Lines) -> Iterator[Function]:
    """Those in which the solution wrote something."""
    for node in ast.walk(tree):
        if isinstance(node, Function):
            own = range(node.lineno - 1, node.end_lineno or node.lineno)
            if not lines.written.isdisjoint(own):
                yield node


def is_named(name: str, text: str) -> bool:
    """Whether a text speaks of a function, and does not merely have its name as a word."""
    return bool(re.search(rf"\b{re.escape(name)}[(`]", text))
