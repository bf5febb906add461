"""What is wrong with a task folder, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path


@dataclass(frozen=True)
class Problem:
    file: str
    """Relative to the task folder."""
    message: str
    """The cause and the next step."""
    line: int | None = None

    def describe(self, task_path: Path) -> str:
        line = f":{self.line}" if self.line else ""
        return f"{short_path(task_path / self.file)}{line}: {self.message}"


class InvalidTaskError(SeatrialError):
    """A folder that Harbor would not accept as a task."""

    def __init__(self, path: Path, problems: Sequence[Problem]) -> None:
        super().__init__(path, tuple(problems))
        self.path = path
        self.problems = tuple(problems)

    def __str__(self) -> str:
        return "\n".join(problem.describe(self.path) for problem in self.problems)
