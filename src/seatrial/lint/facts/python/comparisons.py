"""What a comparison demands of the agent's work."""

import ast
import re
from collections.abc import Iterator

from seatrial.lint.facts.expected_files import header_names
from seatrial.lint.facts.observations import HOLE, Fact
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    Claim,
    Data,
    DictValue,
    ListValue,
    Number,
    Text,
    Value,
    data_in,
    leaves,
    text_of,
    truth_of,
)
from seatrial.lint.facts.sources import Place

OPERATORS: dict[type, str] = {
    ast.Eq: "==",
    ast.NotEq: "!=",
    ast.Is: "==",
    ast.IsNot: "!=",
    ast.In: "in",
    ast.NotIn: "not in",
    ast.Lt: "<",
    ast.LtE: "<=",
    ast.Gt: ">",
    ast.GtE: ">=",
}
_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "!=": "==", "not in": "in"}


def compare(trace: Trace, left: Value, operator: str, right: Value, place: Place) -> Claim:
    if operator in ("!=", "not in"):
        if operator == "not in" and isinstance(right, Data):
            trace.inspect(right)
        return compare(trace, left, _OPPOSITE[operator], right, place).negated()
    if operator == "in":
        return contains(trace, right, left)
    if operator == "==":
        return _equal(trace, left, right, place)
    if isinstance(right, Data) and not isinstance(left, Data):
        left, operator, right = right, _MIRRORED[operator], left
    if isinstance(left, Data) and isinstance(right, ListValue) and operator == ">=":  # A superset.
        return has_keys(trace, left, right)
    if_true, if_false = (
        trace.ask(*_ordered(trace, left, way, right, place)).if_true
        for way in (operator, _OPPOSITE[operator])
    )
    return Claim(if_true + truth_of(left).if_true, if_false)


def contains(trace: Trace, whole: Value, part: Value, how: str = "in") -> Claim:
    data = whole.rest if isinstance(whole, DictValue) else whole
    if isinstance(part, Data):
        trace.inspect(part)
    if not isinstance(data, Data) or not isinstance(part, Text):
        if data := data_in(whole):
            trace.inspect(data)
        return Claim()
    if data.origin.kind == "listing":
        return trace.ask(Fact("path", f"{data.origin.name}/{part.text}", part.place, "exists"))
    # Below the top, `in` may as well search a string or a list of answers.
    is_record = data.form == "parsed" and (not data.keys or "element" in data.traits)
    if how == "in" and (is_record or data.form == "keys"):
        return trace.ask(key_fact(data, part))
    if data.form in ("parsed", "values") and not _is_message(data):
        return trace.ask(Fact("answer", part.text, part.place, how, data.origin, data.keys))
    fact = _text_fact(data, part, how)
    return Claim(trace.ask(fact).if_true, trace.ask(fact._replace(kind="ban")).if_true)


def has_keys(trace: Trace, data: Data, keys: ListValue) -> Claim:
    is_record = data.form == "keys" or (data.form == "parsed" and not data.keys)
    names = [key for key in keys.items if isinstance(key, Text)] if is_record else []
    return trace.ask(*(key_fact(data, name) for name in names))


def key_fact(data: Data, key: Text) -> Fact:
    if data.form == "values":
        return Fact("answer", key.text, key.place, "key", data.origin, data.keys)
    return Fact("key", key.text, key.place, "", data.origin, data.keys)


def tolerance_fact(data: Data, limit: Number, how: str) -> Fact:
    return Fact("tolerance", text_of(limit), limit.place, how, data.origin, data.keys)


def _is_message(data: Data) -> bool:
    names = ("error", "message", "detail", "reason", "msg")
    return "message" in data.traits or bool(data.keys and data.keys[-1] in names)


def _text_fact(data: Data, text: Text, how: str) -> Fact:
    how = "message" if _is_message(data) else how
    return Fact("text", text.text, text.place, how, data.origin, data.keys)


def _equal(trace: Trace, left: Value, right: Value, place: Place) -> Claim:
    data = data_in(left, right)
    if data is None:
        # `len(missing) == 0` and `missing == []`
        is_empty = isinstance(right, ListValue) and not right.items
        is_zero = isinstance(right, Number) and right.number == 0
        return truth_of(left).negated() if is_empty or is_zero else Claim()
    mine, other = (left, right) if data in leaves(left) else (right, left)
    if data.origin.kind == "mode":
        return trace.ask(*_status_facts(data, other))
    trace.inspect(data)
    facts = [*_whole_facts(mine, data, other, place), *_part_facts(data, other)]
    if data.needs and isinstance(other, Text | Number | ListValue | DictValue | Data):
        facts.append(data.needs)
    return trace.ask(*facts)


