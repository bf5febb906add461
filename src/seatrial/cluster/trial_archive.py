"""A trial's way back from a worker, into the client's job folder and under the client's paths."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass, fields, is_dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from seatrial._util.tree import Entry, read_tree
from seatrial.results import Trial
from seatrial.results.fields import read_object_if_any, text
from seatrial.results.job_writer import JobFolder
from seatrial.results.sandbox_files import save_tree
from seatrial.results.trial_folder import RESULT_FILE, write_trial

T = TypeVar("T")

Moves = Mapping[Path, Path]
"""Folders on a worker, and what each is on the client."""


@dataclass(frozen=True)
class TrialArchive:
    trial: Trial
    files: list[Entry]
    """Without the result, which marks a whole folder and so is written last."""
    verifier_mode: str | None

    @classmethod
    def of(cls, trial: Trial) -> "TrialArchive":
        result = read_object_if_any(trial.path / RESULT_FILE, trial.path)
        files = read_tree(trial.path, lambda relative, _: relative == RESULT_FILE)
        return cls(trial, files, text(result.get("verifier_environment_mode")) or None)

    def save(self, job: JobFolder, moves: Moves) -> Trial:
        folder = job.path / self.trial.name
        if folder.exists():  # A worker's cache may give one trial to two tasks that are alike.
            folder = job.new_trial_folder(self.trial.task)
        trial = relocated(self.trial, {self.trial.path: folder, **moves})
        try:
            if refused := save_tree(self.files, folder):
                note = f"These could not be copied from the worker: {', '.join(refused[:10])}."
                trial = replace(trial, notes=(*trial.notes, note))
            write_trial(trial, verifier_mode=self.verifier_mode)
        except BaseException:
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return trial


def relocated(value: T, moves: Moves) -> T:
    """A result with its paths moved, both those that it holds and those that its messages quote."""
    by_text = {str(old): str(new) for old, new in moves.items()}

    def move(item: Any) -> Any:
        if isinstance(item, Path):
            return moves.get(item) or Path(move(str(item)))
        if isinstance(item, str):
            for old, new in by_text.items():
                item = item.replace(old, new)
            return item
        if type(item) in (tuple, list):
            return type(item)(map(move, item))
        if is_dataclass(item) and not isinstance(item, type):
            return replace(item, **{f.name: move(getattr(item, f.name)) for f in fields(item)})
        return item

    return cast(T, move(value))
