"""Functions that run, load or connect to the agent's program."""

from seatrial.lint.facts.commands import command_facts
from seatrial.lint.facts.observations import HOLE, Fact, Origin, resolve
from seatrial.lint.facts.python import access
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.library.handlers import handles
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Data,
    DictValue,
    Number,
    Text,
    Value,
    data_in,
    elements,
    text_of,
)


@handles(
    "subprocess.run subprocess.call subprocess.check_call subprocess.check_output subprocess.Popen "
    "subprocess.getoutput subprocess.getstatusoutput os.system os.popen"
)
def _run(trace: Trace, name: str, arguments: Arguments) -> Value:
    options = arguments.keywords
    facts = _command_facts(trace, arguments)
    program = next((fact.value for fact in facts if fact.how == "run"), "")
    if program and isinstance(variables := options.get("env"), DictValue):
        facts += [Fact("variable", key.text, key.place) for key, _ in variables.entries.values()]
    if program and isinstance(limit := options.get("timeout"), Number):
        facts.append(Fact("deadline", text_of(limit), limit.place, "timeout"))
    for fact in facts:
        trace.demand(fact)
    trace.give(options.get(option, UNKNOWN) for option in ("input", "env"))
    if "check" in name or "check" in options:
        trace.count_check()
    return Data(Origin("output", program or _command_name(arguments.get(0, "args"))))


def _command_facts(trace: Trace, arguments: Arguments) -> list[Fact]:
    command, folder = arguments.get(0, "args"), arguments.keywords.get("cwd")
    cwd = resolve(text_of(folder), trace.folder) if folder else trace.folder
    parts = elements(command)
    words = [text_of(part) for part in parts]
    if isinstance(command, Text):
        return trace.run_shell(command.text, arguments.place, cwd)
    if words[:2] in (["bash", "-c"], ["sh", "-c"]):
        return trace.run_shell(words[-1], arguments.place, cwd)
    places = [p.place if isinstance(p, Text) and p.place.file else arguments.place for p in parts]
    return list(command_facts(words, places, cwd, trace.seen))


def _command_name(command: Value) -> str:
    """That of a command on the PATH, or of the module that ``python -m`` runs."""
    words = [text_of(part) for part in elements(command)]
    return (words[2] if words[1:2] == ["-m"] and words[2:] else words[0]).strip(HOLE)


@handles("os.getenv os.environ.get")
def _variable(trace: Trace, name: str, arguments: Arguments) -> Value:
    known = trace.variables.get(text_of(arguments.get(0)))
    return Text(known, arguments.place) if known else arguments.get(1, "default")


@handles("monkeypatch.setenv os.putenv")
def _set_variable(trace: Trace, name: str, arguments: Arguments) -> Value:
    if isinstance(variable := arguments.get(0), Text):
        trace.demand(Fact("variable", variable.text, variable.place))
    trace.give([arguments.get(1)])
    return UNKNOWN


@handles("importlib.util.spec_from_file_location runpy.run_path importlib.import_module __import__")
def _load_code(trace: Trace, name: str, arguments: Arguments) -> Value:
    if "import_" in name:
        return trace.import_module(text_of(arguments.get(0)), arguments.place)
    path = arguments.get(1 if "spec" in name else 0, "location")
    if not isinstance(path, Text):
        return UNKNOWN
    fact = trace.path_fact(path, "run")
    trace.demand(fact)
    if Origin("file", fact.value).is_the_tests_own:
        return UNKNOWN
    trace.demand(Fact("import", fact.value, arguments.place))
    return Data(Origin("code", fact.value), "other")


@handles("importlib.util.module_from_spec")
def _module(trace: Trace, name: str, arguments: Arguments) -> Value:
    return spec.derived("module") if isinstance(spec := arguments.get(0), Data) else UNKNOWN


@handles("inspect.getsource")
def _source(trace: Trace, name: str, arguments: Arguments) -> Value:
    code = data_in(arguments.get(0))
    return Data(Origin("file", code.origin.name.removesuffix(".py") + ".py")) if code else UNKNOWN


@handles("sys.path.insert sys.path.append")
def _extend_search_path(trace: Trace, name: str, arguments: Arguments) -> Value:
    folder = arguments.get(1 if name.endswith("insert") else 0)
    trace.search_path.append(resolve(text_of(folder), trace.folder))
    return UNKNOWN


@handles("socket.create_connection socket.socket.connect socket.socket.connect_ex")
def _connect(trace: Trace, name: str, arguments: Arguments) -> Value:
    address = ":".join(map(text_of, elements(arguments.get(0))))
    return access.request(trace, Text(f"http://{address}", arguments.place), arguments)


@handles("socket.socket.bind http.server.HTTPServer http.server.ThreadingHTTPServer")
def _listen(trace: Trace, name: str, arguments: Arguments) -> Value:
    trace.give(arguments.values)
    return UNKNOWN
