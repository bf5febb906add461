"""A task's history: the latest result of each check, and the files that it judged.

A history is filed under its task's path and under its folder's inode, so it outlasts both a
restore and a rename. What was found in each version of the files is also kept, for their return.
"""

import pickle
import secrets
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from seatrial import __version__
from seatrial._util.files import write_atomic
from seatrial._util.hashes import hash_text
from seatrial.gate.matrix.records import Tried
from seatrial.gate.results import WORST_FIRST, Check, Evidence, Gate
from seatrial.results import Trial
from seatrial.settings import Settings
from seatrial.task.hashes import hash_task
from seatrial.trial.result_cache import entry_folder

_FORMAT = (5, __version__)


@dataclass(frozen=True)
class FolderMark:
    """Tells a task that was edited or moved from a new one that has taken its name."""

    device: int = 0
    inode: int = 0
    oldest: int = 0
    newest: int = 0
    """The first and last changes among the entries at its top."""

    @classmethod
    def of(cls, path: Path) -> "FolderMark":
        with suppress(OSError, ValueError):
            found, changes = path.stat(), [entry.lstat().st_ctime_ns for entry in path.iterdir()]
            return cls(found.st_dev, found.st_ino, min(changes), max(changes))
        return cls()

    def fits(self, later: "FolderMark") -> bool:
        """A new folder may be given a dead one's inode, but nothing in it is as old."""
        return self.inode == later.inode != 0 and later.oldest <= self.newest


@dataclass(frozen=True)
class Proofs:
    """Trial folders, by the ID of the finding that each proves and by its agent's name.

    They outlast an edit of the task, so that an author can still refer to what an old check found.
    """

    findings: Mapping[str, str] = field(default_factory=dict)
    trials: Mapping[str, str] = field(default_factory=dict)

    def with_trials(self, trials: Iterable[Trial]) -> "Proofs":
        return replace(self, trials={**self.trials, **{t.agent: str(t.path) for t in trials}})

    def with_gate(self, gate: Gate) -> "Proofs":
        evidence = [item for check in gate.checks for item in check.evidence]
        found = {e.id: str(e.trials[0].path) if e.trials else "" for e in evidence if e.id}
        for item in evidence:  # Each near miss can still be named alone.
            found |= {trial.agent: str(trial.path) for trial in item.trials if item.mutants}
        proofs = replace(self, findings={**self.findings, **found})
        return proofs.with_trials(trial for item in evidence for trial in item.trials)


@dataclass(frozen=True)
class CheckHistory:
    gate: Gate
    """Every check that has judged the files with this hash."""
    task_hash: str
    checked_at: datetime
    folder: FolderMark
    earlier: Mapping[str, Check]
    """Checks that last ran on other files, or on another engine."""
    proofs: Proofs
    key: str
    """The same in every version of one task, and in no copy of it."""


def record(gate: Gate, task_hash: str, folder: FolderMark, settings: Settings) -> None:
    """Add a gate, whole or cancelled, to what is known of its task."""
    before = _history_of(gate.path, folder, task_hash, settings)
    proofs = (before.proofs if before else Proofs()).with_gate(gate)
    ran_on = (task_hash, gate.engine, gate.approximate)
    if before and ran_on == (before.task_hash, before.gate.engine, before.gate.approximate):
        gate = _combined(before.gate, gate)
    earlier = _left_over(before, gate) if before else {}
    key, now = before.key if before else secrets.token_hex(8), datetime.now(UTC)
    _write(_version_file(key, task_hash, settings), (gate, now))
    _keep(CheckHistory(gate, task_hash, now, folder, earlier, proofs, key), settings)


def record_trials(task_path: Path, trials: Iterable[Trial], settings: Settings) -> None:
    """Add trials that followed a gate, so that their agents too can be run again by name."""
    if before := read_history(task_path, settings):
        _keep(replace(before, proofs=before.proofs.with_trials(trials)), settings)


def read_history(task_path: Path, settings: Settings) -> CheckHistory | None:
    """Its gate is of the present files if they were ever checked, and else the latest."""
    if not history_stamp(task_path, settings):
        return None
    return _history_of(task_path, FolderMark.of(task_path), hash_task(task_path), settings)


def history_stamp(task_path: Path, settings: Settings) -> tuple[int, ...]:
    """It changes when a check is recorded, and costs far less than reading the record."""
    times = []
    for file in _history_files(task_path, FolderMark.of(task_path), settings):
        with suppress(OSError):
            times.append(file.stat().st_mtime_ns)
    return tuple(times)


def tried_on(task_path: Path, settings: Settings) -> list[Tried]:
    """The trials that checks have run on a task's files as they are now."""
    history = read_history(task_path, settings)
    return history.gate.tried if history and history.task_hash == hash_task(task_path) else []


