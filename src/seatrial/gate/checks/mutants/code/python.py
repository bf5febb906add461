"""What the mutators of Python share."""

import ast
import re
from collections.abc import Iterator

from seatrial.gate.checks.mutants.mutation import Lines
from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.deliverables.formats import parse_python

Function = ast.FunctionDef | ast.AsyncFunctionDef

_BOM = "\ufeff".encode()


def tree_of(file: Deliverable) -> ast.Module | None:
    return parse_python(file.text.encode()) if file.kind == "python" else None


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
