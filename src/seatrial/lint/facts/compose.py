"""The services of a task's Compose files, read without Compose."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from seatrial.lint.facts.sources import Place, Source, Sources
from seatrial.task.compose import LOG_VARIABLES
from seatrial.task.folder import COMPOSE_FILE
from seatrial.task.problems import Problem

MAIN = "main"


class Mount(NamedTuple):
    source: str
    """A folder or file of the host, or the name of a volume."""
    target: str
    is_read_only: bool
    is_bind: bool


@dataclass(frozen=True)
class Service:
    name: str
    settings: dict[str, Any]
    file: Source
    volumes: dict[str, Any]
    """The file's named volumes."""

    @property
    def image(self) -> str:
        return str(self.settings.get("image") or "")

    @property
    def hosts(self) -> set[str]:
        """The names by which other services reach it."""
        joined = _as_table(self.settings.get("networks")).values()
        aliases = [alias for one in joined for alias in as_list(_as_table(one).get("aliases"))]
        given = (self.settings.get(key) for key in ("container_name", "hostname"))
        return {self.name, *(str(name) for name in (*aliases, *given) if name)}

    @property
    def needs(self) -> list[str]:
        """The services without which it does not start."""
        given = self.settings.get("depends_on")
        table = _as_table(given)
        required = [name for name in table if _as_table(table[name]).get("required", True)]
        return [str(name) for name in (*as_list(given), *required) if "$" not in str(name)]

    @property
    def variables(self) -> dict[str, str]:
        given = self.settings.get("environment")
        listed = (str(entry).partition("=") for entry in as_list(given))
        pairs = [*_as_table(given).items(), *((name, value) for name, _, value in listed)]
        return {str(name): _with_defaults(str(value)) for name, value in pairs if value}

    @property
    def build(self) -> tuple[str, str] | None:
        """The task's folder and Dockerfile that it is built from, if the file names any."""
        given = self.settings.get("build")
        table = {"context": given} if isinstance(given, str) else _as_table(given)
        context = self.in_task(str(table.get("context") or "."))
        if not (table and context) or "dockerfile_inline" in table:
            return None
        file = str(table.get("dockerfile") or "Dockerfile")
        return context, posixpath.normpath(posixpath.join(context, file))

    def path_of(self, written: str) -> str | None:
        """A path, from the task's folder. None if it depends on the host's variables."""
        path = _with_defaults(re.sub(r"^\$\{?CONTEXT_DIR\}?", ".", written))
        if path.startswith(("$", "~")):
            return None
        return posixpath.normpath(posixpath.join(posixpath.dirname(self.file.name), path))

    def in_task(self, written: str) -> str | None:
        path = self.path_of(written)
        return path if path and path.partition("/")[0] not in ("", "..") else None

    def place(self, text: str) -> Place:
        """The first line that has some text, from this service's own line on."""
        lines = self.file.lines
        start = next(
            (n for n, line in enumerate(lines) if line.strip(" \"'").startswith(f"{self.name}:")), 0
        )
        found = (n for n, line in enumerate(lines) if n >= start and text in line)
        return Place(self.file.name, next(found, start) + 1)

    def mounts(self) -> Iterator[Mount]:
        for entry in as_list(self.settings.get("volumes")):
            if isinstance(entry, dict):
                source, target = str(entry.get("source") or ""), str(entry.get("target") or "")
                is_read_only = bool(entry.get("read_only"))
            else:
                parts = re.split(r":(?![^{]*\})", str(entry))
                source, target, *modes = parts if parts[1:] else ["", *parts]
                is_read_only = "ro" in ",".join(modes).split(",")
            target = posixpath.normpath(target)
            options = _as_table(_as_table(self.volumes.get(source)).get("driver_opts"))
            flags = str(options.get("o", "")).split(",")
            if {"bind", "rbind"} & set(flags):
                device = str(options.get("device", ""))
                yield Mount(device, target, is_read_only or "ro" in flags, is_bind=True)
            elif source and source.strip("${}") not in LOG_VARIABLES:
                is_path = source.startswith(("/", ".", "~", "$"))
                is_bind = is_path or _as_table(entry).get("type") == "bind"
                yield Mount(source, target, is_read_only, is_bind)


class ComposeFile(NamedTuple):
    services: list[Service]
    problem: Problem | None = None
    is_whole: bool = True
    """False if there may be services that lint has not read."""

    @property
    def main(self) -> Service | None:
        return next((service for service in self.services if service.name == MAIN), None)

    @property
    def sidecars(self) -> list[Service]:
        return [service for service in self.services if service.name != MAIN]

    @property
    def hosts(self) -> set[str]:
        return {host for service in self.sidecars for host in service.hosts}


def read_compose(sources: Sources, folder: str) -> ComposeFile:
    """It has no services where a folder has no Compose file."""
    name = posixpath.join(folder, COMPOSE_FILE)
    source = sources.read(name)
    return _read(source) if source else ComposeFile([], is_whole=name not in sources)


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _with_defaults(text: str) -> str:
    return re.sub(r"\$\{\w+:?-([^}]*)\}", r"\1", text)


def _read(source: Source) -> ComposeFile:
    import yaml  # Few tasks need it.

    try:
        # Compose's own tags say how files merge, which does not matter here.
        data = yaml.safe_load(re.sub(r"!(reset|override)\b", "", source.text)) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        message = f"This is not valid YAML: {cause}. Correct it."
        problem = Problem(source.name, message, mark.line + 1 if mark else None)
        return ComposeFile([], problem, is_whole=False)
    services = data.get("services", {}) if isinstance(data, dict) else None
    if not isinstance(services, dict) or not all(
        isinstance(s or {}, dict) for s in services.values()
    ):
        message = "Compose needs `services:`, with a table of settings for each. Correct it."
        return ComposeFile([], Problem(source.name, message, 1), is_whole=False)
    volumes = _as_table(data.get("volumes"))
    found = [Service(str(name), s or {}, source, volumes) for name, s in services.items()]
    return ComposeFile(found, is_whole="include" not in data)
