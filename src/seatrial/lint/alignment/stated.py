"""Whether the agent has been told something, could find it, or could not know it."""

import re
from collections.abc import Iterable
from functools import lru_cache

from seatrial._util.tree import is_within, join
from seatrial.lint.alignment.provenance import is_a_fixture, is_the_systems
from seatrial.lint.alignment.stated_paths import base_name
from seatrial.lint.facts.commands import is_interpreter
from seatrial.lint.facts.compose import MAIN
from seatrial.lint.facts.indexes import Texts, closest, has_word
from seatrial.lint.facts.instruction import InstructionFacts
from seatrial.lint.facts.observations import SCRATCH, Fact, Origin
from seatrial.lint.facts.other_languages import LANGUAGES
from seatrial.lint.facts.shell.parser import parse_script
from seatrial.lint.facts.shell.syntax import commands_in
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage

_CHANGE = r"(modif|chang|edit|alter|touch|overwrit|delet|tamper|mutat|rewrit|weaken)"
LEAVE_ALONE = (
    rf"(not|n't|never|without|no|only)\b[^.]{{0,60}}\b{_CHANGE}|{_CHANGE}\w* only|\bun{_CHANGE}"
    r"|intact|read-only|preserv|\bas is\b|\balone\b|immutable|off.limits|identical"
)
"""The words by which an instruction says that a file must not change."""
_MADE_UP = re.compile(
    r"(?i)(non|not|no)[-_]?(exist|found|such|a[-_])|unknown|invalid|bogus|nope|^\W+bad$"
)
_EXPECTS_REFUSAL = re.compile(r"\b40[045]\b|(code|status|rc)\W*(!= ?0|== ?[1-9]\b|> ?0)|NotEqual")
_LOOKS_LIKE_A_NAME = re.compile(r"""(?<=[`"'])[\w-]+|\b\w+_\w+|(?<!\w)--[\w-]+|\b\w+(?=\()""")
_DATA_FILE = re.compile(r"(?i).*\.(csv|tsv|jsonl?|ndjson|log|txt|dat|db|sqlite3?|xml|parquet|bin)")
_STANDARD_SCRIPTS = {"setup.py", "manage.py", "gradlew", "mvnw", "configure"}


def is_the_tests_own(stage: Stage, path: str) -> bool:
    """Whether a path is the system's or a hook's, or the tests make it or name it to a program."""
    if not path.startswith("/") or path.startswith(SCRATCH) or path in stage.solution.files:
        return True
    return is_the_systems(path) or path not in stage.seen.awaited or is_collected(stage, path)


def is_collected(stage: Stage, path: str) -> bool:
    """Whether a file comes from a sidecar or a collect hook, so the agent need not know of it."""
    theirs = (a.source for a in stage.artifacts if a.service not in (None, MAIN))
    if any(is_within(path, join("/", source)) for source in theirs):
        return True
    scripts = (parse_script(hook.command, "/", {}) for hook in stage.hooks if hook.service == MAIN)
    return any(path in command.writes for s in scripts for command in commands_in(s.body))


def is_a_sidecar(stage: Stage, host: str) -> bool:
    return host in stage.compose.hosts or host in stage.verifier_compose.hosts


def is_from_a_service(stage: Stage, origin: Origin | None) -> bool:
    """Whether the task's own services gave something its form, whatever the agent put in it."""
    if origin and origin.kind == "file":
        return is_collected(stage, origin.name)
    return origin is not None and is_a_sidecar(stage, origin.host)


def is_given(stage: Stage, text: str) -> bool:
    """Whether the tests hand some text to the agent's program, directly or in a file."""
    return next(_given_texts(stage).having(text), None) is not None


@lru_cache(1)
def _given_texts(stage: Stage) -> Texts[int]:
    paths = stage.seen.paths("given")
    files = [name for path, name in stage.tests.files.items() if path in paths]
    texts = [stage.tests.texts.get(name, "") for name in files if not is_source(name)]
    return Texts(dict(enumerate((*stage.seen.given, *texts))))


def is_meant_to_fail(stage: Stage, fact: Fact) -> bool:
    """Whether a route or a flag is used to see that it is refused."""
    file, line = fact.place
    following = (Place(file, (line or 0) + offset) for offset in range(4))
    assertion = next(filter(None, map(stage.seen.assertions.get, following)), None)
    text = assertion.text if assertion and not assertion.text.startswith("if") else ""
    return bool(_EXPECTS_REFUSAL.search(text) or _MADE_UP.search(fact.value))


def is_agents_work(stage: Stage, origin: Origin | None) -> bool:
    """False for the tests' own files, and for the output of a tool of the system."""
    if origin is None or (origin.name in stage.seen.made and origin.name not in stage.seen.awaited):
        return False
    if origin.kind == "output":
        return is_agents_program(stage, origin.name)
    is_supplied = origin.kind == "file" and is_a_fixture(stage, origin.name)
    return not (is_supplied or is_the_systems(origin.name))


def is_input(stage: Stage, path: str) -> bool:
    """Whether a file comes with the task, and the agent is not meant to write it."""
    if path in stage.output_paths:
        return False
    return path in stage.told.said_to_exist or base_name(path) in stage.image.base_names


def is_agents_program(stage: Stage, program: str) -> bool:
    """``program`` is a path, a command's name or a module's."""
    if program.startswith("/"):
        is_standard = base_name(program) in _STANDARD_SCRIPTS or is_interpreter(program)
        return not (is_standard or is_the_systems(program) or program.startswith(SCRATCH))
    own = [*stage.told.paths, *stage.solution.written]
    is_installed = any(path.endswith(f"/bin/{program}") for path in own)
    return bool(program) and (is_installed or bool(stage.agents_module(program, [])))


def starter_file_naming(stage: Stage, name: str) -> str | None:
    """The first file in the agent's container that has a name, as its path there."""
    files = stage.image.where(name)
    files.sort(key=lambda file: bool(_DATA_FILE.fullmatch(file)))
    return next((stage.image.paths_by_source.get(file, file) for file in files), None)


def is_data(stage: Stage, name: str) -> bool:
    """Whether the starter files have a word only as a value or a file's name, like an answer."""
    if name in stage.image.first_names:
        return True
    spellings = (name, name.upper(), name.title())
    files = next(filter(None, map(stage.image.where, spellings)), [])

    def is_a_value(file: str) -> bool:
        text = stage.image.texts[file]
        is_heading = has_word(text.partition("\n")[0], name) and file.endswith("sv")
        return bool(_DATA_FILE.fullmatch(file)) and not is_heading and f'"{name}":' not in text

    return bool(files) and all(map(is_a_value, files))


def near_match(name: str, instruction: InstructionFacts, taken: Iterable[str] = ()) -> str | None:
    """What the instruction has in place of a name. The tests use those in ``taken`` as well."""
    parts = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)
    if len(parts) > 1 and "".join(parts).lower() in instruction.run_together:
        respelt = re.search(rf"(?i)\b{'[ _-]?'.join(parts)}\b", instruction.text)
        if respelt:
            return respelt[0]
    return closest(name, _free_names(instruction.text, frozenset(taken)), cutoff=0.72)


@lru_cache(4)
def _free_names(text: str, taken: frozenset[str]) -> list[str]:
    return sorted(_names_in(text) - taken)


@lru_cache(1)
def _names_in(text: str) -> set[str]:
    return set(_LOOKS_LIKE_A_NAME.findall(text))


def is_source(path: str) -> bool:
    return path.rpartition(".")[2] in ("py", "sh", "sql", "h", "hpp", *LANGUAGES)
