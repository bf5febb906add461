"""The services of a task's Compose files, read without Compose."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from seatrial.lint.facts.sources import Place, Source
from seatrial.lint.facts.stage import Stage
from seatrial.task.folder import COMPOSE_FILE
from seatrial.task.problems import Problem


class Mount(NamedTuple):
    """A folder or file of the host."""

    source: str
    is_read_only: bool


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
                source, is_read_only = str(entry.get("source") or ""), bool(entry.get("read_only"))
            else:
                source, *rest = re.split(r":(?![^{]*\})", str(entry))
                source, is_read_only = source if rest else "", "ro" in ",".join(rest[1:]).split(",")
            options = _as_table(_as_table(self.volumes.get(source)).get("driver_opts"))
            flags = str(options.get("o", "")).split(",")
            if {"bind", "rbind"} & set(flags):
                yield Mount(str(options.get("device", "")), is_read_only or "ro" in flags)
            elif source.startswith(("/", ".", "~", "$")) or _as_table(entry).get("type") == "bind":
                yield Mount(source, is_read_only)


class ComposeFile(NamedTuple):
    services: list[Service]
    problem: Problem | None = None


def compose_files(stage: Stage) -> Iterator[ComposeFile]:
    for folder in dict.fromkeys(["environment", "tests", f"{stage.folder}tests"]):
        if source := stage.sources.read(posixpath.join(folder, COMPOSE_FILE)):
            yield _read(source)


def as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def _as_table(value: object) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _read(source: Source) -> ComposeFile:
    import yaml  # Few tasks need it.

    try:
        # Compose's own tags say how files merge, which does not matter here.
        data = yaml.safe_load(re.sub(r"!(reset|override)\b", "", source.text)) or {}
    except (yaml.YAMLError, RecursionError, ValueError) as error:
        mark, cause = getattr(error, "problem_mark", None), getattr(error, "problem", None) or error
        message = f"This is not valid YAML: {cause}. Correct it."
        return ComposeFile([], Problem(source.name, message, mark.line + 1 if mark else None))
    services = data.get("services", {}) if isinstance(data, dict) else None
    if not isinstance(services, dict) or not all(
        isinstance(s or {}, dict) for s in services.values()
    ):
        message = "Compose needs `services:`, with a table of settings for each. Correct it."
        return ComposeFile([], Problem(source.name, message, 1))
    volumes = _as_table(data.get("volumes"))
    return ComposeFile(
        [Service(str(name), s or {}, source, volumes) for name, s in services.items()]
    )
