"""Rules about names that the tests use and the instruction never gives."""

import re
from collections.abc import Iterator, Sequence

from seatrial.lint.facts.observations import HOLE, Fact, shown
from seatrial.lint.facts.outputs import stated_fields
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit, rule
from seatrial.lint.stated_paths import path_pattern
from seatrial.lint.stating import (
    is_a_sidecar,
    is_agents_program,
    is_agents_work,
    is_data,
    is_from_a_service,
    is_given,
    is_input,
    is_meant_to_fail,
    near_match,
    starter_file_naming,
)

# An answer that serves as a key is mostly a proper name, a date, a path or a numbered ID.
_FIELD_NAME = re.compile(r"_?[a-z][a-z0-9]*((_[a-z0-9]+)*|([A-Z][a-z0-9]*)+)(?<!\d)")
_STANDARD_VARIABLE = re.compile(
    r"(?i)path|home|user|logname|lang|tz|term|tmpdir|pwd|shell|ci|cc|cxx|go[a-z]+|python\w+"
    r"|\w+_(proxy|threads)|\w*flags"
    r"|(lc|ld|pytest|node|npm|cargo|git|java|pip|uv|xdg|asan|ubsan|cuda|gradle|maven|tf|hf)_\w+"
)
_CONFIGURATION = re.compile(r"(\.(ya?ml|toml|ini|conf|cfg|xml)|(package|config|lock)\.json)$")
_QUOTES_A_KEY = r'`<?\w+>?`|<\w+>|"\w+" ?:|\bkeys?\b|```\w+ \w+:'
_REPORT = re.compile(r".*\.(txt|md|log|out|json)|[^.]*")
_DEFAULT_PORTS = {"5000": "flask", "8000": "uvicorn", "8501": "streamlit"}
_FRAMEWORKS = re.compile(
    r"(?i)torch|keras|scikit|sklearn|flask|django|fastapi|pydantic|sqlalchemy|subclass|inherit"
)
_MESSAGE = re.compile(
    r"(?i)\b(error|usage|invalid|not found|success(ful|fully)?|completed?|warning|cannot)\b"
)


@rule("alignment", "error")
def unstated_key(stage: Stage) -> Iterator[Hit]:
    """The tests read a key or a column that the instruction never names.

    A right answer under another name fails. It is a note if the starter files show the name, or in
    a configuration file for which the instruction quotes no key, as its tool has a schema. Keys
    that look like answers (names, dates, IDs, or values from the input) are never reported.

    Bad `instruction.md`:

        Write the orders' sum to `/app/summary.json`, as `{"sum": N}`.

    Good `instruction.md`:

        Write the orders' sum to `/app/summary.json`, as `{"total": N}`.
    """
    facts = [fact for fact in stage.seen.of("key") if is_agents_work(stage, fact.origin)]
    facts = [fact for fact in facts if not is_from_a_service(stage, fact.origin)]
    taken = [fact.value for fact in facts]
    for fact in facts:
        if not _is_stated(stage, fact.value) and _is_part_of_a_schema(stage, fact, facts):
            doing = f'The tests read "{fact.value}" from {fact.origin}'
            is_configuration = _CONFIGURATION.search(str(fact.origin))
            is_standard = is_configuration and not stage.told.says(_QUOTES_A_KEY)
            yield _unstated(stage, fact, doing, taken, "note" if is_standard else None)


@rule("alignment", "error")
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
    taken = [fact.value for fact in facts]
    for fact in facts:
        name, is_member = fact.value, fact.how == "instance"
        if stage.told.names(name) or (is_member and is_given(stage, name)):
            continue
        role = f", the {fact.how}," if fact.how.startswith("argument") else ""
        doing = f"The tests use {name}{role} from {fact.origin}"
        # An object may inherit its methods from a framework's class.
        is_inherited = is_member and _FRAMEWORKS.search(stage.told.text + stage.tests.text)
        yield _unstated(stage, fact, doing, taken, "note" if is_inherited else None)


