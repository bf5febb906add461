"""Attributes, items and methods of what comes from the agent."""

import re
from dataclasses import replace

from seatrial.lint.facts.observations import HOLE, Fact
from seatrial.lint.facts.python import comparisons
from seatrial.lint.facts.python.access import Arguments, request
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import UNKNOWN, Data, ListValue, Text, Value, text_of
from seatrial.lint.facts.sources import Place

_SAME_TEXT = {"read", "lower", "upper", "casefold", "strip", "rstrip", "lstrip", "decode", "encode"}
_HTTP_VERBS = {"get", "post", "put", "patch", "delete", "head", "options"}
_SQL_TABLE = re.compile(r"(?i)\b(?:from|join)\s+([a-z_]\w*)\b(?!\s*[(.])")
_SQL_COLUMN = re.compile(r"(?i)(?:\w+\()?(?:\w+\.)?([a-z_]\w*)\)?(?:\s+as\s+\w+)?")
_SQL_COLUMNS = re.compile(r"(?is)^\s*select\s+(?:distinct\s+)?(.*?)\s+from\b")


def data_attribute(trace: Trace, data: Data, name: str, place: Place) -> Value:
    if data.form in ("module", "instance") and not name.startswith("__"):
        trace.demand(Fact("name", name, place, data.form, data.origin))
        return Data(data.origin, "class" if name[0].isupper() else "function", label=name)
    if name in ("columns", "fieldnames"):
        return trace.inspect(data, "keys")
    if name in ("returncode", "status_code", "status"):
        return Data(data.origin, "number", traits=frozenset(["status"]))
    if name in ("stderr", "value") and data.origin.kind in ("output", "code"):
        return data.derived(trait="message")
    if name in ("stdout", "text", "content"):
        return data
    forms = {"loc": "values", "at": "values", "index": "values", "headers": "values", "iloc": None}
    return trace.inspect(data, forms.get(name, "other"))


def data_item(trace: Trace, data: Data, index: Value) -> Value:
    if data.form in ("parsed", "values", "function") and isinstance(index, Text):
        trace.demand(comparisons.key_fact(data, index))
        return data.at(index.text)
    if data.form in ("values", "instance") or (isinstance(index, Data) and index.form != "number"):
        return data.at(HOLE)
    return trace.inspect(data).picked()


def data_method(trace: Trace, data: Data, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0)
    is_request = name in _HTTP_VERBS and re.match(r"/|https?://", text_of(first))
    if is_request and "client" in data.traits and isinstance(first, Text):
        return request(trace, first, arguments)
    if name == "test_client" and data.origin.kind == "code":
        return data.derived("other", "client")
    if data.form in ("module", "instance", "class"):
        member = data_attribute(trace, data, name, arguments.place)
        return call_agents_code(trace, member, arguments)
    if name in _SAME_TEXT or name in ("communicate", "cursor"):
        return data
    if name in ("startswith", "endswith"):
        return comparisons.contains(trace, data.derived("text"), first, name)
    if name == "issuperset" and isinstance(first, ListValue):
        return comparisons.has_keys(trace, data, first)
    if isinstance(first, Text):
        return _method_with_text(trace, data, name, first, arguments.get(1))
    return _derived_by(trace, data, name)


def call_agents_code(trace: Trace, callee: Value, arguments: Arguments) -> Value:
    if not isinstance(callee, Data):
        return UNKNOWN
    trace.give(arguments.values)
    trace.count_check()
    if callee.form not in ("class", "function"):
        return callee.derived("other")
    role = f"argument of {callee.label}"
    for name in arguments.keywords:
        trace.demand(Fact("name", name, arguments.place, role, callee.origin))
    return Data(callee.origin, "instance" if callee.form == "class" else "parsed")


def _method_with_text(trace: Trace, data: Data, name: str, text: Text, default: Value) -> Value:
    if name == "get" and data.form in ("parsed", "values"):
        fact = comparisons.key_fact(data, text)
        is_needed = trace.ask(fact).if_true and not isinstance(default, Data)
        return replace(data.at(text.text), needs=fact if is_needed else None)
    if name in ("split", "partition") and text.text.strip() in ("=", ":") and not data.keys:
        middle = [UNKNOWN] if name == "partition" else []
        return ListValue([trace.inspect(data, "keys"), *middle, data.derived("text")])
    finds_an_xml_tag = name in ("find", "findall", "findtext") and data.form == "other"
    if finds_an_xml_tag and text.text.isidentifier():
        trace.demand(Fact("key", text.text, text.place, "", data.origin))
    if name != "execute":
        return _derived_by(trace, data, name)
    if re.match(r"(?i)\s*create\b", text.text):  # Connecting made the database.
        trace.seen.made.add(data.origin.name)
        trace.seen.awaited.discard(data.origin.name)
    for word in _sql_names(text.text):
        trace.demand(Fact("key", word, text.place, "sql", data.origin))
    return data.derived("other")


def _derived_by(trace: Trace, data: Data, method: str) -> Value:
    if method == "items":
        return ListValue([ListValue([data.derived("other"), data_item(trace, data, data)])])
    if method in ("sort", "sort_values"):  # The first changes its owner.
        data.traits |= {"sorted"} if method == "sort" else set()
        return trace.inspect(data, trait="sorted")
    forms = {"keys": "keys", "json": "parsed", "groupdict": "other"}
    forms |= dict.fromkeys(("split", "splitlines", "replace", "partition", "group"), "text")
    keyed_by_values = ("value_counts", "to_dict", "set_index", "groupby")
    form = "values" if method in keyed_by_values else forms.get(method)
    result = trace.inspect(data, form)
    return replace(result, form="parsed", keys=(*data.keys, HOLE)) if method == "values" else result


def _sql_names(query: str) -> list[str]:
    """The tables and the plainly named columns that a query reads."""
    selected = _SQL_COLUMNS.match(query)
    is_about_the_schema = re.search(r"(?i)sqlite_|information_schema|pg_|pragma", query)
    if not selected or HOLE in query or is_about_the_schema:
        return []
    columns = (_SQL_COLUMN.fullmatch(column.strip()) for column in selected[1].split(","))
    return [*_SQL_TABLE.findall(query), *(column[1] for column in columns if column)]
