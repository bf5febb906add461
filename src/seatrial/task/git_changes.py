"""Which tasks of a git repository differ from an earlier commit."""

import os
import subprocess
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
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
        commit = _commit(top, ref)
        base = _git(top, "merge-base", commit, "HEAD", may_fail=True).strip()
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
        return [self._top / name for name in _git(self._top, *words).split("\0") if name]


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
        return Path(_git(folder, "rev-parse", "--show-toplevel").removesuffix("\n")).resolve()
    except _GitError as error:
        raise SeatrialError(
            f"--changed-since needs {short_path(folder)} to be in a git repository. {error}"
        ) from error


def _commit(top: Path, ref: str) -> str:
    words = ("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")
    if commit := _git(top, *words, may_fail=True).strip():
        return commit
    is_shallow = _git(top, "rev-parse", "--is-shallow-repository").strip() == "true"
    advice = (
        "The clone is shallow: fetch that branch, or in GitHub Actions set `fetch-depth: 0`."
        if is_shallow
        else "Fetch it, or give a commit, a tag or a branch that `git branch --all` lists."
    )
    raise SeatrialError(f"The repository at {top} has no commit {ref!r}. {advice}")


class _GitError(SeatrialError):
    pass


def _git(folder: Path, *words: str, may_fail: bool = False) -> str:
    # A hook sets these to name its own repository, relative to its own working folder.
    env = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_WORK_TREE")}
    try:
        done = subprocess.run(
            ["git", *words], cwd=folder, env=env, capture_output=True, check=False
        )
    except FileNotFoundError:
        raise SeatrialError("--changed-since needs git, which was not found. Install it.") from None
    if done.returncode and not may_fail:
        raise _GitError(f"git {words[0]} said: {os.fsdecode(done.stderr).strip()}")
    return "" if done.returncode else os.fsdecode(done.stdout)
