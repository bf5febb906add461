"""Working out expressions."""

import ast
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from seatrial.lint.facts.python import calls, comparisons, members
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library import call_outside
from seatrial.lint.facts.python.operators import binary, concatenated
from seatrial.lint.facts.python.trace import Frame, OutOfStepsError
from seatrial.lint.facts.python.values import (
    MAX_ITEMS,
    MAX_NAMES,
    MAX_TEXT,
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
    all_of,
    any_of,
    data_in,
    elements,
    followed,
    most_telling,
    text_of,
    truth_of,
)

_Comprehension = ast.ListComp | ast.SetComp | ast.GeneratorExp | ast.DictComp


def evaluate(frame: Frame, node: ast.expr) -> Value:
    frame.trace.steps_left -= 1
    if frame.trace.steps_left < 0:
        raise OutOfStepsError
    work_out = _EXPRESSIONS.get(type(node))
    value = work_out(frame, node) if work_out else UNKNOWN
    if isinstance(value, Data):
        frame.trace.terms.update((value.origin.name, *value.keys))
    return value


def assign(frame: Frame, target: ast.expr, value: Value) -> None:
    if isinstance(target, ast.Name):
        if isinstance(value, Data) and value.form not in ("class", "function"):
            value = replace(value, label=target.id)
        frame.names[target.id] = value
    elif isinstance(target, ast.Tuple | ast.List):
        parts = value.items if isinstance(value, ListValue) else []
        if len(parts) != len(target.elts):
            parts = [data_in(value) or UNKNOWN] * len(target.elts)
        for inner, part in zip(target.elts, parts, strict=True):
            assign(frame, inner, part)
    elif isinstance(target, ast.Subscript):
        _assign_item(frame, target, value)
    elif isinstance(target, ast.Attribute):
        owner = evaluate(frame, target.value)
        if isinstance(owner, Namespace):
            owner.names[target.attr] = value


def _assign_item(frame: Frame, target: ast.Subscript, value: Value) -> None:
    owner, key = evaluate(frame, target.value), evaluate(frame, target.slice)
    if isinstance(owner, DictValue):
        members.store(owner, key, value)
    elif isinstance(owner, Outside) and owner.name == "os.environ":
        call_outside(frame.trace, "os.putenv", Arguments([key, value], {}, frame.place(target)))
    elif isinstance(owner, Data):
        frame.trace.give([key])  # A column that the tests add is their own.


def _constant(frame: Frame, node: ast.Constant) -> Value:
    value = node.value
    if isinstance(value, str | bytes):
        text = value if isinstance(value, str) else value.decode("latin-1")
        text = text[:MAX_TEXT].encode(errors="replace").decode()
        frame.trace.terms.add(text[:100])
        return Text(text, frame.place(node))
    if isinstance(value, bool):
        return Claim()
    if isinstance(value, int | float) and abs(value) < sys.float_info.max:
        return Number(float(value), frame.place(node))
    return UNKNOWN


def _name(frame: Frame, node: ast.Name) -> Value:
    return frame.lookup(node.id) or Outside(node.id)


def _formatted(frame: Frame, node: ast.JoinedStr) -> Value:
    parts = [part.value if isinstance(part, ast.FormattedValue) else part for part in node.values]
    return concatenated(frame, [evaluate(frame, part) for part in parts], node)


def _how_many(nodes: Sequence[ast.expr | None]) -> int:
    are_texts = all(isinstance(n, ast.Constant) and isinstance(n.value, str) for n in nodes)
    return MAX_NAMES if are_texts else MAX_ITEMS


def _spread(frame: Frame, nodes: list[ast.expr]) -> list[Value]:
    values = []
    for node in nodes[: _how_many(nodes)]:
        if isinstance(node, ast.Starred):
            value = evaluate(frame, node.value)
            values += value.items if isinstance(value, ListValue) else [UNKNOWN]
        else:
            values.append(evaluate(frame, node))
    return followed(values)


