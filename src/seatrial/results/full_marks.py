"""Full marks for Harbor's trials, which record none: those that their task gives today."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.results.records import Trial
from seatrial.task import find_tasks, load_task
from seatrial.task.seatrial_toml.file import load_full_marks
from seatrial.task.seatrial_toml.tables import FILE


def with_full_marks(trials: Sequence[Trial], job: Path, tasks: Sequence[Path]) -> list[Trial]:
    """``tasks`` are tasks that the user named, which come before those that the job names."""
    if all(trial.engine for trial in trials):
        return list(trials)
    given = {_name_of(task): task for task in find_tasks(tasks) if _may_set_marks(task)}

    @cache
    def full_marks(name: str, recorded: Path) -> float | dict[str, float]:
        task = given.get(name) or _find_task(name, recorded, job)
        return load_full_marks(task) if task else 1.0

    return [
        trial if trial.engine else with_marks(trial, full_marks(trial.task, trial.task_path))
        for trial in trials
    ]


def with_marks(trial: Trial, full: float | dict[str, float]) -> Trial:
    """A trial of Seatrial's keeps the marks that it recorded."""
    if trial.engine or trial.full_marks == full:
        return trial
    return replace(trial, full_marks=full, steps=tuple(with_marks(s, full) for s in trial.steps))


def _find_task(name: str, recorded: Path, job: Path) -> Path | None:
    places = [path for path in _places(recorded, job) if _is_readable(path / "task.toml")]
    if not any(map(_may_set_marks, places)):
        return None
    return next((path for path in places if name in (path.name, _name_of(path))), None)


def _may_set_marks(task: Path) -> bool:
    """Most tasks do not, and loading one to learn its name is slow."""
    return _is_readable(task / FILE)


def _is_readable(file: Path) -> bool:
    """A job may name any text as a path."""
    return "\0" not in str(file) and os.access(file, os.R_OK)


def _places(recorded: Path, job: Path) -> Iterator[Path]:
    """A path is relative to where Harbor ran, or may be of a checkout on another machine."""
    if recorded.is_absolute():
        yield recorded
    parts = recorded.relative_to(recorded.anchor).parts
    for start in range(max(1, len(parts))):
        yield from (top.joinpath(*parts[start:]) for top in (*job.parents, Path.cwd()))


def _name_of(task: Path) -> str:
    try:
        return load_task(task).name
    except (SeatrialError, OSError):
        return task.name
