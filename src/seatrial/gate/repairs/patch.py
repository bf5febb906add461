"""A task's files with some changes, not yet written anywhere."""

import difflib
import re
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import read_text, short_path
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.results import Evidence, Replacement
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.dockerfile import parse_dockerfile
from seatrial.task.edits import Edit, apply_edits
from seatrial.task.hashes import hash_task
from seatrial.task.snapshots import linked_copy
from seatrial.trial import result_cache

TEST_SCRIPT = "tests/test.sh"
AGENT_DOCKERFILE = "environment/Dockerfile"


class CannotRepair(Exception):  # noqa: N818
    """The findings call for a repair that does not fit this task. It says why."""


@dataclass
class Patch:
    task_path: Path
    files: dict[str, bytes] = field(default_factory=dict)
    stage: TaskFolder | None = None
    """The step whose files the names in ``tests/`` stand for."""

    def at(self, stage: TaskFolder) -> "Patch":
        """The same changes, to be added to for one step."""
        return Patch(self.task_path, self.files, stage)

    def real(self, name: str) -> str:
        """A new file of the tests goes beside their script."""
        if self.stage is None or not name.startswith("tests/"):
            return name
        source = self.stage.source(name)
        beside = self.stage.source(TEST_SCRIPT).removesuffix(TEST_SCRIPT) + name
        return source if (self.task_path / source).exists() else beside

    def copy(self) -> "Patch":
        return Patch(self.task_path, dict(self.files))

    def has(self, name: str) -> bool:
        return self.real(name) in self.files or (self.task_path / self.real(name)).is_file()

    def read(self, name: str) -> str:
        if self.real(name) in self.files:
            return self.files[self.real(name)].decode(errors="replace")
        return read_text(self.task_path / self.real(name)) if self.has(name) else ""

    def write(self, name: str, text: str) -> None:
        if text != self.read(name):
            self.files[self.real(name)] = text.encode()

    def replace(self, replacements: Iterable[Replacement]) -> bool:
        """Make all of them, or none if some lines are no longer there."""
        draft = self.copy()
        for one in sorted(replacements, key=lambda one: (-(one.line or 0), not one.old)):
            if (text := _replaced(draft.read(one.file), one)) is None:
                return False
            draft.write(one.file, text)
        self.files.update(draft.files)
        return True

    @property
    def diff(self) -> str:
        """With names from the task's folder."""
        lines: list[str] = []
        for name in self.files:
            old, new = (patch.read(name).splitlines() for patch in (Patch(self.task_path), self))
            lines += difflib.unified_diff(old, new, name, name, lineterm="", n=1)
        return "".join(f"{line}\n" for line in lines)

    def copy_of_task(self, settings: Settings) -> Path:
        """A patched copy. It stays in the cache, so that the evidence about it can be rerun."""
        folder = settings.cache_dir / result_cache.FOLDER / "patched"
        folder.mkdir(parents=True, exist_ok=True)
        copy = linked_copy(self.task_path, Path(tempfile.mkdtemp(dir=folder)))
        apply_edits(Edit.of(copy / name, data) for name, data in self.files.items())
        return copy

    def shared_file(self, task: TaskFolder) -> Path | None:
        """No trial shows what a patch does to the other tasks that link to a file."""
        home = task.origin.resolve()
        files = ((home / name).resolve() for name in self.files)
        return next((file for file in files if not file.is_relative_to(home)), None)

    def edits(self, task: TaskFolder, verb: str) -> tuple[Edit, ...]:
        """To the author's own files, of which ``task`` is a snapshot."""
        if hash_task(task.origin) != hash_task(task.path):
            raise SeatrialError(
                f"{short_path(task.path)} changed while it was being {verb}ed, so the patch "
                f"could undo that edit. Nothing was written; {verb} it again."
            )
        return tuple(Edit.of(task.origin / name, data) for name, data in self.files.items())

    def add_build_steps(self, dockerfile: str, comment: str, steps: list[str]) -> None:
        """Add steps at the end of a Dockerfile, as root."""
        text = self.read(dockerfile)
        if "\n".join(["", *steps, ""]) in text:  # Another step has asked for the same.
            return
        user = None
        for instruction in parse_dockerfile(text):
            if instruction.keyword in ("FROM", "USER"):
                user = instruction.text if instruction.keyword == "USER" else None
        if user and not re.match(r"(root|0)\b", user):
            steps = ["USER root", *steps, f"USER {user}"]
        self.write(dockerfile, "\n".join([text.rstrip(), "", f"# {comment}", *steps, ""]))


def _replaced(text: str, change: Replacement) -> str | None:
    """Another change may have moved the lines, so the nearest that match are taken."""
    if change.line is None:
        return f"{text.rstrip()}\n\n{change.new}\n"
    if not change.old and f"\n{change.new}" in f"\n{text}":
        return text
    text = text if text.endswith("\n") else f"{text}\n"
    found = re.finditer(rf"(?m)^{re.escape(change.old)}", text)
    line = change.line
    near = min(found, key=lambda at: abs(text.count("\n", 0, at.start()) + 1 - line), default=None)
    return near and text[: near.start()] + change.new + text[near.end() :]


Repair = Callable[[Patch, TaskFacts, list[Evidence]], str | None]
"""Changes the patch if the findings call for it, and then says what it did."""
