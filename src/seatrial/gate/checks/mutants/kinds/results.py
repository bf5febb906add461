"""A function's result keeps its shape, and its numbers are all zero or all doubled."""

import ast
import re
import textwrap
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from seatrial.gate.checks.mutants.code import python, trees
from seatrial.gate.checks.mutants.code.trees import child, text_of
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, Splice, mutator
from seatrial.gate.deliverables.facts import TaskFacts

if TYPE_CHECKING:
    from tree_sitter import Node

Factors = Mapping[str, tuple[int, str]]
"""For each kind of mutation, by how much it multiplies, and the word for that."""

_FACTORS = {"zeros": (0, "zero"), "scaled": (2, "doubled")}
_PYTHON_HELPER = Path(__file__).with_suffix(".py.in")
_NUMERIC_CALL = re.compile(
    r"(^|\.)(sum|len|round|abs|int|float|divmod|pow|count|mean|sqrt)$|^(np|math)\."
)
_MAX_FOLLOWED = 100
_PASSES_ON = ("list", "tuple", "dict", "sorted", "min", "max")
_NUMBER = (
    r"(?:(?:unsigned|signed|long) )*(?:int|long|double|float|unsigned"
    r"|(?:std::)?(?:s?size|u?int\d+)_t|[iuf](?:\d+|size)|u?int\d*|float\d+)"
)
_SCALED = {
    "cpp": (
        rf"(?:std::)?vector<{_NUMBER}>",
        "[](TYPE v_) { for (auto &n_ : v_) n_ *= BY; return v_; }(VALUE)",
    ),
    "go": (
        rf"\[\]{_NUMBER}",
        (
            "func(v TYPE) TYPE { w := append(v[:0:0], v...); "
            "for i := range w { w[i] *= BY }; return w }(VALUE)"
        ),
    ),
    "java": (
        r"(?:int|long|double)\[\]",
        "java.util.Arrays.stream(VALUE).map(n_ -> n_ * BY).toArray()",
    ),
    "rust": (
        rf"Vec<{_NUMBER}>",
        "{ let v: TYPE = VALUE; v.into_iter().map(|n| n * BY).collect() }",
    ),
}
"""For each typed language, its list of numbers, and how to scale one."""
_ANY_VALUE = (
    '(function scale(vANY)ANY { return typeof v === "number" ? v * BY '
    ": Array.isArray(v) ? v.map(scale) "
    ": v && v.constructor === Object "
    "? Object.keys(v).reduce((oANY, k) => (o[k] = scale(v[k]), o), {}) "
    ": v; })(VALUE)"
)


@mutator("results")
def change_results(facts: TaskFacts) -> Iterator[Mutation]:
    return scaled_by(_FACTORS, facts)


def scaled_by(factors: Factors, facts: TaskFacts) -> Iterator[Mutation]:
    """Of the functions that the instruction names, or of all if it names none."""
    found: list[tuple[str, Mutation]] = []
    for file in (file for file in facts.programs if file.text):
        if tree := python.tree_of(file):
            found += _in_python(tree, Lines(file), factors)
        elif language := trees.language_of(file.path, file.after):
            root = trees.parse(language, file.text.encode())
            found += _in_a_tree(root, Lines(file), language, factors)
    named = [one for name, one in found if python.is_named(name, facts.instruction)]
    yield from named or (one for _, one in found)


def _mutation(
    kind: str, word: str, name: str, lines: Lines, splices: list[Splice]
) -> tuple[str, Mutation]:
    return name, lines.rewrite(kind, f"each number that {name}() returns is {word}", splices)


def _in_python(tree: ast.Module, lines: Lines, factors: Factors) -> Iterator[tuple[str, Mutation]]:
    for function in python.written_functions(tree, lines):
        last = function.body[-1]
        if not (isinstance(last, ast.Return) and last.value) or function.name == "main":
            continue
        indent, declared = python.indent_of(last, lines), function.returns
        is_declared = declared and re.search(r"\b(int|float)\b", ast.unparse(declared))
        if indent is None or isinstance(last.value, ast.Constant):
            continue
        if is_declared or _holds_numbers(last.value, function, set()):
            top, (start, end) = lines.offsets[last.lineno - 1], python.span_of(last.value, lines)
            for kind, (factor, word) in factors.items():
                helper = textwrap.indent(_PYTHON_HELPER.read_text(), indent)
                splices = [
                    (start, start, " _scaled(("),
                    (end, end, f"), {factor})"),
                    (top, top, helper),
                ]
                yield _mutation(kind, word, function.name, lines, splices)


