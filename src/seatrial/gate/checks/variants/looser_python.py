"""Looser forms of an assertion in Python. Each drops one demand, and keeps the rest."""

import ast
import re
from collections.abc import Callable, Iterator

from seatrial.gate.checks.variants.demand import Demand
from seatrial.gate.deliverables.formats import parse_python
from seatrial.gate.results import Replacement

_Change = tuple[ast.expr | ast.stmt, str]
"""A node, and the text to put in its place."""
_Claim = tuple[ast.expr, ast.expr | None, str, ast.expr | None]
_Source = Callable[[ast.AST], str]

_SEARCHES = ("source-search", "unstated-name")
_PARSED = "json.loads({})"
# What to compare in place of each side.
_READINGS = {
    "final-newline": ("{}.rstrip()", _PARSED),
    "whitespace": (_PARSED, "[json.loads(row) for row in {}.splitlines()]"),
    "key-order": (_PARSED, "sorted({})"),
    "number-form": (_PARSED,),
    "csv-quoting": ("list(csv.reader({}.splitlines()))",),
    "result-order": ("_in_any_order({})",),
}
_IN_ANY_ORDER = '''def _in_any_order(value):
    """Equal for results that differ only in the order of their outermost lists, or lines."""
    if isinstance(value, dict):
        return {key: _in_any_order(item) for key, item in value.items()}
    items = value.splitlines() if isinstance(value, (str, bytes)) else value
    if not isinstance(items, list) or any(isinstance(item, (int, float)) for item in items):
        return value
    return sorted(items, key=lambda i: repr(sorted(i.items()) if isinstance(i, dict) else i))

'''
_ON_THE_FILE = {
    "unstated-mode": r"st_mode|S_IMODE|X_OK|st_[ug]id|owner|mode",
    "size": r"len\(|size",
}


def ways(demand: Demand, file: str, text: str, line: int) -> Iterator[list[Replacement]]:
    tree = parse_python(text)
    statements = [n for n in ast.walk(tree) if isinstance(n, ast.stmt)] if tree else []
    around = [n for n in statements if n.lineno <= line <= (n.end_lineno or 0)]
    if not tree or not around or "\r" in text:
        return

    def source(node: ast.AST) -> str:
        return ast.get_source_segment(text, node) or ""

    for node, new in _changes(demand, tree, around[-1], source):
        if new == "pass" and (test := _test_of_nothing_else(tree, node)):
            yield [_removing(file, text, test)]
        yield [_replacing(file, text, node, new), *_needs(file, text, tree, new)]
    if demand.kind == "unstated-name" and demand.swap and demand.swap.old.startswith("_"):
        yield from _without_private_name(file, text, tree, demand.swap.old)


def _without_private_name(
    file: str, text: str, tree: ast.Module, name: str
) -> Iterator[list[Replacement]]:
    """A test of the solution's private helper is one that no other answer can pass."""

    def uses(node: ast.AST) -> bool:
        return any(name in (getattr(n, "attr", ""), getattr(n, "id", "")) for n in ast.walk(node))

    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    tests = [node for node in functions if node.name.startswith("test")]
    changes = [_removing(file, text, test) for test in tests if uses(test)]
    if not 0 < len(changes) < len(tests):
        return
    for node in tree.body:
        if isinstance(node, ast.ImportFrom) and name in (alias.name for alias in node.names):
            rest = ast.ImportFrom(
                node.module, [a for a in node.names if a.name != name], node.level
            )
            changes.append(
                _replacing(file, text, node, ast.unparse(rest) if rest.names else "pass")
            )
    yield changes


