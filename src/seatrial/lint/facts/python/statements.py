"""Walking through statements."""

import ast
import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any

from seatrial.lint.facts.python import members, outcomes
from seatrial.lint.facts.python.expressions import assign, evaluate
from seatrial.lint.facts.python.operators import binary
from seatrial.lint.facts.python.trace import Definition, Frame
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Claim,
    Data,
    DictValue,
    Function,
    ListValue,
    Namespace,
    Number,
    Outside,
    Text,
    Value,
    elements,
    leaves,
    most_telling,
    truth_of,
)

_CATCHES_ASSERTIONS = re.compile(r"\b(Exception|BaseException|AssertionError)\b")
_CATCHES_ABSENCE = re.compile(r"Key|File|OS|IO|Import|Module|Attr|Conn")


def execute(frame: Frame, block: list[ast.stmt]) -> None:
    for statement in block:
        if walk := _STATEMENTS.get(type(statement)):
            walk(frame, statement)


def decorator_names(node: Definition | ast.ClassDef) -> list[str]:
    calls = (item.func if isinstance(item, ast.Call) else item for item in node.decorator_list)
    return [ast.unparse(call) for call in calls]


def _assert(frame: Frame, node: ast.Assert) -> None:
    if isinstance(node.test, ast.Constant | ast.Tuple):
        # `assert False` belongs to the branch that it is in. The others can never fail.
        if outcomes.fails([node]):
            frame.trace.checks += 1
        return
    with frame.asserting(node):
        frame.trace.insist(truth_of(evaluate(frame, node.test)))


def _if(frame: Frame, node: ast.If) -> None:
    if "__main__" in frame.source.line(frame.place(node).line):
        execute(frame, node.body if frame.lookup("__is_script__") else [])
        return
    must_be_false = outcomes.fails(node.body)
    must_be_true = outcomes.fails(node.orelse) or (outcomes.rewards(node.body) and not node.orelse)
    if must_be_true != must_be_false:
        with frame.asserting(node):
            claim = truth_of(evaluate(frame, node.test))
            frame.trace.insist(claim if must_be_true else claim.negated())
    else:
        earlier = len(frame.trace.asked)
        evaluate(frame, node.test)
        frame.trace.tolerate(Claim(tuple(frame.trace.asked[earlier:])))
    # The next test of an `elif` is an alternative to this one.
    is_chained = len(node.orelse) == 1 and isinstance(node.orelse[0], ast.If)
    frame.branching += 1
    execute(frame, node.body)
    with frame.trace.leniently(is_chained and not must_be_false):
        execute(frame, node.orelse)
    frame.branching -= 1


def _for(frame: Frame, node: ast.For) -> None:
    values = evaluate(frame, node.iter)
    repeats = not isinstance(values, ListValue | DictValue | Data)
    frame.branching += 1
    outer, frame.trace.looping = frame.trace.looping, frame.trace.looping or repeats
    for value in elements(values):
        assign(frame, node.target, value)
        execute(frame, node.body)
    frame.trace.looping = outer
    execute(frame, node.orelse)
    frame.branching -= 1


def _while(frame: Frame, node: ast.While) -> None:
    evaluate(frame, node.test)
    frame.branching += 1
    outer, frame.trace.looping = frame.trace.looping, True
    execute(frame, node.body)
    frame.trace.looping = outer
    frame.branching -= 1


def _try(frame: Frame, node: ast.Try) -> None:
    trace = frame.trace
    forgiving = [handler for handler in node.handlers if not outcomes.fails(handler.body)]
    caught = " ".join(ast.unparse(h.type) if h.type else "Exception" for h in forgiving)
    swallows = bool(_CATCHES_ASSERTIONS.search(caught))
    # A failure that skips some credit is not forgiven, and neither is one that is only retried.
    is_lenient = (swallows or _CATCHES_ABSENCE.search(caught)) and not _costs_credit(node)
    outer, trace.swallowed = trace.swallowed, trace.swallowed or swallows
    with trace.leniently(bool(is_lenient) and not trace.looping):
        execute(frame, node.body)
    trace.swallowed = outer
    if len(forgiving) < len(node.handlers):
        trace.checks += 1
    frame.branching += 1
    for handler in node.handlers:
        frame.names[handler.name or "_"] = UNKNOWN
        with trace.leniently():
            execute(frame, handler.body)
    frame.branching -= 1
    execute(frame, node.orelse + node.finalbody)


@lru_cache(64)  # A helper is walked once for each call.
def _costs_credit(node: ast.Try) -> bool:
    return any(outcomes.gives_credit(inner) for part in node.body for inner in ast.walk(part))


def _with(frame: Frame, node: ast.With) -> None:
    is_expected_to_fail = False
    for item in node.items:
        value = evaluate(frame, item.context_expr)
        is_expected_to_fail |= isinstance(value, Data) and "message" in value.traits
        if item.optional_vars:
            assign(frame, item.optional_vars, value)
    with frame.trace.leniently(is_expected_to_fail):
        execute(frame, node.body)


def _assign(frame: Frame, node: ast.Assign | ast.AnnAssign) -> None:
    value = _scored(frame, node, node.value) if node.value else UNKNOWN
    for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
        if isinstance(target, ast.Name) and frame.branching and target.id in frame.names:
            assign(frame, target, _either(value, frame.names[target.id]))
        else:
            assign(frame, target, value)


def _scored(frame: Frame, statement: ast.stmt, node: ast.expr) -> Value:
    """The value of an assignment. A claim that goes into the score is as good as asserted."""
    is_a_test = isinstance(node, ast.Compare | ast.BoolOp | ast.IfExp | ast.Call | ast.List)
    if not frame.trace.is_script or not is_a_test or not outcomes.gives_credit(statement):
        return evaluate(frame, node)
    with frame.asserting(statement):
        value = evaluate(frame, node)
        for part in leaves(value):
            frame.trace.insist(part if isinstance(part, Claim) else Claim())
    return value