@rule("alignment", "error")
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
    stated = {"--help", "-h", *re.findall(r"(?<![\w-])-[\w-]+", stage.told.text)}
    for fact in facts:
        if fact.value not in stated and not is_meant_to_fail(stage, fact):
            doing = f"The tests run {shown(fact.how)} with {fact.value}"
            yield _unstated(stage, fact, doing, [other.value for other in facts])


@rule("alignment", "error")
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
    stated_ports = re.findall(
        r"(?i)(?:port\W{1,3}|(?:localhost|\.[01]):)(\d{2,5})\b", stage.told.text
    )
    facts = [fact for fact in stage.seen.of("port", "route") if not is_a_sidecar(stage, fact.how)]
    for fact in (fact for fact in facts if fact.kind == "port"):
        is_default = stage.image.where(_DEFAULT_PORTS.get(fact.value, "")) and not stated_ports
        if not (stage.told.names(fact.value) or is_given(stage, fact.value) or is_default):
            hit = _unstated(stage, fact, f"The tests connect to port {fact.value}")
            advice = (
                f"The instruction says {port}. Use one port in both." for port in stated_ports
            )
            yield hit._replace(advice=next(advice, hit.advice))
    for fact in (fact for fact in facts if fact.kind == "route"):
        start = fact.value.partition(HOLE)[0].rstrip("/")
        is_served_file = any(made.endswith(start) for made in stage.seen.made)
        if not start or is_served_file or is_given(stage, start) or is_meant_to_fail(stage, fact):
            continue
        if not _states_route(stage, fact.value, start):
            top = fact._replace(value="/".join(start.split("/")[:2]))
            hit = _unstated(stage, top, f"The tests request {shown(fact.value)}")
            yield hit._replace(subject=start)


