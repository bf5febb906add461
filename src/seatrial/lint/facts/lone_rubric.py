"""A rubric's file that lies in no task, as a stage with nothing else in it."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.files import UnreadableError, read_text
from seatrial.lint.facts.sources import Sources
from seatrial.lint.facts.stage import Stage
from seatrial.task import TaskFolder, rubric_file, seatrial_toml
from seatrial.task.config import TaskConfig
from seatrial.task.rubric_file import RubricFile


@dataclass(frozen=True, eq=False, kw_only=True)
class LoneRubric(Stage):
    file: Path

    def read_rubric(self) -> RubricFile | None:
        if self.file.name == seatrial_toml.FILE:
            return super().read_rubric()
        return RubricFile(self.file, rubric_file.read_rubric(self.file))


class _OneFile(Sources):
    def __init__(self, file: Path) -> None:
        self._file = file
        super().__init__(file.parent)

    def _list(self) -> None:
        self.sizes[self._file.name] = self._file.stat().st_size


def is_rubric_file(path: Path) -> bool:
    with suppress(UnreadableError):
        return path.suffix == ".toml" and path.is_file() and "criterion" in read_text(path)
    return False


def read_lone_rubric(file: Path) -> LoneRubric:
    sources = _OneFile(file)
    sources.read(file.name)  # Its comments may dismiss findings.
    return LoneRubric(TaskFolder(file.parent, TaskConfig()), sources, None, file=file)