def _changes(
    demand: Demand, tree: ast.Module, statement: ast.stmt, source: _Source
) -> Iterator[_Change]:
    kind, word = demand.kind, demand.swap.old if demand.swap else demand.subject
    if kind == "unstated-message":
        for call in _contexts(tree, statement):
            if isinstance(call, ast.Call) and call.args and word.lower() in source(call).lower():
                yield call, f"{source(call.func).removesuffix('Regex')}({source(call.args[0])})"
    for claim in _claims(statement):
        yield from _of_claim(demand, statement, claim, source)
    if kind in _SEARCHES:
        yield from _out_of_lists(tree, word, source)


def _contexts(tree: ast.Module, statement: ast.stmt) -> Iterator[ast.expr]:
    """A failure to raise is laid at a ``with``, or at the line within it."""
    for node in ast.walk(tree):
        if isinstance(node, ast.With) and statement in (node, *node.body):
            yield from (item.context_expr for item in node.items)


def _of_claim(
    demand: Demand, statement: ast.stmt, parts: _Claim, source: _Source
) -> Iterator[_Change]:
    claim, left, operator, right = parts
    kind, said = demand.kind, source(claim)
    seeks_word = operator == "in" and demand.swap and demand.swap.old.lower() in said.lower()
    is_on_the_file = kind in _ON_THE_FILE and re.search(_ON_THE_FILE[kind], said)
    if is_on_the_file or (kind in _SEARCHES and seeks_word):
        yield _dropped(statement, claim, source)
    elif kind == "unstated-message" and seeks_word and right:
        # On standard output, the words may be all that tells a complaint from an answer.
        if re.search(r"stderr|\berr|exc|\(e\)|message|detail", source(right)):
            yield _claiming(statement, claim, f"{_operand(right, source)}.strip()")
    elif operator == "==" and left and right:
        yield from (_claiming(statement, claim, t) for t in _unequal(demand, left, right, source))
    elif kind == "number-form" and said.startswith("isinstance("):
        yield claim, re.sub(r"\b(int|float)\)$", "(int, float))", said)


def _claims(statement: ast.stmt) -> Iterator[_Claim]:
    """What an assertion says, part by part: the node, and its two sides if it compares."""
    parts: list[ast.expr] = []
    match statement:
        case ast.Assert(test=ast.BoolOp(op=ast.And(), values=values)):
            parts = values
        case ast.Assert(test=test):
            parts = [test]
        case ast.Expr(ast.Call(ast.Attribute(attr=name), [left, right, *_]) as call):
            if name in ("assertEqual", "assertListEqual", "assertDictEqual", "assertIn"):
                yield call, left, "in" if name == "assertIn" else "==", right
    for part in parts:
        match part:
            case ast.Compare(left, [ast.Eq() | ast.In() as operator], [right]):
                yield part, left, "in" if isinstance(operator, ast.In) else "==", right
            case _:
                yield part, None, "", None


def _unequal(demand: Demand, left: ast.expr, right: ast.expr, source: _Source) -> Iterator[str]:
    """What to claim in place of an equality."""
    a, b = _operand(left, source), _operand(right, source)
    for reading in _READINGS.get(demand.kind, ()):
        one, other = (
            (a, b) if reading.startswith("{}") or "{}." in reading else map(source, (left, right))
        )
        yield f"{reading.format(one)} == {reading.format(other)}"
    if demand.kind == "last-digit":
        yield f"math.isclose(float({source(left)}), float({source(right)}), rel_tol=1e-9)"
    if demand.kind == "extra-field":
        if re.search(r"^(set|sorted|list)\(|\.keys\(\)", a):
            yield f"set({source(left)}) >= set({source(right)})"
        else:
            yield f"{{key: {a}[key] for key in {b} if key in {a}}} == {b}"
    if demand.subject == f"exit-{b}" and demand.allowed_by:
        yield f"{a} != 0"
    if demand.kind == "unstated-value" and demand.swap:
        for mine, literal in ((a, right), (b, left)):
            is_the_word = isinstance(literal, ast.Constant) and literal.value == demand.swap.old
            if is_the_word and demand.allowed_by and demand.swap.new.lower() == "other":
                yield f'isinstance({mine}, str) and {mine} != ""'