def _table(frame: Frame, node: ast.Dict) -> Value:
    table = DictValue({})
    for key, written in zip(node.keys[: _how_many(node.keys)], node.values, strict=False):
        value = evaluate(frame, written)
        if key:
            members.store(table, evaluate(frame, key), value)
        elif isinstance(value, DictValue):
            table.entries |= value.entries
    return table


def _subscript(frame: Frame, node: ast.Subscript) -> Value:
    owner = evaluate(frame, node.value)
    if isinstance(node.slice, ast.Slice):
        value, offset = data_in(owner) or UNKNOWN, node.slice.lower
    else:
        value = members.item(frame.trace, owner, evaluate(frame, node.slice))
        offset = node.slice.right if isinstance(node.slice, ast.BinOp) else None
    # `rows[1:]` and `rows[i + 1]` are how tests compare each row with the next.
    is_next = isinstance(offset, ast.Constant) and offset.value == 1
    return value.derived(trait="neighbour") if is_next and isinstance(value, Data) else value


def _compare(frame: Frame, node: ast.Compare) -> Value:
    values = [evaluate(frame, part) for part in (node.left, *node.comparators)]
    claims = []
    for position, written in enumerate(node.comparators):
        left, right = values[position : position + 2]
        way = comparisons.OPERATORS[type(node.ops[position])]
        if isinstance(written, ast.Constant) and isinstance(written.value, bool | None):
            needs_a_value = (way == "==") == (written.value is not None)
            claims.append(truth_of(left) if needs_a_value else truth_of(left).negated())
        else:
            claims.append(comparisons.compare(frame.trace, left, way, right, frame.place(node)))
    return all_of(claims)


def _boolean(frame: Frame, node: ast.BoolOp) -> Value:
    values = []
    with frame.trace.guarding():
        for position, part in enumerate(node.values):
            with frame.trace.leniently(position > 0 and isinstance(node.op, ast.Or)):
                values.append(evaluate(frame, part))
            frame.trace.tolerate(truth_of(values[-1]))
    claims = list(map(truth_of, values))
    if isinstance(node.op, ast.And):
        return all_of(claims)
    if any(isinstance(value, Claim) for value in values):
        return any_of(claims)
    value = most_telling(values)
    return replace(value, needs=None) if isinstance(value, Data) else value


def _unary(frame: Frame, node: ast.UnaryOp) -> Value:
    value = evaluate(frame, node.operand)
    if isinstance(node.op, ast.Not):
        return truth_of(value).negated()
    if isinstance(node.op, ast.USub) and isinstance(value, Number):
        return Number(-value.number, value.place)
    return value


def _conditional(frame: Frame, node: ast.IfExp) -> Value:
    claim = truth_of(evaluate(frame, node.test))
    with frame.trace.guarding():
        frame.trace.tolerate(claim)
        values = [evaluate(frame, node.body), evaluate(frame, node.orelse)]
    is_credit = isinstance(values[0], Number) and text_of(values[1]) == "0"
    return claim if is_credit else most_telling(values)


def _comprehension(frame: Frame, node: _Comprehension) -> Value:
    inner, table, items, kept = frame.child(), DictValue({}), ListValue([]), []
    source = evaluate(frame, node.generators[0].iter)
    with frame.trace.guarding():
        for conditions in _bindings(inner, node.generators, source, []):
            kept.append(all_of(conditions))
            if isinstance(node, ast.DictComp):
                members.store(table, evaluate(inner, node.key), evaluate(inner, node.value))
            elif len(items.items) < MAX_ITEMS:
                items.items.append(evaluate(inner, node.elt))
    if isinstance(node, ast.DictComp):
        return table
    filters = [ast.unparse(test) for generator in node.generators for test in generator.ifs]
    makes_names = any(isinstance(item, Text | Data) for item in items.items)
    if isinstance(source, Data) and source.origin.kind == "listing" and makes_names:
        is_whole = all(test.endswith("is_file()") for test in filters)
        return source.derived(trait=None if is_whole else "filtered")
    if isinstance(node, ast.SetComp):
        items.items = [v.derived(trait="set") if isinstance(v, Data) else v for v in items.items]
    # Which of some constants pass a filter is unknown.
    return ListValue([UNKNOWN], any_of(kept)) if filters and not data_in(items) else items


