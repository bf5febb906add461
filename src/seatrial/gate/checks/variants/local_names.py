"""Renaming the local variables of Python functions, without changing what they do."""

import ast
import re

from seatrial.gate.deliverables.formats import parse_python

_Function = ast.FunctionDef | ast.AsyncFunctionDef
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


def _outer_functions(tree: ast.Module) -> list[_Function]:
    members = [node for one in tree.body if isinstance(one, ast.ClassDef) for node in one.body]
    return [node for node in (*tree.body, *members) if isinstance(node, _Function)]


def _local_uses(function: _Function, source: str) -> list[ast.Name]:
    """Names that this function binds by plain assignment, and in no other way."""
    inside = [node for statement in function.body for node in ast.walk(statement)]
    if any(isinstance(node, _Function | ast.ClassDef | ast.Lambda) for node in inside):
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
    constants = (node.value for node in inside if isinstance(node, ast.Constant))
    others += "".join(f" {value}" for value in constants if isinstance(value, str))
    safe = bound - set(re.findall(r"\w+", others))
    safe -= {name for name in safe if f"{name}_value" in source}
    return [node for node in names if node.id in safe]
