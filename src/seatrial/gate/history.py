"""Where a task stands: the latest result of each check, and the files that it judged.

A record is two pickles, so that a list of many tasks can read the first, its `Summary`, alone.
"""

import pickle
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seatrial import __version__
from seatrial._util.files import write_atomic
from seatrial.gate.last_check import entry_for
from seatrial.gate.results import Check, Gate, Verdict
from seatrial.settings import Settings
from seatrial.task.hashes import hash_task

_FORMAT = (2, __version__)


@dataclass(frozen=True)
class FolderMark:
    """Tells a task that was edited from a new one that has taken its name."""

    inode: int = 0
    newest: int = 0
    """The latest change to anything at its top. A new folder may be given a dead one's inode."""

    @classmethod
    def of(cls, path: Path) -> "FolderMark":
        with suppress(OSError):
            return cls(path.stat().st_ino, max(_changes_in(path), default=0))
        return cls()

    def fits(self, path: Path) -> bool:
        with suppress(OSError):
            has_older = any(changed <= self.newest for changed in _changes_in(path))
            return has_older and path.stat().st_ino == self.inode
        return False


@dataclass(frozen=True)
class Summary:
    """The verdict of every check that has judged the files with this hash."""

    task_hash: str
    folder: FolderMark
    verdict: Verdict
    checks: tuple[str, ...]
    checked_at: datetime


@dataclass(frozen=True)
class CheckHistory:
    summary: Summary
    gate: Gate
    earlier: Mapping[str, Check] = field(default_factory=dict)
    """Checks that last ran on other files, or on another engine."""


def record(gate: Gate, task_hash: str, folder: FolderMark, settings: Settings) -> None:
    """Add a gate, whole or cancelled, to what is known of its task."""
    before = read_history(gate.path, settings)
    earlier = {**before.earlier, **_by_name(before.gate)} if before else {}
    if before and (before.summary.task_hash, before.gate.engine) == (task_hash, gate.engine):
        gate = _combined(before.gate, gate)
    done = _by_name(gate)
    summary = Summary(task_hash, folder, gate.verdict, tuple(done), datetime.now(UTC))
    details = (gate, {name: check for name, check in earlier.items() if name not in done})
    file = entry_for("history", gate.path, settings)
    with suppress(OSError):  # The result is good, even where it cannot be kept.
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(file, pickle.dumps((_FORMAT, summary)) + pickle.dumps(details))


def read_summary(task_path: Path, settings: Settings) -> Summary | None:
    parts = _read(task_path, settings, 1)
    return parts[0] if parts else None


def read_history(task_path: Path, settings: Settings) -> CheckHistory | None:
    parts = _read(task_path, settings, 2)
    return CheckHistory(parts[0], *parts[1]) if parts else None


def _read(task_path: Path, settings: Settings, count: int) -> list[Any]:
    """Nothing, if the record is missing, damaged, of another version or of another task."""
    with suppress(Exception), entry_for("history", task_path, settings).open("rb") as file:
        version, summary = pickle.load(file)
        if version == _FORMAT and _is_about(summary, task_path):
            return [summary, *(pickle.load(file) for _ in range(count - 1))]
    return []


def _is_about(summary: Summary, task_path: Path) -> bool:
    return summary.folder.fits(task_path) or summary.task_hash == hash_task(task_path)


def _changes_in(folder: Path) -> list[int]:
    return [path.lstat().st_ctime_ns for path in folder.iterdir()]


def _combined(old: Gate, new: Gate) -> Gate:
    checks = {**_by_name(old), **_by_name(new)}
    before, now = _by_name(old).get("oracle"), checks.get("oracle")
    if before and now and now.status in ("pass", before.status) and _tries(before) > _tries(now):
        checks["oracle"] = before  # A quick check's one trial must not hide what five showed.
    pending = tuple(name for name in new.pending if name not in checks)
    return replace(new, checks=tuple(checks.values()), pending=pending)


def _tries(check: Check) -> int:
    judged = (item for item in check.evidence if item.status != "error")
    return len({trial.name for item in judged for trial in item.trials})


def _by_name(gate: Gate) -> dict[str, Check]:
    return {check.name: check for check in gate.checks}
