"""Attributes, items and methods of any stand-in value."""

from contextlib import suppress

from seatrial.lint.facts.observations import HOLE
from seatrial.lint.facts.python import comparisons
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.agents_work import data_attribute, data_item, data_method
from seatrial.lint.facts.python.texts import path_attribute, path_method, text_method
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    MAX_ITEMS,
    UNKNOWN,
    Data,
    DictValue,
    Function,
    ListValue,
    Namespace,
    Number,
    Outside,
    Text,
    Value,
    data_in,
    elements,
    most_telling,
    text_of,
)
from seatrial.lint.facts.sources import Place


def attribute(trace: Trace, owner: Value, name: str, place: Place) -> Value:
    if isinstance(owner, Outside):
        return Outside(f"{owner.name}.{name}")
    if isinstance(owner, Namespace):
        member = owner.names.get(name, UNKNOWN)
        return (
            member.bound_to(owner) if isinstance(member, Function) and member.takes_self else member
        )
    if isinstance(owner, Text):
        return path_attribute(owner, name)
    if isinstance(owner, Data):
        return data_attribute(trace, owner, name, place)
    return UNKNOWN


def item(trace: Trace, owner: Value, index: Value) -> Value:
    if isinstance(owner, DictValue):
        return _dict_item(trace, owner, index)
    if isinstance(owner, ListValue):
        return _list_item(owner, index)
    if isinstance(owner, Outside) and owner.name == "os.environ":
        return Text(trace.variables.get(text_of(index), HOLE), Place(""))
    return data_item(trace, owner, index) if isinstance(owner, Data) else UNKNOWN


def call_method(trace: Trace, owner: Value, name: str, arguments: Arguments) -> Value:
    if isinstance(owner, Text):
        return path_method(trace, owner, name, arguments) or text_method(owner, name, arguments)
    if isinstance(owner, ListValue):
        return _list_method(trace, owner, name, arguments)
    if isinstance(owner, DictValue):
        return _dict_method(trace, owner, name, arguments)
    if isinstance(owner, Data):
        return data_method(trace, owner, name, arguments)
    return UNKNOWN


def store(table: DictValue, key: Value, value: Value) -> None:
    if isinstance(key, Text) and HOLE not in key.text:
        table.entries[key.text] = key, value
        return
    table.held = most_telling([table.held, value])
    if isinstance(key, Data):
        # Split from a line, as in "total=3", a key is part of the format. A field's value is not.
        table.rest = Data(key.origin, "parsed" if key.form == "keys" and not key.keys else "values")


def _list_item(items: ListValue, index: Value) -> Value:
    with suppress(IndexError, OverflowError, ValueError):
        if isinstance(index, Number):
            return elements(items)[int(index.number)]
    value = most_telling([v for v in items.items if isinstance(v, Data | ListValue | DictValue)])
    return value.picked() if isinstance(value, Data) else value


def _dict_item(trace: Trace, table: DictValue, key: Value) -> Value:
    if text_of(key) in table.entries:
        return table.entries[text_of(key)][1]
    if table.rest and isinstance(key, Text) and not isinstance(table.held, DictValue | ListValue):
        return data_item(trace, table.rest, key)
    value = most_telling([table.held, *(value for _, value in table.entries.values())])
    return UNKNOWN if isinstance(value, Text | Number) else value  # Which constant is unknown.


def _list_method(trace: Trace, items: ListValue, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0)
    if name in ("append", "add", "insert", "extend", "update") and arguments.positional:
        added = elements(first) if name in ("extend", "update") else arguments.positional[-1:]
        items.items += added[: MAX_ITEMS - len(items.items)]
    elif name in ("issubset", "difference") and isinstance(first, Data):
        claim = comparisons.has_keys(trace, first, items)
        return claim if name == "issubset" else ListValue([], claim.negated())
    elif name in ("hexdigest", "digest") and (data := data_in(items)):
        return trace.inspect(data, trait="digest")
    elif name == "sort":
        items.items = [v.derived(trait="sorted") if isinstance(v, Data) else v for v in items.items]
    return items if name == "copy" else data_in(items) or UNKNOWN


def _dict_method(trace: Trace, table: DictValue, name: str, arguments: Arguments) -> Value:
    first, pairs = arguments.get(0), list(table.entries.values())
    if name in ("items", "values") and table.held is not UNKNOWN:
        key = table.rest.derived("other") if table.rest else UNKNOWN
        return ListValue([ListValue([key, table.held]) if name == "items" else table.held])
    is_own = name == "setdefault" or isinstance(table.held, DictValue | ListValue)
    if table.rest and not is_own and text_of(first) not in table.entries:
        return data_method(trace, table.rest, name, arguments)
    if name == "items":
        return ListValue([ListValue([key, value]) for key, value in pairs])
    if name in ("keys", "values"):
        return ListValue([key if name == "keys" else value for key, value in pairs])
    if name == "update":
        table.entries |= first.entries if isinstance(first, DictValue) else {}
        for keyword, value in arguments.keywords.items():
            store(table, Text(keyword, arguments.place), value)
    elif name == "setdefault":
        store(table, first, arguments.get(1))
    return _dict_item(trace, table, first) if name in ("get", "pop", "setdefault") else table
