"""Renaming the local variables of Python functions, without changing what they do."""

import ast
import re
from typing import TypeGuard

from seatrial.gate.deliverables.formats import parse_python

_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef)
# Code with these can see its own variables' names.
_LOOKS_AT_NAMES = re.compile(
    r"\b(locals|f_locals|co_varnames|currentframe|_getframe)\b|\b(vars|dir|eval|exec)\s*\("
    r"|=\s*[}!:]"
)


def rename_locals(source: str) -> str:
    tree = parse_python(source)
    if tree is None or _LOOKS_AT_NAMES.search(source):
        return source
    lines = source.encode().splitlines(keepends=True)
    uses = [node for function in _outer_functions(tree) for node in _local_uses(function, source)]
    for node in sorted(uses, key=lambda node: (node.lineno, node.col_offset), reverse=True):
        line, end = lines[node.lineno - 1], node.col_offset + len(node.id.encode())
        if line[node.col_offset : end] != node.id.encode():
            return source  # Before Python 3.12, positions inside an f-string can be wrong.
        lines[node.lineno - 1] = line[:end] + b"_value" + line[end:]
    return b"".join(lines).decode()


def _outer_functions(tree: ast.Module) -> list[ast.AST]:
    classes = [node for node in tree.body if isinstance(node, ast.ClassDef)]
    return [
        node
        for body in (tree.body, *(c.body for c in classes))
        for node in body
        if isinstance(node, _SCOPES)
    ]


def _local_uses(function: ast.AST, source: str) -> list[ast.Name]:
    """Names that this function binds by plain assignment, and in no other way."""
    assert isinstance(function, _SCOPES)
    inside = [node for statement in function.body for node in ast.walk(statement)]
    if any(isinstance(node, (*_SCOPES, ast.ClassDef, ast.Lambda)) for node in inside):
        return []
    names = [node for node in inside if isinstance(node, ast.Name)]
    in_loops = {n for c in inside if isinstance(c, ast.comprehension) for n in ast.walk(c.target)}
    bound = {node.id for node in names if isinstance(node.ctx, ast.Store) and node not in in_loops}
    # Parameters, imports, globals and the like hold their names as plain strings.
    others = " ".join(
        str(value)
        for node in ast.walk(function)
        if not isinstance(node, ast.Name | ast.Constant | ast.Attribute | ast.keyword)
        for _, value in ast.iter_fields(node)
        if isinstance(value, str) or isinstance(node, ast.Global | ast.Nonlocal)
    )
    # Libraries such as pandas and DuckDB look up the caller's variables by names in a string.
    others += " ".join(f" {node.value!s}" for node in inside if _is_string(node))
    safe = {
        name for name in bound - set(re.findall(r"\w+", others)) if f"{name}_value" not in source
    }
    return [node for node in names if node.id in safe]


def _is_string(node: ast.AST) -> TypeGuard[ast.Constant]:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)
