"""What a Compose file would take from the host, found before Compose is allowed to read it."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from seatrial._util.files import UnreadableError, is_inside, read_text
from seatrial.task.folder import COMPOSE_FILE

LOG_FOLDERS = {
    "VERIFIER_LOGS": "/logs/verifier",
    "AGENT_LOGS": "/logs/agent",
    "ARTIFACTS": "/logs/artifacts",
}
"""Harbor gives each as ``ENV_<KEY>_PATH``, and its place on the host as ``HOST_<KEY>_PATH``."""
LOG_VARIABLES = frozenset(f"{side}_{key}_PATH" for side in ("ENV", "HOST") for key in LOG_FOLDERS)

_VARIABLE = re.compile(r"\$\$|\$(\{)?([A-Za-z_]\w*)(?(1)(:?[-+])?)", re.ASCII)
_ASSIGNED = re.compile(r"(?m)^\s*(?:export\s+)?(\w+)\s*[=:]")
_NAME = re.compile(r"[A-Za-z_]\w*")
_READS_COMPOSE_FILES = ("extends", "include")
_READS_TEXT_FILES = ("env_file", "label_file")
_PLAIN_TAGS = re.compile(r"!(reset|override)|tag:yaml.org,2002:(?!binary).*")


class Reference(NamedTuple):
    key: str
    path: str


@dataclass
class Demands:
    variables: dict[str, bool] = field(default_factory=dict)
    """Each variable that is read, and whether the file can do without it."""
    outside: list[Reference] = field(default_factory=list)
    """Files that Compose would read, and that may lie outside the task."""


def demands_of(context: Path, task: Path) -> Demands:
    """Follows ``include`` and ``extends``. Raises `UnreadableError` for a file that is not YAML."""
    reader = _Reader(context, task)
    reader.follow(Reference("include", COMPOSE_FILE), (context,))
    return reader.demands


class _Reader:
    def __init__(self, context: Path, task: Path) -> None:
        self.demands = Demands()
        self._context, self._task = context, task
        self._seen: set[tuple[str, str]] = set()
        self._preset: set[str] = set()

    def follow(self, reference: Reference, folders: tuple[Path, ...]) -> None:
        """Which folder a relative path starts from depends on much, so each is tried."""
        text = re.sub(r"^\$\{?CONTEXT_DIR\b\}?", lambda _: str(self._context), reference.path)
        files = [folder / text for folder in folders]
        is_indirect = re.search(r"[$:]|^~|^github\.com/", text.removeprefix(str(self._context)))
        if is_indirect or not all(is_inside(file, self._task) for file in files):
            self.demands.outside.append(reference)
            return
        for file in filter(Path.is_file, files):
            if (mark := (reference.key, os.path.realpath(file.parent) + file.name)) in self._seen:
                continue
            self._seen.add(mark)
            if reference.key in _READS_COMPOSE_FILES:
                self._read_compose(file, tuple(dict.fromkeys([*folders, file.parent])))
            else:
                self._note_variables(content := read_text(file))
                self._preset.update(_ASSIGNED.findall(content) if file.name == ".env" else ())

    def _read_compose(self, file: Path, folders: tuple[Path, ...]) -> None:
        self.follow(Reference("env_file", ".env"), (file.parent,))
        for node in _nodes(_parse(file)):
            if not _PLAIN_TAGS.fullmatch(node.tag):
                message = (
                    f"Seatrial does not read the YAML tag {node.tag}. Write the value plainly."
                )
                raise UnreadableError(file, message, node.start_mark.line + 1)
            if node.id == "scalar":
                self._note_variables(node.value)
            for key, value in node.value if node.id == "mapping" else ():
                if key.value in ("environment", "args"):
                    for name in _passed_through(value):
                        self.demands.variables.setdefault(name, True)
                elif key.value in (*_READS_COMPOSE_FILES, *_READS_TEXT_FILES):
                    for path in _paths(key.value, value):
                        self.follow(Reference(key.value, path), folders)
                elif key.value == "project_directory":
                    self.demands.outside.append(Reference("include", str(value.value)))

    def _note_variables(self, text: str) -> None:
        variables = self.demands.variables
        for _, name, operator in _VARIABLE.findall(text):
            if name:
                is_optional = bool(operator) or name in self._preset
                variables[name] = is_optional and variables.get(name, True)


def _parse(file: Path) -> list[Any]:
    import yaml  # Few tasks need it.

    try:
        return list(yaml.compose_all(read_text(file), yaml.SafeLoader))
    except (yaml.YAMLError, RecursionError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        message = f"This is not valid YAML: {cause}. Correct it."
        raise UnreadableError(file, message, mark.line + 1 if mark else None) from error


def _nodes(roots: list[Any], without: tuple[str, ...] = ()) -> Iterator[Any]:
    """Each node once, however many aliases lead to it, less what is under some keys."""
    pending, seen = list(roots), set()
    while pending:
        if id(node := pending.pop()) not in seen:
            seen.add(id(node))
            yield node
            if node.id == "mapping":
                pending += [
                    part for pair in node.value if pair[0].value not in without for part in pair
                ]
            elif node.id == "sequence":
                pending += node.value


def _paths(key: str, value: Any) -> list[str]:
    if key == "extends" and value.id == "scalar":
        return []  # It names a service of the same file.
    nodes = list(_nodes([value], ("service", "required", "format", "env_file")))
    keys = {id(pair[0]) for node in nodes if node.id == "mapping" for pair in node.value}
    return [node.value for node in nodes if node.id == "scalar" and id(node) not in keys]


def _passed_through(value: Any) -> list[str]:
    """The names that are listed without a value, which Compose takes from its own variables."""
    if value.id == "mapping":
        listed = [key for key, item in value.value if item.tag.endswith(":null")]
    else:
        listed = value.value if value.id == "sequence" else [value]
    return [node.value for node in listed if node.id == "scalar" and _NAME.fullmatch(node.value)]