def _holds_numbers(value: ast.expr, function: python.Function, seen: set[ast.expr]) -> bool:
    """Where there is no sign of that, the mutant might mean the same as the solution."""
    if value in seen or len(seen) > _MAX_FOLLOWED:
        return False
    seen.add(value)
    parts: list[ast.expr] = []
    match value:
        case ast.Constant(value=constant):
            return type(constant) in (int, float)
        case ast.BinOp(op=ast.Sub() | ast.Div() | ast.FloorDiv() | ast.Pow()):
            return True
        case ast.BinOp(left=left, right=right):
            is_text = any(isinstance(getattr(side, "value", 0), str) for side in (left, right))
            parts = [] if is_text else [left] if isinstance(left, ast.List) else [left, right]
        case ast.Call(func=callee, args=arguments):
            if _NUMERIC_CALL.search(name := ast.unparse(callee)):
                return True
            parts = arguments if name in _PASSES_ON else []
        case ast.List(elts=parts) | ast.Tuple(elts=parts) | ast.Dict(values=parts):
            pass
        case (
            ast.ListComp(elt=part)
            | ast.GeneratorExp(elt=part)
            | ast.DictComp(value=part)
            | ast.Subscript(value=part)
            | ast.IfExp(body=part)
        ):
            parts = [part]
        case ast.Name(id=name):
            parts = list(_values_of(name, function))
    return any(_holds_numbers(part, function, seen) for part in parts[::-1])


def _values_of(name: str, function: python.Function) -> Iterator[ast.expr]:
    """What is assigned to a variable, or put into it."""
    for node in ast.walk(function):
        match node:
            case (
                ast.Assign(targets=[target, *_], value=value)
                | ast.AugAssign(target=target, value=value)
                | ast.Call(func=ast.Attribute(value=target, attr="append"), args=[value])
            ):
                holder = target.value if isinstance(target, ast.Subscript) else target
                if isinstance(holder, ast.Name) and holder.id == name:
                    yield value


def _in_a_tree(
    root: "Node", lines: Lines, language: str, factors: Factors
) -> Iterator[tuple[str, Mutation]]:
    for function in filter(trees.is_function, trees.walk(root)):
        name, value = _name_of(function), _result_of(function, language)
        first, last = lines.place(function.start_byte)[0], lines.place(function.end_byte - 1)[0]
        if not value or name in ("", "main") or lines.written.isdisjoint(range(first, last + 1)):
            continue
        declared = text_of(child(function, "type", "result", "return_type")).lstrip(": ")
        if "*" in text_of(child(function, "declarator")).partition("(")[0]:
            continue
        if form := _form(language, declared, value, function):
            point = ".0" if language == "rust" and re.search(r"\bf\d", declared) else ""
            for kind, (factor, word) in factors.items():
                text = form.replace("BY", f"{factor}{point}").replace("TYPE", declared)
                before, after = text.split("VALUE")
                start, end = value.start_byte, value.end_byte
                yield _mutation(
                    kind, word, name, lines, [(start, start, before), (end, end, after)]
                )


def _name_of(function: "Node") -> str:
    holder = function.parent if trees.parent_type(function) == "variable_declarator" else function
    name = text_of(child(holder or function, "name", "declarator"))
    return name.partition("(")[0].strip("*& ")


def _result_of(function: "Node", language: str) -> "Node | None":
    """What its last statement returns, unless that is a plain literal."""
    last = child(function, "body")
    holders = ("block", "statement_block", "compound_statement", "statement_list")
    is_returned = language == "rust" or bool(last and last.type not in holders)
    while last and (last.type in (*holders, "expression_statement") or "return" in last.type):
        is_returned = is_returned or "return" in last.type
        parts = [part for part in last.named_children if "comment" not in part.type]
        last = parts[-1] if parts else None
    if not (last and is_returned) or re.search(r"statement|initializer|loop|while|for_", last.type):
        return None
    return None if re.fullmatch(r"[-\d.]+|nil|null|true|false", text_of(last)) else last


def _form(language: str, declared: str, value: "Node", function: "Node") -> str | None:
    if language in ("javascript", "typescript", "tsx"):
        if not (
            re.search(r"\bnumber\b", declared) if declared else _seems_numeric(value, function)
        ):
            return None
        return _ANY_VALUE.replace("ANY", "" if language == "javascript" else ": any")
    if re.fullmatch(_NUMBER, declared):
        return "(VALUE) * BY"
    pattern, form = _SCALED.get(language, ("(?!)", ""))
    return form if re.fullmatch(pattern, declared) else None


def _seems_numeric(value: "Node", function: "Node") -> bool:
    """For JavaScript, which declares no types."""
    if value.type == "identifier":
        name = re.escape(text_of(value))
        return bool(
            re.search(rf"\b{name}(\s*=\s*-?\d|\+\+|\.push\([^\"'`\n]*[*/-])", text_of(function))
        )
    nodes = list(trees.walk(value))
    is_a_test = text_of(child(value, "operator")) in (
        "<",
        "<=",
        ">",
        ">=",
        "===",
        "!==",
        "==",
        "&&",
        "!",
    )
    if (
        is_a_test
        or any(map(trees.is_text, nodes))
        or re.search(r"\.(sort|some|every|filter)\(", text_of(value))
    ):
        return False
    return any(node.type in ("*", "/", "-", "%") or text_of(node) == "Math" for node in nodes)