def _bindings(
    frame: Frame, generators: list[ast.comprehension], source: Value, conditions: list[Claim]
) -> Iterator[list[Claim]]:
    """Give the loops' variables each of their values in turn, and yield what the filters claim."""
    first, *others = generators
    for value in elements(source):
        assign(frame, first.target, value)
        claims = [truth_of(evaluate(frame, test)) for test in first.ifs]
        for claim in claims:
            frame.trace.tolerate(claim)
        if others:
            inner_source = evaluate(frame, others[0].iter)
            yield from _bindings(frame, others, inner_source, conditions + claims)
        else:
            yield conditions + claims


def _named(frame: Frame, node: ast.NamedExpr) -> Value:
    assign(frame, node.target, value := evaluate(frame, node.value))
    return value


def _yield(frame: Frame, node: ast.Yield) -> Value:
    frame.results.append(evaluate(frame, node.value) if node.value else UNKNOWN)
    return UNKNOWN


def _lambda(frame: Frame, node: ast.Lambda) -> Value:
    def run(arguments: list[Value], keywords: dict[str, Value]) -> Value:
        inner = frame.child()
        inner.names = {a.arg: value for a, value in zip(node.args.args, arguments, strict=False)}
        return evaluate(inner, node.body)

    return Function(run)


def _call(frame: Frame, node: ast.Call) -> Value:
    arguments = partial(_arguments, frame, node)
    if isinstance(node.func, ast.Attribute):
        owner = evaluate(frame, node.func.value)
        return calls.call_member(frame, node, owner, node.func.attr, arguments)
    return calls.call(frame, node, evaluate(frame, node.func), arguments)


def _arguments(frame: Frame, node: ast.Call) -> Arguments:
    keywords = {}
    positional = _spread(frame, node.args)
    for keyword in node.keywords:
        value = evaluate(frame, keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif isinstance(value, DictValue):
            keywords |= {name: item for name, (_, item) in value.entries.items()}
    return Arguments(positional, keywords, frame.place(node))


def _attribute(frame: Frame, node: ast.Attribute) -> Value:
    owner = evaluate(frame, node.value)
    if isinstance(owner, Outside) and (owner.name, node.attr) == ("sys", "executable"):
        return Text("python", frame.place(node))
    return members.attribute(frame.trace, owner, node.attr, frame.place(node))


def _binary(frame: Frame, node: ast.BinOp) -> Value:
    left, right = evaluate(frame, node.left), evaluate(frame, node.right)
    return binary(frame, left, type(node.op), right, node)


_EXPRESSIONS: dict[type, Callable[[Frame, Any], Value]] = {
    ast.Constant: _constant,
    ast.Name: _name,
    ast.Attribute: _attribute,
    ast.Call: _call,
    ast.JoinedStr: _formatted,
    ast.Subscript: _subscript,
    ast.Compare: _compare,
    ast.BoolOp: _boolean,
    ast.BinOp: _binary,
    ast.UnaryOp: _unary,
    ast.IfExp: _conditional,
    ast.Dict: _table,
    ast.NamedExpr: _named,
    ast.Yield: _yield,
    ast.Lambda: _lambda,
    ast.Await: lambda frame, node: evaluate(frame, node.value),
    **dict.fromkeys(
        (ast.List, ast.Tuple, ast.Set), lambda frame, node: ListValue(_spread(frame, node.elts))
    ),
    **dict.fromkeys((ast.ListComp, ast.SetComp, ast.GeneratorExp, ast.DictComp), _comprehension),
}
