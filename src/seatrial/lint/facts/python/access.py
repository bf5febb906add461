"""The ways in which tests reach the agent's work: files, folders and requests."""

import posixpath
import re
from dataclasses import dataclass, replace

from seatrial.lint.facts.commands import host_of, url_facts
from seatrial.lint.facts.observations import Fact, Origin, resolve
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    MAX_TEXT,
    UNKNOWN,
    Data,
    Namespace,
    Outside,
    Text,
    Value,
    text_of,
)
from seatrial.lint.facts.sources import Place


@dataclass(slots=True)
class Arguments:
    """Those of one call, and where the call is."""

    positional: list[Value]
    keywords: dict[str, Value]
    place: Place

    def get(self, position: int, *names: str) -> Value:
        if 0 <= position < len(self.positional):
            return self.positional[position]
        return next((self.keywords[name] for name in names if name in self.keywords), UNKNOWN)

    @property
    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]


def joined(parts: list[Value], place: Place) -> Text:
    """Parts of a path. It is placed where its last known part is written."""
    places = [part.place for part in parts if isinstance(part, Text) and part.place.file]
    path = posixpath.join(*map(text_of, parts or [UNKNOWN]))
    return Text(path[:MAX_TEXT], places[-1] if places else place, is_path=True)


def read_file(trace: Trace, path: Value, form: str = "text") -> Value:
    if not isinstance(path, Text):
        return trace.inspect(path, form) if isinstance(path, Data) else UNKNOWN
    fact = trace.path_fact(path, "read")
    trace.demand(fact)
    data = Data(Origin("file", fact.value), form)
    return data if form == "text" else trace.inspect(data)


def open_file(trace: Trace, path: Value, mode: Value) -> Value:
    if re.search("[wax]", text_of(mode)):
        trace.seen.made.add(resolve(text_of(path), trace.folder))
        return Outside("file")
    return read_file(trace, path)


def file_status(trace: Trace, path: Text) -> Value:
    fact = trace.path_fact(path, "exists")
    trace.demand(fact)
    origin = Origin("mode", fact.value)
    owner = Data(origin, "other", ("owner",))
    return Namespace({"st_mode": Data(origin, "number"), "st_uid": owner, "st_gid": owner})


def list_folder(trace: Trace, folder: Value, form: str, pattern: str = "*") -> Value:
    if not isinstance(folder, Text):
        return UNKNOWN
    fact = trace.path_fact(folder, "list")
    listing = Data(Origin("listing", fact.value), form)
    if pattern == "*":
        trace.demand(fact)
        return listing
    matches = fact._replace(value=f"{fact.value}/{pattern.rstrip('/')}")
    return replace(listing.derived(trait="filtered"), needs=trace.ask(matches).if_true[0])


def request(trace: Trace, url: Text, arguments: Arguments) -> Value:
    facts = [*url_facts(url.text, url.place)]
    if url.text.startswith("/"):
        facts.append(Fact("route", url.text.partition("?")[0], url.place))
    for fact in facts:
        trace.demand(fact)
    trace.give(value for value in arguments.values if value is not url)
    route = next((fact.value for fact in facts if fact.kind == "route"), "")
    return Data(Origin("response", route, host_of(url.text)))
