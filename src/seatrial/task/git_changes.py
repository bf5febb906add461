"""Which tasks of a git repository differ from an earlier commit."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial._util.git import GitError, commit_named, git
from seatrial.task import config_file, seatrial_toml
from seatrial.task.loader import find_tasks, looks_like_task


@dataclass(frozen=True)
class Changes:
    ref: str
    changed: tuple[Path, ...]
    """With those of which git knows nothing, since they may have changed."""
    unchanged: tuple[Path, ...]
    removed: tuple[Path, ...]
    notes: tuple[str, ...]


def find_changes(paths: Sequence[Path], ref: str) -> Changes:
    """Compare the files as they are now with the commit at which this branch left ``ref``."""
    differences: dict[Path, _Difference] = {}
    verdicts: dict[Path, bool] = {}
    removed: list[Path] = []
    for path in paths:
        tasks = find_tasks([path])
        if not path.exists():
            raise SeatrialError(f"{short_path(path)} does not exist. Check the path.")
        top = _top_of(path if path.is_dir() else path.parent)
        if top not in differences:
            differences[top] = _Difference(top, ref)
        removed += differences[top].removed_below(path.resolve())
        verdicts |= {task.resolve(): differences[top].touches(task) for task in tasks}
    tasks = find_tasks(paths)
    return Changes(
        ref,
        tuple(task for task in tasks if verdicts[task.resolve()]),
        tuple(task for task in tasks if not verdicts[task.resolve()]),
        tuple(dict.fromkeys(removed)),
        tuple(dict.fromkeys(d.note for d in differences.values() if d.note)),
    )


class _Difference:
    """Between one repository's working files and a commit. Its paths are absolute and real."""

    def __init__(self, top: Path, ref: str) -> None:
        self._top, self.note = top, ""
        commit = commit_named(top, ref)
        base = git(top, "merge-base", commit, "HEAD", may_fail=True).strip()
        if not base:
            self.note = (
                f"This clone has no commit that {ref} and HEAD share, so tasks that changed only "
                f"in {ref} count too. To leave those out, run `git fetch --unshallow`."
            )
        options = ("--name-only", "--no-renames", "--ignore-submodules=none", "-z")
        self._changed = {
            *self._listed("diff", *options, base or commit, "--"),
            *self._listed("ls-files", "--others", "--exclude-standard", "-z"),
        }
        self._holding_changes = _with_parents(self._changed)
        self._tracked = set(self._listed("ls-files", "-z"))
        self._holding_tracked = _with_parents(self._tracked)

    def touches(self, task: Path) -> bool:
        if not looks_like_task(task):  # Checking it says what is wrong.
            return True
        shared = [
            folder / seatrial_toml.FILE for folder in seatrial_toml.folders_above(task.absolute())
        ]
        if any(_real(file) in self._changed or file.resolve() in self._changed for file in shared):
            return True
        return _real(task) in self._changed or any(map(self._may_differ, _sources(task)))

    def removed_below(self, folder: Path) -> list[Path]:
        configs = (path for path in sorted(self._changed) if path.name == config_file.FILE)
        gone = (file.parent for file in configs if not looks_like_task(file.parent))
        return [task for task in gone if task.is_relative_to(folder)]

    def _may_differ(self, path: Path) -> bool:
        if path in self._holding_changes or not self._changed.isdisjoint(path.parents):
            return True
        # A tracked path above it is a submodule. What is ignored, or outside, has no history.
        return path not in self._holding_tracked and self._tracked.isdisjoint(path.parents)

    def _listed(self, *words: str) -> list[Path]:
        return [self._top / name for name in git(self._top, *words).split("\0") if name]


def _sources(task: Path) -> list[Path]:
    """A task's folder, and what the links at its top lead to. A deeper link is never followed."""
    links = filter(Path.is_symlink, task.iterdir()) if os.access(task, os.R_OK) else ()
    return [Path(os.path.realpath(path)) for path in (task, *links)]


def _real(path: Path) -> Path:
    """As git names it: a link itself, in a folder that is named without links."""
    return path.absolute().parent.resolve() / path.name


def _with_parents(paths: Iterable[Path]) -> set[Path]:
    found: set[Path] = set()
    for path in paths:
        step = path
        while step not in found:
            found.add(step)
            step = step.parent
    return found


def _top_of(folder: Path) -> Path:
    try:
        return Path(git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    except GitError as error:
        raise SeatrialError(
            f"--changed-since needs {short_path(folder)} to be in a git repository. {error}"
        ) from error
