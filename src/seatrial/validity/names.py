"""Which of an audit's tasks a job's trial is of."""

from collections.abc import Mapping
from pathlib import Path

from seatrial.results import Trial
from seatrial.validity.file_evidence import FileEvidence


class Names:
    """Jobs know a task by the name in its task.toml, or by its folder's."""

    def __init__(self, file_evidence: Mapping[str, FileEvidence]) -> None:
        self._by_path = {files.path.resolve(): name for name, files in file_evidence.items()}
        self._by_name: dict[str, set[str]] = {}
        for name, files in file_evidence.items():
            for alias in (files.name, files.path.resolve().name):
                self._by_name.setdefault(alias, set()).add(name)

    def named(self, task: str) -> str | None:
        found = self._by_name.get(task) or self._by_name.get(task.rpartition("/")[2], set())
        return next(iter(found)) if len(found) == 1 else None

    def of(self, trial: Trial) -> str | None:
        return self.named(trial.task) or self._by_path.get(trial.task_path.resolve())

    def holding(self, path: Path) -> str | None:
        return next(filter(None, map(self._by_path.get, path.resolve().parents)), None)
