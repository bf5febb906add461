"""Items and methods of the lists and dictionaries that the tests make."""

from contextlib import suppress

from seatrial.lint.facts.observations import HOLE
from seatrial.lint.facts.python import comparisons
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.agents_work import data_item, data_method
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    MAX_ITEMS,
    UNKNOWN,
    Data,
    DictValue,
    ListValue,
    Number,
    Text,
    Value,
    data_in,
    elements,
    most_telling,
    text_of,
)


def store(table: DictValue, key: Value, value: Value) -> None:
    if isinstance(key, Text) and HOLE not in key.text:
        table.entries[key.text] = key, value
        return
    table.held = most_telling([table.held, value])
    if isinstance(key, Data):
        # Split from a line, as in "total=3", a key is part of the format. A field's value is not.
        table.rest = Data(key.origin, "parsed" if key.form == "keys" and not key.keys else "values")


def list_item(items: ListValue, index: Value) -> Value:
    with suppress(IndexError, OverflowError, ValueError):
        if isinstance(index, Number):
            return elements(items)[int(index.number)]
    value = most_telling([v for v in items.items if isinstance(v, Data | ListValue | DictValue)])
    return value.picked() if isinstance(value, Data) else value


def table_item(trace: Trace, table: DictValue, key: Value) -> Value:
    if text_of(key) in table.entries:
        return table.entries[text_of(key)][1]
    if table.rest and isinstance(key, Text) and not isinstance(table.held, DictValue | ListValue):
        return data_item(trace, table.rest, key)
    value = most_telling([table.held, *(value for _, value in table.entries.values())])
    return UNKNOWN if isinstance(value, Text | Number) else value  # Which constant is unknown.


def items_method(trace: Trace, items: ListValue, name: str, arguments: Arguments) -> Value:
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


def table_method(trace: Trace, table: DictValue, name: str, arguments: Arguments) -> Value:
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
    return table_item(trace, table, first) if name in ("get", "pop", "setdefault") else table
