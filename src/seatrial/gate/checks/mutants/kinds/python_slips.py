"""Slips that real answers make in Python: a step forgotten, a near name, a lax pattern, a tie."""

import ast
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from seatrial.gate.checks.mutants.code import python
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator, spread
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.witnesses.likeness import states_an_order

# Each gives back a value of the kind that it was given, so the program still runs without it.
_TIDYING_METHODS = {"strip", "lstrip", "rstrip", "lower", "upper", "casefold", "replace", "copy"}
_TIDYING_FUNCTIONS = {"abs", "sorted", "reversed", "round"}
_NEAR_NAMES = {
    "any": "all",
    "all": "any",
    "min": "max",
    "max": "min",
    "ceil": "floor",
    "floor": "ceil",
    "fullmatch": "match",
    "rsplit": "split",
    "rfind": "find",
    "rpartition": "partition",
}
_TAKES_A_PATTERN = {"compile", "match", "fullmatch", "search", "findall", "finditer", "sub"}
_LAXER = {r"(?<![\\\[])\^": "", r"(?<!\\)(\$|\\Z)(?=['\"]*$)": "", r"\{\d+(,\d+)?\}": "+"}
_SPEAKS_OF_TIES = re.compile(
    r"(?i)\b(ties?|tied|tie-?break\w*|then by|stable)\b"
    r"|\b(equal|same)\b[^.]{0,60}\b(order|first|earli|alphabet|by name)"
)
_LAST_WINS = re.compile(
    r"(?i)\b(la(st|ter|test)|most recent)\b[^.]{0,40}\b(wins?|counts?|overrid|kept|used)"
)
_MAX_RULES = 12
_IGNORES_CASE = ("I", "IGNORECASE")


@mutator("python-slips")
def slip(facts: TaskFacts) -> Iterator[Mutation]:
    for file in facts.programs:
        if tree := python.tree_of(file):
            lines = Lines(file)
            nodes = [node for node in python.nodes_of(tree) if node.lineno - 1 in lines.written]
            for call in spread([node for node in nodes if isinstance(node, ast.Call)]):
                yield from _forgotten(call, lines)
                yield from _near_name(call, lines)
                yield from _lax_pattern(call, lines)
            for one in islice(_against_a_rule(nodes, lines, facts.instruction), _MAX_RULES):
                yield replace(one, parts=frozenset([one.description]))


def _against_a_rule(nodes: Sequence[ast.AST], lines: Lines, told: str) -> Iterator[Mutation]:
    """Where the instruction leaves these open, the other way is as right."""
    for node in nodes:
        if isinstance(node, ast.Call) and _SPEAKS_OF_TIES.search(told):
            yield from _other_tie(node, lines)
        if isinstance(node, ast.Call) and _name(node) == "sorted" and states_an_order(told):
            turned = f"{ast.unparse(node)}[::-1]"
            yield _replaced("order", "what is sorted comes in reverse", node, turned, lines)
        if isinstance(node, ast.Assign) and _LAST_WINS.search(told):
            yield from _first_wins(node, lines)


def _first_wins(node: ast.Assign, lines: Lines) -> Iterator[Mutation]:
    match node.targets:
        case [ast.Subscript(table, key)] if ast.unparse(table) not in ast.unparse(node.value):
            text = f"{ast.unparse(table)}.setdefault({ast.unparse(key)}, {ast.unparse(node.value)})"
            what = "the first value for a key is kept, and not the last"
            yield lines.rewrite("first wins", what, [(*python.span_of(node, lines), text)])


def _name(call: ast.Call) -> str:
    return str(getattr(call.func, "attr", getattr(call.func, "id", "")))


def _replaced(kind: str, what: str, node: ast.expr, text: str, lines: Lines) -> Mutation:
    return lines.rewrite(kind, what, [(*python.span_of(node, lines), text)], what)


def _forgotten(call: ast.Call, lines: Lines) -> Iterator[Mutation]:
    match call:
        case ast.Call(ast.Attribute(value, attr)) if attr in _TIDYING_METHODS:
            kept = f"({ast.unparse(value)})"
        case ast.Call(ast.Name(name), [value, *rest]) if name in _TIDYING_FUNCTIONS:
            whole = "int" if name == "round" and not rest else ""
            kept = f"{'list' if name in ('sorted', 'reversed') else whole}({ast.unparse(value)})"
        case _:
            return
    yield _replaced("step forgotten", f"`{_name(call)}` is not applied", call, kept, lines)


def _near_name(call: ast.Call, lines: Lines) -> Iterator[Mutation]:
    if other := _NEAR_NAMES.get(name := _name(call)):
        text = ast.unparse(call.func).removesuffix(name) + other
        yield _replaced("near name", f"`{name}` became `{other}`", call.func, text, lines)


def _lax_pattern(call: ast.Call, lines: Lines) -> Iterator[Mutation]:
    if ast.unparse(call.func) not in {f"re.{name}" for name in _TAKES_A_PATTERN} or not call.args:
        return
    pattern, *rest = call.args
    if isinstance(pattern, ast.Constant) and isinstance(old := pattern.value, str):
        for part, laxer in _LAXER.items():
            for found in re.finditer(part, old):
                new = old[: found.start()] + laxer + old[found.end() :]
                what = f"the pattern lacks the `{found[0]}` at {found.start() + 1}"
                yield _replaced("pattern", what, pattern, repr(new), lines)
    for flag in (*rest, *(word.value for word in call.keywords)):
        if isinstance(flag, ast.Attribute) and flag.attr in _IGNORES_CASE:
            yield _replaced("pattern", "the pattern minds letter case", flag, "0", lines)


def _other_tie(call: ast.Call, lines: Lines) -> Iterator[Mutation]:
    key = next((word.value for word in call.keywords if word.arg == "key"), None)
    if key is None or _name(call) not in ("sorted", "sort", "min", "max"):
        return
    splices = []
    if isinstance(key, ast.Lambda) and isinstance(key.body, ast.Tuple) and key.body.elts[1:]:
        shorter = ast.unparse(ast.Tuple(key.body.elts[:-1], ast.Load()))
        splices.append((*python.span_of(key.body, lines), shorter))
        yield lines.rewrite("tie", "ties stay in the order given", splices.copy(), "given")
    if len(call.args) == 1:
        turned = f"list({ast.unparse(call.args[0])})[::-1]"
        splices.append((*python.span_of(call.args[0], lines), turned))
        yield lines.rewrite("tie", "ties go to the later item", splices, "later")
