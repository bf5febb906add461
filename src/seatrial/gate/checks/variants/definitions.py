"""The names that the solution made up, as opposed to those that a language or a tool fixes."""

import ast
import collections
import io
import re
from collections.abc import Iterator

from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.deliverables import formats

_PROTOCOLS = (dict, list, set, str, collections.deque, io.StringIO)
_CONVENTIONAL = {
    *(name for kind in _PROTOCOLS for name in dir(kind)),
    *"main self cls args kwargs app application init constructor new String Error".split(),
    *"toString equals hashCode compareTo ServeHTTP Len Less Swap fmt next stdout stderr".split(),
}
_MIMICS = r"scikit|sklearn|\bduck|drop-in|compatible with|same (api|interface) as|-(like|style) "
_PLAIN_BASES = {"object", "Exception", "ValueError", "Enum", "NamedTuple", "TypedDict", "BaseModel"}
_IN_CODE = re.compile(
    r"\b(?:function\*?|func(?: \([^)]*\))?|fn|def|class|struct|interface|enum)\s+(\w+)"
    r"|\bexports\.(\w+)\s*=|\bexport\s+(?:const|let)\s+(\w+)|\bthis\.(_\w+)\s*="
    r"|^(?:const\s+(\w+)\s*=\s*(?:async\s*)?\(.*=>|(\w+)\s*\(\)\s*\{)"
    r"|^[ \t]*(?:\w[\w<>\[\]:]*[ *&]+)+(\w+)\([^;()]*\)\s*\{",
    re.MULTILINE,
)
_IN_SQL = re.compile(
    r"(?i)\b(?:create\s+(?:or replace\s+|unique\s+)?(table|view|index|trigger|function)"
    r"|add\s+(column|constraint))\s+(?:if not exists\s+)?[\"`]?(\w+)"
)
_SQL_COLUMN = re.compile(r"(?i)[(,]\s*(\w+)\s+(?:integer|int|text|real|varchar|numeric|boolean)\b")
_IN_PROTO = re.compile(r"\b(?:message|service|rpc|enum)\s+(\w+)|\w\s+(\w+)\s*=\s*\d+\s*;")
_IN_COMMANDS = {
    "branch": r"\bgit (?:checkout -b|switch -c|branch) +(?!main\b|master\b)(\w[\w/-]+)",
    "tag": r"\bgit tag +(?:-a +)?([A-Za-z][\w.-]+)",
    "user": r"(?m)\buseradd\b[^\n&|;]* ([a-z][\w-]+) *(?:$|[&|;])",
    "group": r"(?m)\bgroupadd\b[^\n&|;]* ([a-z][\w-]+) *(?:$|[&|;])",
    "database": r"(?i)\b(?:create database|createdb) +([a-z]\w+)",
}
_LABELS = re.compile(
    r"\b(log_format|upstream|backend|frontend|acl)\s+([A-Za-z]\w+)\s*[\n{'\"]"
    r"|\b((?:keys_)?zone)=(\w+):"
)


def names(texts: TaskTexts) -> Iterator[tuple[str, str]]:
    """Each with the start of a sentence that says what it names."""
    for file in texts.work:
        if file.kind == "python" and (tree := formats.parse_python(file.text)):
            found = list(_in_python(tree, mimics=bool(texts.says(_MIMICS))))
        elif file.is_program or file.path.endswith(".proto"):
            pattern = _IN_PROTO if file.path.endswith(".proto") else _IN_CODE
            found = [("".join(groups), "definition") for groups in pattern.findall(file.text)]
        else:
            continue
        for name, noun in found:
            if name not in _CONVENTIONAL and not name.startswith(("__", "test", "Test")):
                yield name, f"The name of the {noun} in `{file.path}`"
    for source in texts.solution.values():
        for noun, command in _IN_COMMANDS.items():
            yield from ((name, f"The name of the {noun}") for name in re.findall(command, source))
        for made, added, name in _IN_SQL.findall(source):
            yield name, f"The name of the {(made or added).lower()}"
        if _IN_SQL.search(source):
            yield from ((name, "The name of the column") for name in _SQL_COLUMN.findall(source))


def labels(texts: TaskTexts) -> Iterator[tuple[str, str]]:
    """What a server's settings declare in one place, to refer to in another."""
    for source in texts.solution.values():
        for groups in _LABELS.findall(source):
            directive, label = filter(None, groups)
            if len(re.findall(rf"\b{label}\b", source)) > 1:
                yield label, f"The name of the `{directive}`"


def _in_python(tree: ast.Module, *, mimics: bool) -> Iterator[tuple[str, str]]:
    own = {node.name for node in tree.body if isinstance(node, ast.ClassDef)} | _PLAIN_BASES
    for node in tree.body:
        yield from _defined_by(node)
        if isinstance(node, ast.ClassDef):
            # A framework calls its subclasses' public members by names of its own.
            is_bound = mimics or any(ast.unparse(b).split(".")[-1] not in own for b in node.bases)
            members = [found for member in node.body for found in _defined_by(member)]
            members += [
                (part.attr, "attribute")
                for part in ast.walk(node)
                if isinstance(part, ast.Attribute) and isinstance(part.ctx, ast.Store)
                if isinstance(part.value, ast.Name) and part.value.id == "self"
            ]
            yield from (found for found in members if found[0][0] == "_" or not is_bound)


def _defined_by(node: ast.stmt) -> Iterator[tuple[str, str]]:
    if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
        yield node.name, "function"
        for parameter in (*node.args.args, *node.args.kwonlyargs):
            yield parameter.arg, f"parameter of `{node.name}`"
    elif isinstance(node, ast.ClassDef):
        yield node.name, "class"
    elif isinstance(node, ast.Assign | ast.AnnAssign):
        targets = node.targets if isinstance(node, ast.Assign) else [node.target]
        yield from ((one.id, "variable") for one in targets if isinstance(one, ast.Name))
