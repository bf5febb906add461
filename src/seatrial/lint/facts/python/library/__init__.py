"""What functions from outside the task do with the stand-in values."""

import re

from seatrial.lint.facts.observations import Fact
from seatrial.lint.facts.python import access
from seatrial.lint.facts.python.access import Arguments

# Importing these fills the table of handlers.
from seatrial.lint.facts.python.library import builtin_functions, chance, files, matchers, programs  # noqa: F401
from seatrial.lint.facts.python.library.handlers import HANDLERS
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    Data,
    Function,
    ListValue,
    Outside,
    Text,
    Value,
    data_in,
)

_READS_A_FILE = re.compile(r"(?i)read|load|open|connect|parse|file$|dataset$|from_")
_PARSES_RECORDS = re.compile(r"(json|yaml|toml\w*|pickle)\.\w*load|csv\.DictReader|pandas\.read_")
_REQUESTS = re.compile(r"(requests|httpx|urllib\.request|aiohttp|websockets?)\.")
_STARTS_A_WORKER = re.compile(r"spawn|submit|apply|map|starmap")
_DRAWS = re.compile(r"(numpy\.)?random\.(?!seed|Random|default_rng|SystemRandom|[gs]et_?state)\w+")


def call_outside(trace: Trace, name: str, arguments: Arguments) -> Value:
    if handler := HANDLERS.get(name):
        return handler(trace, name, arguments)
    first, last_name = arguments.get(0), name.rpartition(".")[2]
    if _REQUESTS.match(name):
        urls = [v for v in arguments.values if isinstance(v, Text) and "://" in v.text]
        if urls:
            return access.request(trace, urls[0], arguments)
    if _STARTS_A_WORKER.fullmatch(last_name) and any(
        isinstance(v, Function) for v in arguments.values
    ):
        trace.count_check()  # The function that it runs may assert.
    if _DRAWS.fullmatch(name):
        trace.demand(Fact("random", name, arguments.place))
    form = "parsed" if _PARSES_RECORDS.match(name) else "other"
    is_path = isinstance(first, Text) and (first.is_path or re.match(r"/\S+$", first.text))
    if is_path and _READS_A_FILE.search(last_name) and not name.endswith("loads"):
        trace.count_check()
        return access.read_file(trace, first, form)
    if re.match(r"write|dump|save|send|to_", last_name):
        trace.give(arguments.values)
        trace.seen.made.update(v.text for v in arguments.values if isinstance(v, Text))
    trace.seen.passed_on.update(v.text for v in arguments.values if isinstance(v, Text))
    if data := data_in(*arguments.values):
        return _worked_on(trace, name, data, form)
    return ListValue([]) if name.startswith("hashlib.") else Outside(name)  # It gathers its input.


def _worked_on(trace: Trace, name: str, data: Data, form: str) -> Data:
    if data.origin.kind == "code" and name.endswith(("Client", "TestApp", "test_client")):
        return data.derived("other", "client")
    if form == "parsed":
        trace.count_check()
    traits = {"hashlib": "digest", "base64": "decoded"}
    # What is packed into a token or the like has a layout of its own.
    form = "other" if "decoded" in data.traits else form
    return trace.inspect(data, form, traits.get(name.partition(".")[0]))