def read_proofs(task_path: Path, settings: Settings) -> Proofs:
    """Unlike a verdict, they outlast the folder's being replaced, as from a backup."""
    history = read_history(task_path, settings) or _read(history_file(task_path, settings))
    return history.proofs if history else Proofs()


def history_file(task_path: Path, settings: Settings) -> Path:
    return entry_folder(settings) / f"history-{hash_text(str(task_path.resolve()))[:32]}"


def _history_files(task_path: Path, folder: FolderMark, settings: Settings) -> tuple[Path, Path]:
    by_inode = entry_folder(settings) / f"history-{folder.device}-{folder.inode}"
    return by_inode, history_file(task_path, settings)


def _version_file(key: str, task_hash: str, settings: Settings) -> Path:
    return entry_folder(settings) / f"version-{key}-{task_hash[:32]}"


def _history_of(
    task_path: Path, folder: FolderMark, task_hash: str, settings: Settings
) -> CheckHistory | None:
    history = _latest(task_path, folder, task_hash, settings)
    if history is None:
        return None
    is_of_other_files = history.task_hash != task_hash
    if is_of_other_files and (version := _read(_version_file(history.key, task_hash, settings))):
        gate, checked_at = version
        earlier = _left_over(history, gate)
        history = replace(
            history, gate=gate, task_hash=task_hash, checked_at=checked_at, earlier=earlier
        )
    return replace(history, gate=_moved(history.gate, task_path))


def _latest(
    task_path: Path, folder: FolderMark, task_hash: str, settings: Settings
) -> CheckHistory | None:
    by_inode, by_path = _history_files(task_path, folder, settings)
    history: CheckHistory | None = _read(by_inode)
    if history and history.folder.fits(folder):
        return history
    history = _read(by_path)
    is_its_own = history and (history.folder.fits(folder) or history.task_hash == task_hash)
    return history if is_its_own else None


def _left_over(history: CheckHistory, gate: Gate) -> dict[str, Check]:
    """The latest result of each check that the gate lacks."""
    latest, done = {**history.earlier, **_by_name(history.gate)}, _by_name(gate)
    return {name: check for name, check in latest.items() if name not in done}


def _moved(gate: Gate, path: Path) -> Gate:
    """So that the commands which rerun its proofs name the task where it is now."""

    def moved(item: Evidence) -> Evidence:
        return replace(item, trials=tuple(replace(t, task_path=path) for t in item.trials))

    if gate.path == path:
        return gate
    checks = (replace(check, evidence=tuple(map(moved, check.evidence))) for check in gate.checks)
    return replace(gate, path=path, checks=tuple(checks))


def _keep(history: CheckHistory, settings: Settings) -> None:
    for file in _history_files(history.gate.path, history.folder, settings):
        _write(file, history)


def _write(file: Path, value: object) -> None:
    with suppress(OSError):  # The result is good, even where it cannot be kept.
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(file, pickle.dumps((_FORMAT, value)))


def _read(file: Path) -> Any:
    """None, if the record is missing, damaged or of another version."""
    with suppress(Exception):
        version, value = pickle.loads(file.read_bytes())
        return value if version == _FORMAT else None
    return None


def _combined(old: Gate, new: Gate) -> Gate:
    checks = {**_by_name(old), **_by_name(new)}
    for name, before in _by_name(old).items():
        now = checks[name]
        is_whole = not (before.cut_short or _is_a_quick_pass(before))
        if now.cut_short and is_whole and not _is_worse(now, before):
            checks[name] = before  # What was tried in full on these files still stands.
    return _with_best_oracle(
        old, replace(new, checks=tuple(checks.values()), guessed=new.guessed or old.guessed)
    )


def _is_a_quick_pass(check: Check) -> bool:
    return (check.name, check.status, _tries(check)) == ("oracle", "pass", 1)


def _is_worse(now: Check, before: Check) -> bool:
    is_finding = now.status in ("fail", "review")
    return is_finding and WORST_FIRST.index(now.status) < WORST_FIRST.index(before.status)


def _with_best_oracle(old: Gate, new: Gate) -> Gate:
    checks = _by_name(new)
    before, now = _by_name(old).get("oracle"), checks.get("oracle")
    if before and now and now.status in ("pass", before.status) and _tries(before) > _tries(now):
        checks["oracle"] = before  # A quick check's one trial must not hide what five showed.
    elif before and now and before.cut_short and _is_a_quick_pass(now):
        checks["oracle"] = before  # Nor stand in for the repeats that a budget left out.
    pending = tuple(name for name in new.pending if name not in checks)
    return replace(new, checks=tuple(checks.values()), pending=pending)


def _tries(check: Check) -> int:
    judged = (item for item in check.evidence if item.status != "error")
    return len({trial.name for item in judged for trial in item.trials})


def _by_name(gate: Gate) -> dict[str, Check]:
    return {check.name: check for check in gate.checks}
