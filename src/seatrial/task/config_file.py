"""Reading ``task.toml``, with each mistake traced to its line."""

import re
import tomllib
from collections.abc import Iterator
from pathlib import Path

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from seatrial._util.files import UnreadableError, look_alike, read_text
from seatrial.task.config import TaskConfig
from seatrial.task.ignored_keys import KeyPath, dotted, ignored_keys
from seatrial.task.problems import InvalidTaskError, Problem

FILE = "task.toml"

# Short strings and comments match too, so that quotes inside them open nothing.
_STRING = re.compile(
    r"""(?P<long>"{3}(?:\\.|[^\\])*?"{3,5}|'{3}.*?'{3,5})|"(?:\\.|[^"\\\n])*"|'[^'\n]*'|#[^\n]*""",
    re.DOTALL,
)


def read_config(task_path: Path) -> TaskConfig:
    try:
        return parse_config(task_path, read_text(task_path / FILE))
    except UnreadableError as error:
        raise InvalidTaskError(task_path, [Problem(FILE, error.cause, error.line)]) from None


def parse_config(task_path: Path, text: str) -> TaskConfig:
    try:
        return TaskConfig.model_validate(tomllib.loads(text))
    except tomllib.TOMLDecodeError as error:
        problems = [_syntax_problem(text, str(error))]
    except RecursionError:
        problems = [Problem(FILE, "Its values nest too deeply to be read. Flatten them.")]
    except ValidationError as error:
        # A value that fits no member of a union is reported once for each; keep the first.
        by_line = {p.line or p: p for p in [_value_problem(text, e) for e in error.errors()][::-1]}
        problems = list(by_line.values())[::-1]
    except ValueError:
        problems = [Problem(FILE, "A number in it has too many digits to be read. Shorten it.")]
    raise InvalidTaskError(task_path, problems)


def unknown_keys(task_path: Path, config: TaskConfig) -> list[Problem]:
    """The keys that Harbor would ignore without a word."""
    keys = ignored_keys(config)
    text = read_text(task_path / FILE) if keys else ""
    return [Problem(FILE, f"{key.message} {key.advice}", line_of(text, key.path)) for key in keys]


def line_of(text: str, key_path: KeyPath) -> int | None:
    """The line that sets a key, or else the nearest table around it."""
    wanted = list(key_path)
    best: tuple[int, int | None] = (0, None)
    for number, path in _keys_by_line(text):
        shared = min(len(path), len(wanted))  # [a.b] and [[a]] both set a.
        if shared > best[0] and path[:shared] == wanted[:shared]:
            best = (shared, number)
    return best[1]


def _keys_by_line(text: str) -> Iterator[tuple[int, list[str | int]]]:
    table: list[str | int] = []
    repeats: dict[tuple[str, ...], int] = {}
    text = _STRING.sub(lambda found: "\n" * found[0].count("\n") if found[1] else found[0], text)
    for number, line in enumerate(text.split("\n"), 1):
        if header := re.match(r"\s*\[(\[?)([\w\s.\"'-]+)\]\]?\s*(#|$)", line):
            names, table = _split_key(header[2]), []
            if header[1]:
                count = repeats.get(names, -1) + 1
                # The lists inside this table start again.
                repeats = {k: n for k, n in repeats.items() if k[: len(names)] != names}
                repeats[names] = count
            for length, name in enumerate(names, 1):
                table += [name, repeats[names[:length]]] if names[:length] in repeats else [name]
            yield number, table
        elif key := re.match(r"\s*([\w\s.\"'-]+)=", line):
            yield number, [*table, *_split_key(key[1])]


def _split_key(key: str) -> tuple[str, ...]:
    return tuple(part.strip(" \t\"'") for part in key.split("."))


def _syntax_problem(text: str, report: str) -> Problem:
    cause, _, place = report.partition(" (at ")
    found = re.match(r"line (\d+)", place)
    lines = text.rstrip("\n").split("\n")
    line = min(int(found[1]), len(lines)) if found else len(lines)
    quoted = lines[line - 1].strip()[:120]
    message = f"This is not valid TOML ({cause}).{look_alike(text, report)}"
    return Problem(FILE, f"{message} Correct the line: {quoted}", line)


def _value_problem(text: str, error: ErrorDetails) -> Problem:
    path = [part for part in error["loc"] if part not in ("str", "int", "float")]
    if path == ["schema_version"] and not line_of(text, path):
        path = ["version"]  # Its older spelling.
    name = dotted(path)
    if error["type"] == "missing":
        message = f"{name} is missing. Add it."
    elif error["type"] == "value_error":
        message = f"{name} is not valid: {error['msg'].removeprefix('Value error, ')}."
    else:
        wanted = "a table" if error["type"] == "model_type" else error["msg"]
        wanted = re.sub(r"^\w+ should (be )?|, unable to.*", "", wanted)
        message = f"{name} is {error['input']!r:.80}. Harbor needs: {wanted}."
    return Problem(FILE, message, line_of(text, path))
