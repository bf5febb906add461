"""A task's files with some changes, not yet written anywhere."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.files import read_text
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.results import Evidence
from seatrial.task import TaskFolder
from seatrial.task.dockerfile import parse_dockerfile

TEST_SCRIPT = "tests/test.sh"
AGENT_DOCKERFILE = "environment/Dockerfile"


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


Repair = Callable[[Patch, TaskFacts, list[Evidence]], str | None]
"""Changes the patch if the findings call for it, and then says what it did."""