@rule("alignment", "error")
def unstated_variable(stage: Stage) -> Iterator[Hit]:
    """The tests set an environment variable for the agent's program that is never named.

    It is a note if the starter files show it.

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
    for fact in stage.seen.of("variable"):
        name = fact.value
        if stage.told.names(name) or _STANDARD_VARIABLE.fullmatch(name) or HOLE in name:
            continue
        is_read = rf"(environ(\.get)?[(\[]|getenv\()\W{re.escape(name)}\W[,)\]](?! =)"
        is_in_input = rf"(\$\{{?|\{{\{{ ?){re.escape(name)}\b"
        # It may be for a program of the tests' own, or be named by the input.
        if not re.search(f"{is_read}|{is_in_input}", stage.tests.text):
            yield _unstated(stage, fact, f"The tests set the variable {name} for the agent's code")


@rule("alignment", "warning")
def unstated_message(stage: Stage) -> Iterator[Hit]:
    """The tests demand the exact words of a message or a label, and the instruction lacks them.

    A right program that words it differently fails. Text that may be the answer itself is never
    reported, so this covers errors, standard error, status lines and labels such as `Total:`.

    Bad `instruction.md`:

        Write `/app/total.py FILE`. If the file is missing, it must say so and fail.

    Bad `tests/test_outputs.py`:

        import subprocess

        def test_missing_file():
            done = subprocess.run(["python", "/app/total.py", "x"], capture_output=True, text=True)
            assert "no such orders file" in done.stderr

    Good `instruction.md`:

        Write `/app/total.py FILE`. If it is missing, print `no such orders file` to standard error.
    """
    told = _words_only(stage.told.text)
    for fact in stage.seen.of("text"):
        text = max(fact.value.split(HOLE), key=len).strip()
        is_agents = is_agents_work(stage, fact.origin) and not is_from_a_service(stage, fact.origin)
        if not is_agents or not _is_wording(fact, text):
            continue
        is_built_from_input = any(len(word) > 3 and is_given(stage, word) for word in text.split())
        if _words_only(text) not in told and not is_built_from_input and not is_data(stage, text):
            doing = f'The tests demand the words "{text[:80]}" in {fact.origin}'
            yield _unstated(stage, fact._replace(value=text), doing, severity="warning")


def _unstated(
    stage: Stage,
    fact: Fact,
    doing: str,
    taken: Sequence[str] = (),
    severity: Severity | None = None,
) -> Hit:
    """``taken`` are the names of this kind that the tests use, and so are no misspelling."""
    name, subject = fact.value, fact.value[:80]
    if file := starter_file_naming(stage, name):
        message = f"{doing}. The agent can learn that only from {file}."
        return Hit(fact.place, subject, message, "Name it in the instruction too.", "note")
    message = f"{doing}, but nothing that the agent can see mentions it."
    if " " not in name and (close := near_match(name, stage.told, taken)):
        advice = f'The instruction says "{close}". Use one spelling in both.'
        return Hit(fact.place, subject, message, advice, severity)
    advice = f"Name it in {stage.folder}instruction.md, or stop checking it."
    # A checkout or a prebuilt image may show the name where lint cannot look.
    return Hit(fact.place, subject, message, advice, "note" if stage.image.hides_code else severity)


def _states_route(stage: Stage, route: str, known_start: str) -> bool:
    """A stated route covers all below it, since its last parts may be only examples."""
    found = re.findall(r"(?:://[^/\s]+|(?<![\w/]))(/[^\s`\"'?,)]+)", stage.told.text)
    routes = [re.sub(r"/\d+$", "", stated.rstrip(".:;")) for stated in found]
    return any(path_pattern(r).match(route) or r.startswith(known_start) for r in routes if r)


def _is_stated(stage: Stage, key: str) -> bool:
    return stage.told.names(key) or (
        key.isalpha() and key.islower() and stage.told.says(rf"\b{key}\b")
    )


def _is_part_of_a_schema(stage: Stage, fact: Fact, facts: list[Fact]) -> bool:
    """As opposed to an answer that serves as a key, such as the winner's name."""
    key, told = fact.value, stage.told
    if HOLE in key or is_given(stage, key) or is_data(stage, key):
        return False
    if fact.origin and fact.origin.kind == "file" and is_input(stage, fact.origin.name):
        return False
    siblings = {f.value for f in facts if (f.origin, f.keys) == (fact.origin, fact.keys)}
    is_in_a_record = fact.how == "sql" or any(_is_stated(stage, name) for name in siblings)
    if not _FIELD_NAME.fullmatch(key):  # Such as "Total Sum", beside a stated "total_sum".
        is_words = re.fullmatch(r"[A-Za-z][A-Za-z _-]+", key)
        return bool(is_in_a_record and is_words and near_match(key, told, siblings))
    is_compound = not key.isalpha() or not key.islower()
    if told.describes_a_mapping:
        has_compound_sibling = any("_" in name and _is_stated(stage, name) for name in siblings)
        return has_compound_sibling or (is_in_a_record and is_compound)
    # Keys that an example shows and the tests never read may be samples of a mapping's.
    samples = {field.name for field in stated_fields(told) if field.is_sample}
    is_in_a_mapping = fact.keys and len(samples - {f.value for f in facts}) > 1
    return is_in_a_record or not (is_in_a_mapping or (fact.how == "expected" and not is_compound))


def _is_wording(fact: Fact, text: str) -> bool:
    """As opposed to an answer, or to a piece of code or configuration."""
    file = fact.origin.name if fact.origin and fact.origin.kind == "file" else ""
    if len(re.findall(r"[A-Za-z]", text)) < 3 or not _REPORT.fullmatch(file):
        return False
    is_label = re.fullmatch(r"[A-Za-z][A-Za-z _]+[:=]", text) and not fact.keys
    is_status = not file and _MESSAGE.search(text)
    return bool(is_label or (" " in text and (is_status or fact.how == "message")))


def _words_only(text: str) -> str:
    return f" {' '.join(re.findall('[a-z]+', text.lower()))} "