def _status_facts(data: Data, other: Value) -> Iterator[Fact]:
    """A file's owner by name, or its mode in octal, however the tests write it."""
    if not isinstance(other, Text | Number):
        return
    if data.keys:
        if isinstance(other, Text):
            yield Fact("owner", other.text, other.place, origin=data.origin)
        return
    text = text_of(other)
    if isinstance(other, Number) and text.isdecimal():
        text = f"{int(text):o}"
    elif re.fullmatch(r"[-d][-rwx]{9}", text):
        text = f"{int(re.sub('[rwx]', '1', text[1:]).replace('-', '0'), 2):o}"
    if re.fullmatch(r"(0o)?[0-7]{3,6}", text):
        yield Fact("mode", text[-3:], other.place, origin=data.origin)


def _whole_facts(mine: Value, data: Data, other: Value, place: Place) -> Iterator[Fact]:
    """Demands on data as a whole: its order, its checksum, or its likeness to another file."""
    origin, twin = data.origin, data_in(other)
    if "digest" in data.traits and origin.kind == "file":
        if twin is None or twin.origin.is_the_tests_own:
            yield Fact("checksum", origin.name, place, origin=origin)
    elif origin.kind == "listing" and not data.traits & {"filtered", "element"}:
        is_exact = isinstance(other, ListValue | Number) and text_of(other) != "0" and not twin
        yield from [Fact("listing", origin.name, place, origin=origin)] if is_exact else ()
    elif _is_a_sorted_list(other) and data.form != "keys" and not data.traits & {"sorted", "set"}:
        yield Fact("order", ".".join(data.keys), place, "expected", origin, data.keys)
    elif twin and twin.origin == origin and twin.keys == data.keys:
        is_alike = type(mine) is type(other) and "set" not in data.traits | twin.traits
        if "sorted" in data.traits ^ twin.traits and is_alike:
            yield Fact("order", ".".join(data.keys), place, origin=origin, keys=data.keys)
    elif twin and twin.origin.kind == "file" and "length" not in data.traits:
        how = "whole" if mine is data and not data.keys else ""
        yield Fact("comparison", twin.origin.name, place, how, origin, data.keys)


def _part_facts(data: Data, other: Value, depth: int = 3) -> Iterator[Fact]:
    if isinstance(other, Text | Number) and not data.traits & {"length", "status", "digest"}:
        if isinstance(other, Text) and _is_message(data):
            yield _text_fact(data, other, "==")
        elif isinstance(other, Text) and (names := _header(data, other.text)):
            yield from (key_fact(data, Text(name, other.place)) for name in names)
        elif isinstance(other, Text) and data.form == "keys":
            yield key_fact(data, other)
        else:
            yield Fact("answer", text_of(other), other.place, "==", data.origin, data.keys)
    elif isinstance(other, ListValue) and depth:
        for item in other.items:
            yield from _part_facts(data.derived(trait="element"), item, depth - 1)
    elif isinstance(other, DictValue) and data.form == "parsed" and depth:
        for key, item in other.entries.values():
            yield key_fact(data, key)._replace(how="==")
            yield from _part_facts(data.at(key.text), item, depth - 1)


def _header(data: Data, text: str) -> list[str]:
    is_table = data.form == "text" and data.origin.name.endswith((".csv", ".tsv"))
    return header_names(text.partition("\n")[0]) if is_table and text.islower() else []


def _is_a_sorted_list(value: Value) -> bool:
    items = value.items if isinstance(value, ListValue) else []
    texts = [item.text for item in items if isinstance(item, Text)]
    return len(texts) == len(items) > 2 and texts == sorted(set(texts))


def _ordered(trace: Trace, data: Value, way: str, other: Value, place: Place) -> Iterator[Fact]:
    if not isinstance(data, Data) or data.origin.kind == "mode":
        return
    if "length" not in data.traits:
        trace.inspect(data)
    if isinstance(other, Data):
        is_pair = (other.origin, other.keys) == (data.origin, data.keys) and data.origin.name
        if is_pair and (data.traits | other.traits) & {"neighbour", "from sorted"} == {"neighbour"}:
            yield Fact("order", ".".join(data.keys), place, origin=data.origin, keys=data.keys)
    elif isinstance(other, Number) and data.origin.kind == "clock":
        is_a_time = "<" in way and "ratio" not in data.traits
        yield from [Fact("deadline", text_of(other), other.place)] if is_a_time else ()
    elif isinstance(other, Number) and "distance" in data.traits:
        how = "relative" if "ratio" in data.traits else "absolute"
        yield from [tolerance_fact(data, other, how)] if "<" in way else ()
    elif isinstance(other, Number):
        keys = (*data.keys, HOLE if "length" in data.traits else data.label)
        yield Fact("bound", text_of(other), other.place, way, data.origin, keys)
