"""Attributes, items and methods of any stand-in value."""

from seatrial.lint.facts.observations import HOLE
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.agents_work import data_attribute, data_item, data_method
from seatrial.lint.facts.python.containers import items_method, list_item, table_item, table_method
from seatrial.lint.facts.python.texts import path_attribute, path_method, text_method
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Data,
    DictValue,
    Function,
    ListValue,
    Namespace,
    Outside,
    Text,
    Value,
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
        return table_item(trace, owner, index)
    if isinstance(owner, ListValue):
        return list_item(owner, index)
    if isinstance(owner, Outside) and owner.name == "os.environ":
        return Text(trace.variables.get(text_of(index), HOLE), Place(""))
    return data_item(trace, owner, index) if isinstance(owner, Data) else UNKNOWN


def call_method(trace: Trace, owner: Value, name: str, arguments: Arguments) -> Value:
    if isinstance(owner, Text):
        return path_method(trace, owner, name, arguments) or text_method(owner, name, arguments)
    if isinstance(owner, ListValue):
        return items_method(trace, owner, name, arguments)
    if isinstance(owner, DictValue):
        return table_method(trace, owner, name, arguments)
    if isinstance(owner, Data):
        return data_method(trace, owner, name, arguments)
    return UNKNOWN
