"""Which files make up a task: what is hashed, and what a snapshot holds."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, read_text
from seatrial._util.tree import Kind, Listed, join, walk
from seatrial.task import rubric_file, seatrial_toml
from seatrial.task.folder import COMPOSE_FILE
from seatrial.task.seatrial_toml.file import files_above

HARBORS_PARTS = (
    "README.md",
    "environment",
    "instruction.md",
    "solution",
    "steps",
    "task.toml",
    "tests",
)
_SETTINGS = (seatrial_toml.FILE, rubric_file.FILE)
PARTS = (*HARBORS_PARTS, ".harborignore", "cases", "trajectory.json", *_SETTINGS)

# The host opens these by name, and so follows a link there. Any other link travels as a link,
# and means something only in the container.
_OPENED = re.compile(
    r"(?!README\.md$)[^/]+|steps(/[^/]+){1,2}|(environment|solution|tests|steps/[^/]+/[^/]+)/"
    r"(Dockerfile|docker-compose\.yaml|(Dockerfile)?\.dockerignore|\.harborignore)"
)
_COMPOSE_FILES = ("environment/*.y*ml", "tests/*.y*ml", "steps/*/tests/*.y*ml")
_WHOLE_TASK = re.compile(r"(?<![\w.])\.\./?(?![\w./])")


class Contents:
    """One listing of a task. A link that the host would follow out of it stands for its target."""

    def __init__(self, task_path: Path) -> None:
        self.path = absolute(task_path)
        self.parts: dict[str, list[Listed]] = {}
        """For each name at the task's top, what `walk` finds there."""
        self.links: dict[Path, Path] = {}
        """Each link through which a trial would get files from outside the task, and its target."""
        self.shared = files_above(self.path)
        """Each ``seatrial.toml`` above the task that applies to it."""
        self._real = Path(os.path.realpath(self.path))
        self._wanted = [*PARTS, *self._named_parts()]
        for name in self._wanted:  # It grows, as links lead to other parts.
            if name not in self.parts and os.path.lexists(self.path / name):
                self.parts[name] = list(self._list(name, self.path / name))

    def files(self) -> Iterator[Listed]:
        """Every entry, by its path from the task's folder."""
        for name, entries in self.parts.items():
            yield from (entry._replace(path=join(name, entry.path)) for entry in entries)

    def compose_text(self) -> str:
        """All that Compose may read as its files, or nothing for a task without Compose."""
        files = [file for pattern in _COMPOSE_FILES for file in self.path.glob(pattern)]
        return _text_of(files) if any(file.name == COMPOSE_FILE for file in files) else ""

    def _named_parts(self) -> list[str]:
        """A case, a condition or a Compose file may use any file of the task, by naming it."""
        compose = self.compose_text()
        text = _text_of([self.path / seatrial_toml.FILE, *self.shared]) + compose
        takes_all = _WHOLE_TASK.search(compose)
        with suppress(OSError):
            return [
                path.name
                for path in sorted(self.path.iterdir())
                if (takes_all or is_named(path.name, text)) and not _is_beside_the_task(path)
            ]
        return []

    def _list(self, name: str, top: Path) -> Iterator[Listed]:
        """All at or below ``top``, which has the path ``name`` in the task."""
        for entry in walk(self._target(name, top) or top, _is_half_saved):
            inner = join(name, entry.path)
            if entry.kind == "link" and inner != name and self._target(inner, Path(entry.full)):
                found = self._list(inner, Path(entry.full))
                yield from (one._replace(path=join(entry.path, one.path)) for one in found)
            else:
                yield entry

    def _target(self, name: str, link: Path) -> Path | None:
        """What stands in a link's place. None for what is no link, or is to stay one."""
        if not (link.is_symlink() and os.path.exists(link)):  # noqa: PTH110 - it may loop
            return None
        target, is_opened = link.resolve(), bool(_OPENED.fullmatch(name))
        if not target.is_relative_to(self._real):
            if is_opened and name not in _SETTINGS:
                self.links[self.path / name] = target
            return target if is_opened else None
        self._wanted += target.relative_to(self._real).parts[:1]
        # A copy of an absolute link would lead back to the original.
        is_pinned = link.readlink().is_absolute() and target.is_file()
        return target if is_opened or is_pinned else None


def is_named(name: str, text: str) -> bool:
    """Whether text has a file's name as a quoted string, or as a part of a path or an agent."""
    return bool(re.search(rf"""["'/:]{re.escape(name)}(?![\w.-])""", text))


def _is_beside_the_task(path: Path) -> bool:
    return path.is_dir() and (path.name == "jobs" or path.name.startswith("."))


def _is_half_saved(relative: str, _kind: Kind) -> bool:
    """Jupyter keeps such a copy of a file while it saves it."""
    return relative.rpartition("/")[2].startswith(".~")


def _text_of(files: list[Path]) -> str:
    texts = []
    for file in files:
        with suppress(SeatrialError):  # Whatever uses the file reports that.
            texts.append(read_text(file))
    return "\n".join(texts)