def _either(new: Value, old: Value) -> Value:
    """What a variable holds after a branch that may not have been taken."""
    are_numbers = isinstance(new, Number) and isinstance(old, Number)
    return UNKNOWN if are_numbers else most_telling([new, old])


def _update(frame: Frame, node: ast.AugAssign) -> None:
    change = _scored(frame, node, node.value)
    if isinstance(node.target, ast.Name):
        old = frame.lookup(node.target.id) or UNKNOWN
        is_count = isinstance(old, Number) and isinstance(change, Number)
        frame.names[node.target.id] = (
            UNKNOWN if is_count else binary(frame, old, type(node.op), change, node)
        )


def _return(frame: Frame, node: ast.Return) -> None:
    frame.results.append(evaluate(frame, node.value) if node.value else UNKNOWN)


def _expression(frame: Frame, node: ast.Expr) -> None:
    evaluate(frame, node.value)
    line = frame.source.line(frame.place(node).line)
    if "fail(" in line:
        frame.trace.count_check()
    if re.search(r"\b(sys\.)?exit\(", line):
        frame.trace.leave(frame.place(node))


def _raise(frame: Frame, node: ast.Raise) -> None:
    frame.trace.count_check()
    if "SystemExit" in frame.source.line(frame.place(node).line):
        evaluate(frame, node.exc or ast.Constant(None))
        frame.trace.leave(frame.place(node))


def _import(frame: Frame, node: ast.Import) -> None:
    for alias in node.names:
        module = frame.trace.import_module(alias.name, frame.place(node))
        top = alias.name.partition(".")[0]
        is_whole = alias.asname or top == alias.name
        frame.names[alias.asname or top] = module if is_whole else Outside(top)


def _import_from(frame: Frame, node: ast.ImportFrom) -> None:
    place = frame.place(node)
    module = frame.trace.import_module(node.module, place) if node.module else None
    for alias in node.names:
        if module is None:
            value = frame.trace.import_module(alias.name, place)
        elif alias.name == "*":
            frame.names |= module.names if isinstance(module, Namespace) else {}
            continue
        else:
            value = members.attribute(frame.trace, module, alias.name, frame.place(alias))
        frame.names[alias.asname or alias.name] = value


def _define(frame: Frame, node: Definition) -> None:
    is_running = False

    def run(arguments: list[Value], keywords: dict[str, Value]) -> Value:
        nonlocal is_running
        if is_running:
            return UNKNOWN
        is_running, inner = True, frame.child(node)
        try:
            inner.names = _parameters(frame, node, arguments, keywords)
            execute(inner, node.body)
        finally:
            is_running = False
        shared = (name for part in node.body if isinstance(part, ast.Global) for name in part.names)
        frame.names |= {name: inner.names.get(name, UNKNOWN) for name in shared}
        return _result(inner.results)

    names = [argument.arg for argument in node.args.args]
    frame.names[node.name] = Function(run, takes_self=names[:1] in (["self"], ["cls"]))


def _result(results: list[Value]) -> Value:
    constants = {
        r.text if isinstance(r, Text) else r.number for r in results if isinstance(r, Text | Number)
    }
    value = most_telling(results)
    return UNKNOWN if len(constants) > 1 and isinstance(value, Text | Number) else value


def _parameters(
    frame: Frame, node: Definition, arguments: list[Value], keywords: dict[str, Value]
) -> dict[str, Value]:
    spec = node.args
    names = [argument.arg for argument in (*spec.posonlyargs, *spec.args)]
    only_named = [argument.arg for argument in spec.kwonlyargs]
    defaults = [
        *zip(names[::-1], spec.defaults[::-1], strict=False),
        *zip(only_named, spec.kw_defaults, strict=True),
    ]
    values = dict.fromkeys([*names, *only_named], UNKNOWN)
    values |= {name: evaluate(frame, default) for name, default in defaults if default}
    values |= dict(zip(names, arguments, strict=False)) | keywords
    if spec.vararg:
        values[spec.vararg.arg] = ListValue(arguments[len(names) :])
    if spec.kwarg:
        extra = [name for name in keywords if name not in (*names, *only_named)]
        entries = {name: (Text(name, frame.place(node)), keywords[name]) for name in extra}
        values[spec.kwarg.arg] = DictValue(entries)
    return values


def _class(frame: Frame, node: ast.ClassDef) -> None:
    inner = frame.child()
    execute(inner, node.body)
    bases = [evaluate(frame, base) for base in node.bases]
    inherited = {
        k: v for base in bases if isinstance(base, Namespace) for k, v in base.names.items()
    }
    frame.names[node.name] = Namespace(inherited | inner.names, is_class=True)


def _match(frame: Frame, node: ast.Match) -> None:
    for case in node.cases:
        execute(frame, case.body)


_STATEMENTS: dict[type, Callable[[Frame, Any], None]] = {
    ast.Assert: _assert,
    ast.Assign: _assign,
    ast.AnnAssign: _assign,
    ast.AugAssign: _update,
    ast.Expr: _expression,
    ast.Raise: _raise,
    ast.Return: _return,
    ast.If: _if,
    ast.For: _for,
    ast.AsyncFor: _for,
    ast.While: _while,
    ast.Try: _try,
    ast.With: _with,
    ast.AsyncWith: _with,
    ast.Match: _match,
    ast.Import: _import,
    ast.ImportFrom: _import_from,
    ast.FunctionDef: _define,
    ast.AsyncFunctionDef: _define,
    ast.ClassDef: _class,
}
