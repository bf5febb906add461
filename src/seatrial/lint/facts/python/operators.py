"""Binary operators, which build paths, strings and sums."""

import ast
import math
import operator
import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from seatrial.lint.facts.python import access, comparisons
from seatrial.lint.facts.python.trace import Frame
from seatrial.lint.facts.python.values import (
    MAX_ITEMS,
    MAX_TEXT,
    UNKNOWN,
    Claim,
    Data,
    DictValue,
    ListValue,
    Number,
    Text,
    Value,
    data_in,
    text_of,
)

_ARITHMETIC: dict[type, Callable[[float, float], float]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.Pow: math.pow,
}


def binary(frame: Frame, left: Value, kind: type, right: Value, node: ast.expr | ast.stmt) -> Value:
    if isinstance(left, Number) and isinstance(right, Number) and kind in _ARITHMETIC:
        with suppress(ArithmeticError, ValueError):
            return Number(_ARITHMETIC[kind](left.number, right.number), frame.place(node))
    if kind is ast.Mult and isinstance(left, Number) and isinstance(right, Claim):
        return right  # A weighted part of a score.
    if kind is ast.Div and (isinstance(left, Text) or isinstance(right, Text)):
        return access.joined([left, right], frame.place(node))
    is_union = kind in (ast.Add, ast.BitOr)
    if isinstance(left, ListValue) and isinstance(right, ListValue) and is_union:
        return ListValue([*left.items, *right.items][:MAX_ITEMS])
    if isinstance(left, DictValue) and isinstance(right, DictValue):
        return DictValue(left.entries | right.entries, left.rest or right.rest)
    if isinstance(left, ListValue) and isinstance(right, Data) and kind is ast.Sub:
        return ListValue([], comparisons.has_keys(frame.trace, right, left).negated())
    if isinstance(left, Text) and kind is ast.Mod:
        parts = iter(right.items if isinstance(right, ListValue) else [right])
        filled = re.sub(r"%[\d.]*[a-z]", lambda _: text_of(next(parts, UNKNOWN)), left.text)
        return replace(left, text=filled[:MAX_TEXT])
    if kind is ast.Add and (isinstance(left, Text) or isinstance(right, Text)):
        return concatenated(frame, [left, right], node)
    return _arithmetic_on_data(frame, left, kind, right)


def concatenated(frame: Frame, parts: list[Value], node: ast.expr | ast.stmt) -> Value:
    texts = [part for part in parts if isinstance(part, Text) and part.place.file]
    if not any(text.text.strip() for text in texts) and (data := data_in(*parts)):
        return data
    # A port or a host is mostly named far from the request, in a constant.
    place = texts[-1].place if texts else frame.place(node)
    return Text("".join(map(text_of, parts))[:MAX_TEXT], place)


def _arithmetic_on_data(frame: Frame, left: Value, kind: type, right: Value) -> Value:
    if kind is ast.Add and isinstance(left, ListValue):
        return ListValue([*left.items, UNKNOWN][:MAX_ITEMS])
    if (data := data_in(left, right)) is None:
        return UNKNOWN
    data = replace(data, needs=None) if data.origin.kind == "listing" else data  # Either will do.
    if data.form == "text" and kind is ast.Add:
        return data
    traits: dict[type, str] = {ast.Sub: "difference", ast.Div: "ratio"}
    return frame.trace.inspect(data, "number", traits.get(kind))
