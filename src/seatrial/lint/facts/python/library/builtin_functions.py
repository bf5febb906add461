"""Python's built-in functions, and their like."""

from seatrial.lint.facts.observations import Fact
from seatrial.lint.facts.python import members
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library.handlers import handles
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Claim,
    Data,
    DictValue,
    Function,
    ListValue,
    Number,
    Text,
    Value,
    all_of,
    any_of,
    data_in,
    elements,
    truth_of,
)


@handles(
    "str bytes os.fspath os.path.abspath os.path.realpath os.path.normpath os.path.expanduser iter "
    "textwrap.dedent shlex.quote re.escape re.compile copy.deepcopy copy.copy contextlib.closing "
    "urllib.request.Request"
)
def _same(trace: Trace, name: str, arguments: Arguments) -> Value:
    return arguments.get(0)


@handles("dict os.environ.copy collections.defaultdict collections.OrderedDict")
def _table(trace: Trace, name: str, arguments: Arguments) -> Value:
    first, table = arguments.get(0), DictValue({})
    if isinstance(first, Data):
        return first
    members.call_method(trace, table, "update", arguments)
    for pair in first.items if isinstance(first, ListValue) else ():
        if isinstance(pair, ListValue) and len(pair.items) == 2:
            members.store(table, pair.items[0], pair.items[1])
    return table


@handles("list tuple set frozenset sorted reversed collections.Counter")
def _collection(trace: Trace, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0)
    first = first.rest if isinstance(first, DictValue) and first.rest else first
    trait = {"sorted": "sorted", "set": "set", "frozenset": "set"}.get(name)
    if name.endswith("Counter"):
        return trace.inspect(data, "values") if (data := data_in(first)) else DictValue({})
    if isinstance(first, Data):
        is_record = first.form == "parsed" and not first.keys and trait == "set"
        return trace.inspect(first, "keys" if is_record else None, trait)
    items = elements(first) if arguments.positional else []
    marked = [v.derived(trait=trait) if isinstance(v, Data) else v for v in items]
    return ListValue(marked, first.is_filled if isinstance(first, ListValue) else None)


@handles("enumerate zip itertools.pairwise")
def _pairs(trace: Trace, name: str, arguments: Arguments) -> Value:
    if name == "enumerate":
        return ListValue([ListValue([UNKNOWN, value]) for value in elements(arguments.get(0))])
    columns = [elements(value) for value in arguments.positional] * (1 if name == "zip" else 2)
    if name != "zip" and isinstance(first := columns[0][0] if columns else None, Data):
        columns[0] = [first.derived(trait="neighbour")]
    length = max(map(len, columns), default=0)
    return ListValue(
        [ListValue([column[n % len(column)] for column in columns]) for n in range(length)]
    )


@handles("all any")
def _quantified(trace: Trace, name: str, arguments: Arguments) -> Value:
    claims = [truth_of(value) for value in elements(arguments.get(0))]
    return all_of(claims) if name == "all" else any_of(claims)


@handles("len bool int float round abs numpy.abs math.fabs next")
def _measure(trace: Trace, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0)
    if isinstance(first, Claim) or (isinstance(first, ListValue) and first.is_filled):
        return truth_of(first)
    if (data := data_in(first)) is None:
        return first if isinstance(first, Number) else UNKNOWN
    if name == "next":  # Of a CSV reader, the header.
        return data.derived("keys" if data.form == "rows" else None, "element")
    if name in ("len", "bool"):
        return data.derived("number", "length")
    is_distance = "abs" in name and "difference" in data.traits
    return trace.inspect(data, "number", "distance" if is_distance else None)


@handles("csv.reader")
def _rows(trace: Trace, name: str, arguments: Arguments) -> Value:
    return trace.inspect(data, "rows") if (data := data_in(arguments.get(0))) else UNKNOWN


@handles("isinstance os.remove os.unlink shutil.rmtree print repr range type callable")
def _harmless(trace: Trace, name: str, arguments: Arguments) -> Value:
    return truth_of(arguments.get(0)) if name == "isinstance" else UNKNOWN


@handles("hasattr getattr")
def _member(trace: Trace, name: str, arguments: Arguments) -> Value:
    owner, member = arguments.get(0), arguments.get(1)
    if not isinstance(member, Text) or member.text.startswith("__"):
        return UNKNOWN
    with trace.leniently(name == "hasattr" or len(arguments.positional) > 2):
        value = members.attribute(trace, owner, member.text, member.place)
    if name == "hasattr" and isinstance(owner, Data) and owner.form in ("module", "instance"):
        return trace.ask(Fact("name", member.text, member.place, owner.form, owner.origin))
    return value


@handles("map")
def _map(trace: Trace, name: str, arguments: Arguments) -> Value:
    function, values = arguments.get(0), arguments.get(1)
    if isinstance(function, Function):
        return ListValue([function.run([value], {}) for value in elements(values)])
    return trace.inspect(values) if isinstance(values, Data) else values


@handles("shlex.split")
def _split(trace: Trace, name: str, arguments: Arguments) -> Value:
    return members.call_method(trace, arguments.get(0), "split", Arguments([], {}, arguments.place))
