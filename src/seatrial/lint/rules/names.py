"""Rules about the names by which the tests call the agent's code, if they are never given."""

import re
from collections.abc import Iterator

from seatrial._util.tree import is_within
from seatrial.lint.alignment.provenance import is_a_tools
from seatrial.lint.alignment.stated import (
    is_a_sidecar,
    is_agents_program,
    is_given,
    is_meant_to_fail,
)
from seatrial.lint.alignment.stated_paths import base_name, path_pattern
from seatrial.lint.alignment.unstated import unstated_hit
from seatrial.lint.facts.observations import HOLE, shown
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule

_STANDARD_VARIABLE = re.compile(
    r"(?i)path|home|user|logname|lang|tz|term|tmpdir|pwd|shell|ci|cc|cxx|go[a-z]+|python\w+"
    r"|\w+_(proxy|threads)|\w*flags|editor|visual|pager|display|source_date_epoch|no_color"
    r"|(lc|ld|pytest|node|npm|cargo|git|java|pip|uv|xdg|asan|ubsan|cuda|gradle|maven|tf|hf)_\w+"
)
_PORT = re.compile(r"(?i)(?:port\W{1,3}|(?:localhost|\.[01]):)(\d{2,5})\b")
_DEFAULT_PORTS = {"5000": "flask", "8000": "uvicorn", "8501": "streamlit"}
_FRAMEWORKS = re.compile(
    r"(?i)torch|keras|scikit|sklearn|flask|django|fastapi|pydantic|sqlalchemy|subclass|inherit"
)


@rule("alignment", "warning", merges=True)
def unstated_name(stage: Stage) -> Iterator[Hit]:
    """The tests use a function, class, method or argument that the instruction never names.

    Working code with other names fails. It is a note if the starter files show the name.

    Bad `instruction.md`:

        In `/app/orders.py`, write a function that adds up a list of amounts.

    Bad `tests/test_outputs.py`:

        from orders import add_up

        def test_sum():
            assert add_up([2, 3]) == 5

    Good `instruction.md`:

        In `/app/orders.py`, write `add_up(amounts)`, which returns their sum.
    """
    facts = stage.seen.of("name")
    taken = frozenset(fact.value for fact in facts)
    for fact in facts:
        name, is_member = fact.value, fact.how == "instance"
        if stage.told.names(name) or (is_member and is_given(stage, name)):
            continue
        if is_a_tools(stage, fact, name):
            continue
        role = f", the {fact.how}," if fact.how.startswith("argument") else ""
        doing = f"The tests use {name}{role} from {fact.origin}"
        # An object may inherit its methods from a framework's class.
        is_inherited = is_member and _FRAMEWORKS.search(stage.told.text + stage.tests.text)
        yield unstated_hit(stage, fact, doing, taken, "note" if is_inherited else None)


@rule("alignment", "warning", merges=True)
def unstated_flag(stage: Stage) -> Iterator[Hit]:
    """The tests pass the agent's program an option that the instruction never names.

    It is a note if the starter files show the option.

    Bad `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum.

    Bad `tests/test_outputs.py`:

        import subprocess

        def test_sum():
            assert subprocess.check_output(["python", "/app/total.py", "--cents"]) == b"1250\\n"

    Good `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum, in cents if given `--cents`.
    """
    facts = [fact for fact in stage.seen.of("flag") if is_agents_program(stage, fact.how)]
    if not facts:
        return
    # The tests may copy a driver of their own beside the agent's code.
    drivers = {name for name in map(base_name, stage.tests.files) if not stage.told.names(name)}
    facts = [fact for fact in facts if base_name(fact.how) not in drivers]
    stated = {"--help", "-h", *re.findall(r"(?<![\w-])-[\w-]+", stage.told.text)}
    taken = frozenset(fact.value for fact in facts)
    for fact in facts:
        is_known = fact.value in stated or is_a_tools(stage, fact, fact.value.lstrip("-"))
        if not is_known and not is_meant_to_fail(stage, fact):
            doing = f"The tests run {shown(fact.how)} with {fact.value}"
            yield unstated_hit(stage, fact, doing, taken)


