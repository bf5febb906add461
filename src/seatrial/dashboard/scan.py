"""Finding the tasks and jobs below some folders, and reading them in the background."""

import os
import threading
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, short_path
from seatrial.analysis.attempts import is_an_agent
from seatrial.dashboard.health import Health, declared_name, health_of
from seatrial.gate.history import read_history
from seatrial.lint import Lint
from seatrial.lint.run import lint_task
from seatrial.results import Job, Trial, bucket
from seatrial.results.full_marks import with_marks
from seatrial.results.job_folder import read_job
from seatrial.results.regrades import counted_once
from seatrial.settings import Settings
from seatrial.task import looks_like_task
from seatrial.task.hashes import hash_task
from seatrial.task.loader import NEVER_SEARCHED
from seatrial.task.seatrial_toml.file import load_full_marks
from seatrial.views.standing import Known


@dataclass(frozen=True)
class ListedTask:
    """A task of the set."""

    path: Path
    label: str
    """Its name without the folders that every task shares."""
    health: Health
    trials: Sequence[Trial] = ()

    @property
    def attempts(self) -> list[Trial]:
        """A reference solution or a cheat says nothing of how agents fare."""
        return list(filter(is_an_agent, self.trials))


@dataclass
class Found:
    """Tasks and jobs by their names, which are all that a browser can ask for."""

    tasks: dict[str, ListedTask] = field(default_factory=dict)
    jobs: dict[str, Job] = field(default_factory=dict)


class Scan:
    """What every visitor sees. ``version`` rises whenever ``found`` or ``doing`` changes.

    ``found`` is replaced when the tasks have been listed, and again when lint has read them all.
    """

    def __init__(self, paths: Sequence[Path], settings: Settings) -> None:
        self.paths, self.settings = [absolute(path) for path in paths], settings
        self.found, self.version = Found(), 0
        self.doing = ""
        self.problem = ""
        self._lints: dict[Path, Lint] = {}
        self._lock = threading.Lock()
        for path in self.paths:
            if not path.is_dir():
                cause = "is a file" if path.exists() else "does not exist"
                raise SeatrialError(f"{short_path(path)} {cause}. Give a folder of tasks or jobs.")

    def refresh(self) -> None:
        """Start to read everything again, unless that is under way."""
        if self._lock.acquire(blocking=False):
            self._say("Looking for tasks and jobs…")
            threading.Thread(target=self._read_and_release, daemon=True).start()

    def read(self) -> None:
        """Verdicts come first, since lint takes far longer."""
        paths, jobs = _search(self.paths)
        names = _names([*paths, *(job.path for job in jobs)], self.paths)
        trials = _trials_by_task(paths, counted_once(jobs))
        labels = _names(paths, paths)
        tasks = {
            names[path]: ListedTask(path, labels[path], self._health(path), trials.get(path, ()))
            for path in paths
        }
        self.found = Found(tasks, {names[job.path]: job for job in jobs})
        for number, (name, item) in enumerate(list(tasks.items())):
            self._say(f"Lint has read {number} of {len(tasks)} tasks…")
            tasks[name] = replace(item, health=self._health(item.path, lint=True))
        self.found = replace(self.found)

    def _read_and_release(self) -> None:
        try:
            self.problem = ""
            self.read()
        except Exception as error:  # Nobody watches this thread, so the page must say it.
            self.problem = f"The folder could not be read to the end: {error!r}. Try Refresh."
        finally:
            self._lock.release()
            self._say("")

    def _health(self, path: Path, *, lint: bool = False) -> Health:
        """Until lint has read a task again, what it last found stands."""
        try:
            if lint:
                self._lints[path] = lint_task(path, matrix=False)
            linted = self._lints.get(path)
            if linted and linted.error:
                return Health("inconclusive", finding=linted.error)
            history = read_history(path, self.settings)
            known = Known(linted or Lint(path), history, hash_task(path) if history else "")
            return health_of(known, is_linted=linted is not None)
        except Exception as error:  # One task must not hide the others.
            return Health("inconclusive", finding=f"It could not be read: {error}")

    def _say(self, doing: str) -> None:
        self.doing = doing
        self.version += 1


def _search(tops: Sequence[Path]) -> tuple[list[Path], list[Job]]:
    tasks, jobs, seen = [], [], set()
    for parent, folders, files in chain(*(os.walk(top, followlinks=True) for top in tops)):
        path, real = Path(parent), os.path.realpath(parent)
        if real in seen:
            folders.clear()
        elif looks_like_task(path):
            tasks.append(path)
            folders.clear()
        elif job := _job_at(path, folders, files):
            jobs.append(job)
            folders.clear()
        seen.add(real)
        folders[:] = sorted(f for f in folders if f[0] != "." and f not in NEVER_SEARCHED)
    return tasks, jobs


def _job_at(path: Path, folders: Sequence[str], files: Sequence[str]) -> Job | None:
    if "result.json" in files or any("__" in name for name in folders):
        with suppress(SeatrialError):
            return read_job(path)
    return None


def _names(paths: Sequence[Path], tops: Sequence[Path]) -> dict[Path, str]:
    """Each path from the folder that holds all of ``tops``."""
    try:
        root = Path(os.path.commonpath(tops))
    except ValueError:  # No folder, or several drives.
        return {path: path.as_posix() for path in paths}
    root = root.parent if root in paths else root
    return {path: path.relative_to(root).as_posix() for path in paths}


def _trials_by_task(paths: Sequence[Path], jobs: Sequence[Job]) -> dict[Path, list[Trial]]:
    """By folder. A trial from another machine goes by its task's name, if only one task has it."""
    by_folder = {os.path.realpath(path): path for path in paths}
    by_name = bucket(paths if jobs else (), declared_name)
    found = defaultdict(list)
    for trial in (trial for job in jobs for trial in (*job.trials, *job.incomplete)):
        namesakes = by_name.get(trial.task, ())
        own = by_folder.get(os.path.realpath(trial.task_path))
        if path := own or (namesakes[0] if len(namesakes) == 1 else None):
            found[path].append(trial)
    marks = {path: load_full_marks(path) for path in found}
    return {path: [with_marks(t, marks[path]) for t in own] for path, own in found.items()}