def _operand(node: ast.expr, source: _Source) -> str:
    is_tight = isinstance(node, ast.Name | ast.Call | ast.Attribute | ast.Subscript)
    is_tight = is_tight or isinstance(node, ast.List | ast.Dict | ast.Set)
    is_one_literal = isinstance(node, ast.Constant) and "\n" not in source(node)
    return source(node) if is_tight or is_one_literal else f"({source(node)})"


def _claiming(statement: ast.stmt, claim: ast.expr, new: str) -> _Change:
    return (claim, new) if isinstance(statement, ast.Assert) else (statement, f"assert {new}")


def _dropped(statement: ast.stmt, claim: ast.expr, source: _Source) -> _Change:
    test = statement.test if isinstance(statement, ast.Assert) else None
    if isinstance(test, ast.BoolOp) and claim in test.values:
        return test, " and ".join(source(part) for part in test.values if part is not claim)
    return statement, "pass"


def _out_of_lists(tree: ast.Module, word: str, source: _Source) -> Iterator[_Change]:
    """The word may be one of several that a loop looks for."""
    for node in ast.walk(tree):
        if isinstance(node, ast.List) and all(isinstance(e, ast.Constant) for e in node.elts):
            for item in node.elts if len(node.elts) > 1 else ():
                if isinstance(item, ast.Constant) and item.value == word:
                    yield (
                        node,
                        re.sub(rf"{re.escape(source(item))},?\s*", "", source(node), count=1),
                    )


def _test_of_nothing_else(tree: ast.Module, statement: ast.AST) -> ast.stmt | None:
    """Without that statement, it would be a test that cannot fail."""
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.name.startswith("test"):
            rest = [part for part in node.body if part is not statement]
            is_idle = all(isinstance(part, ast.Assign) or _is_a_docstring(part) for part in rest)
            if statement in node.body and is_idle:
                return node
    return None


def _is_a_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _removing(file: str, text: str, node: ast.stmt) -> Replacement:
    lines, start = text.split("\n"), _start(node)
    while start > 1 and not lines[start - 2].strip():
        start -= 1
    return Replacement(file, start, "\n".join(lines[start - 1 : node.end_lineno]) + "\n", "")


def _replacing(file: str, text: str, node: ast.expr | ast.stmt, new: str) -> Replacement:
    lines = text.encode().split(b"\n")[node.lineno - 1 : node.end_lineno]
    start, end = lines[0][: node.col_offset].decode(), lines[-1][node.end_col_offset :].decode()
    old, changed = b"\n".join(lines).decode() + "\n", f"{start}{new}{end}\n"
    if changed.strip() == "pass":  # It is needed only if it is the whole of a block.
        rest = text.split("\n")
        del rest[node.lineno - 1 : node.end_lineno]
        changed = "" if parse_python("\n".join(rest)) else changed
    return Replacement(file, node.lineno, old, changed)


def _needs(file: str, text: str, tree: ast.Module, new: str) -> Iterator[Replacement]:
    """The imports and the helper that some new code uses."""
    imported = {
        a.name for n in tree.body if isinstance(n, ast.Import) for a in n.names if not a.asname
    }
    body = [
        node
        for node in tree.body
        if not _is_a_docstring(node)
        if not (isinstance(node, ast.ImportFrom) and node.module == "__future__")
    ]
    for module in sorted(set(re.findall(r"\b(json|csv|math)\.", new)) - imported):
        yield Replacement(file, _start(body[0]), "", f"import {module}\n")
    if "_in_any_order(" in new and "def _in_any_order(" not in text:
        first = next(n for n in body if not isinstance(n, ast.Import | ast.ImportFrom))
        yield Replacement(file, _start(first), "", f"{_IN_ANY_ORDER}\n")


def _start(node: ast.stmt) -> int:
    return min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
