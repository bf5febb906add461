"""Whether the agent has been told something, could find it, or could not know it."""

import posixpath
import re
from collections.abc import Iterable
from difflib import get_close_matches
from functools import cache

from seatrial.lint.facts.instruction import Instruction, has_word
from seatrial.lint.facts.observations import HOLE, SCRATCH, Origin
from seatrial.lint.facts.other_languages import LANGUAGES
from seatrial.lint.facts.stage import Stage
from seatrial.tree import is_within

# <id>, {id}, [id], $ID, :id, *, ..., and capitals such as N or YYYY-MM-DD.
_PLACEHOLDER = re.compile(
    r"<[^>]*>|\$?\{[^}]*\}|\[[^\]]*\]|\$\w+|(?<=/):\w+|\*+|\.\.\."
    r"|(?<![A-Za-z])(N+|X+|YYYY[-_MD]*|ID|NAME)(?![A-Za-z])"
)
_DATA_FILE = re.compile(r"(?i).*\.(csv|tsv|jsonl?|ndjson|log|txt|dat|db|sqlite3?|xml|parquet|bin)")
_SYSTEM_FOLDERS = """
    /tests /logs /proc /sys /dev /bin /sbin /lib /usr/bin /usr/sbin /usr/lib /usr/share
""".split()


@cache
def path_pattern(mention: str) -> re.Pattern[str]:
    """Matches the paths that a mention such as ``/out/<id>.json`` stands for."""
    parts = _PLACEHOLDER.sub(HOLE, mention.rstrip("/").removeprefix("./")).split(HOLE)
    return re.compile(("[^/]*" if "**" not in mention else ".*").join(map(re.escape, parts)))


def is_placeholder(name: str) -> bool:
    """Whether a name, such as ``<file>`` or ``X.XX``, could stand for any at all."""
    return not re.search(r"\w", _PLACEHOLDER.sub("", name))


def same_path(mention: str, path: str) -> bool:
    """Either may have parts that stand for anything."""
    if path_pattern(mention).fullmatch(path):
        return True
    return bool(
        re.search(f"[{HOLE}*]", path)
        and path_pattern(path.replace(HOLE, "**")).fullmatch(mention.rstrip("/"))
    )


def is_the_tests_own(stage: Stage, path: str) -> bool:
    """Whether a path is the system's, or the tests make it or name it to the agent's program."""
    if not path.startswith("/") or path.startswith(SCRATCH) or path in stage.solution.files:
        return True
    return _is_the_systems(path) or path not in stage.seen.awaited


def _is_the_systems(path: str) -> bool:
    return any(is_within(path, folder) for folder in _SYSTEM_FOLDERS)


def is_given(stage: Stage, text: str) -> bool:
    return any(text in given and has_word(given, text) for given in stage.seen.given)


def is_agents_work(stage: Stage, origin: Origin | None) -> bool:
    """False for what the tests wrote, and for the output of a tool of the system."""
    if origin is None or (origin.name in stage.seen.made and origin.name not in stage.seen.awaited):
        return False
    if origin.kind == "output":
        return is_agents_program(stage, origin.name)
    return not _is_the_systems(origin.name)


def is_input(stage: Stage, path: str) -> bool:
    """Whether a file comes with the task, and the agent is not meant to write it."""
    if path in stage.solution.written or any(m.path == path for m in stage.outputs):
        return False
    is_said_to_exist = any(m.path == path and m.is_said_to_exist for m in stage.told.mentions)
    return is_said_to_exist or base_name(path) in map(base_name, stage.image.files)


def is_agents_program(stage: Stage, program: str) -> bool:
    """``program`` is a path, a command's name or a module's."""
    if program.startswith("/"):
        is_standard = base_name(program) in (
            "setup.py",
            "manage.py",
            "gradlew",
            "mvnw",
            "configure",
        )
        return not (is_standard or _is_the_systems(program) or program.startswith(SCRATCH))
    own = [mention.path for mention in stage.told.mentions] + [*stage.solution.written]
    is_installed = any(path.endswith(f"/bin/{program}") for path in own)
    return bool(program) and (is_installed or bool(stage.agents_module(program, [])))


def starter_file_naming(stage: Stage, name: str) -> str | None:
    """The first file in the agent's container that has a name, as its path there."""
    files = stage.image.where(name)
    files.sort(key=lambda file: bool(_DATA_FILE.fullmatch(file)))
    paths = {copied.name: path for path, copied in stage.image.files.items()}
    return next((paths.get(file, file) for file in files), None)


def is_data(stage: Stage, name: str) -> bool:
    """Whether a word occurs in the starter files only as a value, and so may be an answer."""
    files = stage.image.where(name)

    def is_a_value(file: str) -> bool:
        text = stage.image.texts[file]
        is_heading = has_word(text.partition("\n")[0], name) and file.endswith("sv")
        return bool(_DATA_FILE.fullmatch(file)) and not is_heading and f'"{name}":' not in text

    return bool(files) and all(map(is_a_value, files))


def near_match(name: str, instruction: Instruction, taken: Iterable[str] = ()) -> str | None:
    """What the instruction has in place of a name. The tests use those in ``taken`` as well."""
    parts = re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+(?![a-z])", name)
    if len(parts) > 1 and (
        spaced := re.search(rf"(?i)\b{'[ _-]?'.join(parts)}\b", instruction.text)
    ):
        return spaced[0]
    quoted = re.findall(
        r"""(?<=[`"'])-{0,2}[\w-]+|\b\w+_\w+|(?<!\w)--[\w-]+|\b\w+(?=\()""", instruction.text
    )
    return next(iter(get_close_matches(name, set(quoted) - set(taken), n=1, cutoff=0.72)), None)


def base_name(path: str) -> str:
    return posixpath.basename(path.rstrip("/"))


def is_source(path: str) -> bool:
    return path.rpartition(".")[2] in ("py", "sh", "sql", "h", "hpp", *LANGUAGES)