@rule("alignment", "warning", merges=True)
def unstated_endpoint(stage: Stage) -> Iterator[Hit]:
    """The tests call a port or a route that the instruction never gives.

    It is a note if the starter files show it.

    Bad `instruction.md`:

        Serve the orders' sum over HTTP, and leave the server running.

    Bad `tests/test_outputs.py`:

        import requests

        def test_sum():
            assert requests.get("http://localhost:8080/sum").text == "1250"

    Good `instruction.md`:

        Serve the orders' sum at `GET /sum` on port 8080, and leave the server running.
    """
    facts = [fact for fact in stage.seen.of("port", "route") if not is_a_sidecar(stage, fact.how)]
    for fact in (fact for fact in facts if fact.kind == "port"):
        stated_ports = _PORT.findall(stage.told.text)
        is_default = stage.image.where(_DEFAULT_PORTS.get(fact.value, "")) and not stated_ports
        if not (stage.told.names(fact.value) or is_given(stage, fact.value) or is_default):
            hit = unstated_hit(stage, fact, f"The tests connect to port {fact.value}")
            if stated_ports:
                advice = f"The instruction says {stated_ports[0]}. Use one port in both."
                hit = hit._replace(advice=advice)
            yield hit
    for fact in (fact for fact in facts if fact.kind == "route"):
        start = fact.value.partition(HOLE)[0].rstrip("/")
        is_served_file = any(made.endswith(start) for made in stage.seen.made)
        is_made_up = re.match(f"/[^/]*{HOLE}", fact.value)
        is_own = is_made_up or not start or is_served_file
        if is_own or is_given(stage, start) or is_meant_to_fail(stage, fact):
            continue
        if not _states_route(stage, fact.value, start):
            top = fact._replace(value="/".join(start.split("/")[:2]))
            hit = unstated_hit(stage, top, f"The tests request {shown(fact.value)}")
            yield hit._replace(subject=start)


@rule("alignment", "warning", merges=True)
def unstated_variable(stage: Stage) -> Iterator[Hit]:
    """The tests set an environment variable for the agent's program that is never named.

    It is a note if the starter files show it. One that the solution never reads is taken to be for
    another program.

    Bad `instruction.md`:

        Write `/app/total.py`, which prints the orders' sum.

    Bad `tests/test_outputs.py`:

        import subprocess

        def test_sum():
            env = {"ORDERS_FILE": "/tests/other.csv"}
            assert subprocess.check_output(["python", "/app/total.py"], env=env) == b"7\\n"

    Good `instruction.md`:

        Write `/app/total.py`, which prints the sum of the orders in the file `$ORDERS_FILE`.
    """
    if not (variables := stage.seen.of("variable")):
        return
    programs = [path for path in stage.seen.paths("run", "import") if not is_within(path, "/tests")]
    # If the solution's own program never reads a variable, it is set for another.
    is_solved = any(stage.solution.has(base_name(path)) for path in programs)
    for fact in variables:
        name = fact.value
        if is_solved and stage.solution.lacks(name):
            continue
        if stage.told.names(name) or _STANDARD_VARIABLE.fullmatch(name) or HOLE in name:
            continue
        is_read = rf"(environ(\.get)?[(\[]|getenv\()\W{re.escape(name)}\W[,)\]](?! =)"
        is_in_input = rf"(\$\{{?|\{{\{{ ?){re.escape(name)}\b"
        # It may be for a program of the tests' own, or be named by the input.
        if not re.search(f"{is_read}|{is_in_input}", stage.tests.text):
            doing = f"The tests set the variable {name} for the agent's code"
            yield unstated_hit(stage, fact, doing)


def _states_route(stage: Stage, route: str, known_start: str) -> bool:
    """A stated route covers all below it, since its last parts may be only examples."""
    found = re.findall(r"(?:://[^/\s]+|(?<![\w/]))(/[^\s`\"'?,)]+)", stage.told.text)
    routes = [re.sub(r"/\d+$", "", stated.rstrip(".:;")) for stated in found]
    return any(path_pattern(r).match(route) or r.startswith(known_start) for r in routes if r)
