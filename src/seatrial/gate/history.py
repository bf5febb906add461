"""A task's history: the latest result of each check, and the files that it judged.

A record is two pickles, so that a list of many tasks can read the first, its `Summary`, alone.
"""

import pickle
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
from seatrial.gate.results import WORST_FIRST, Check, Gate, Verdict
from seatrial.results import Trial
from seatrial.settings import Settings
from seatrial.task.hashes import hash_task
from seatrial.trial.result_cache import entry_folder

_FORMAT = (4, __version__)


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
    soundness: Verdict = "inconclusive"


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
    summary: Summary
    gate: Gate
    earlier: Mapping[str, Check] = field(default_factory=dict)
    """Checks that last ran on other files, or on another engine."""
    proofs: Proofs = Proofs()


def record(gate: Gate, task_hash: str, folder: FolderMark, settings: Settings) -> None:
    """Add a gate, whole or cancelled, to what is known of its task."""
    before = read_history(gate.path, settings)
    proofs = (before.proofs if before else Proofs()).with_gate(gate)
    earlier = {**before.earlier, **_by_name(before.gate)} if before else {}
    ran_on = (gate.engine, gate.approximate)
    if (
        before
        and before.summary.task_hash == task_hash
        and ran_on == (before.gate.engine, before.gate.approximate)
    ):
        gate = _combined(before.gate, gate)
    done = _by_name(gate)
    summary = Summary(
        task_hash, folder, gate.verdict, tuple(done), datetime.now(UTC), gate.soundness
    )
    earlier = {name: check for name, check in earlier.items() if name not in done}
    _write(gate.path, CheckHistory(summary, gate, earlier, proofs), settings)


def record_trials(task_path: Path, trials: Iterable[Trial], settings: Settings) -> None:
    """Add trials that followed a gate, so that their agents too can be run again by name."""
    if before := read_history(task_path, settings):
        _write(task_path, replace(before, proofs=before.proofs.with_trials(trials)), settings)


def read_summary(task_path: Path, settings: Settings) -> Summary | None:
    parts = _read(task_path, settings, 1)
    return parts[0] if parts and _is_about(parts[0], task_path) else None


def read_history(task_path: Path, settings: Settings) -> CheckHistory | None:
    parts = _read(task_path, settings, 2)
    return CheckHistory(parts[0], *parts[1]) if parts and _is_about(parts[0], task_path) else None


def tried_on(task_path: Path, settings: Settings) -> list[Tried]:
    """The trials that checks have run on a task's files as they are now."""
    history = read_history(task_path, settings)
    is_current = history and history.summary.task_hash == hash_task(task_path)
    return history.gate.tried if history and is_current else []


def read_proofs(task_path: Path, settings: Settings) -> Proofs:
    """Unlike a verdict, they outlast the folder's being replaced, as from a backup."""
    parts = _read(task_path, settings, 2)
    return CheckHistory(parts[0], *parts[1]).proofs if parts else Proofs()


def history_file(task_path: Path, settings: Settings) -> Path:
    return entry_folder(settings) / f"history-{hash_text(str(task_path.resolve()))[:32]}"


def _write(task_path: Path, history: CheckHistory, settings: Settings) -> None:
    file = history_file(task_path, settings)
    details = history.gate, history.earlier, history.proofs
    with suppress(OSError):  # The result is good, even where it cannot be kept.
        file.parent.mkdir(parents=True, exist_ok=True, mode=0o700)
        write_atomic(file, pickle.dumps((_FORMAT, history.summary)) + pickle.dumps(details))


def _read(task_path: Path, settings: Settings, count: int) -> list[Any]:
    """Nothing, if the record is missing, damaged or of another version."""
    with suppress(Exception), history_file(task_path, settings).open("rb") as file:
        version, summary = pickle.load(file)
        if version == _FORMAT:
            return [summary, *(pickle.load(file) for _ in range(count - 1))]
    return []


def _is_about(summary: Summary, task_path: Path) -> bool:
    return summary.folder.fits(task_path) or summary.task_hash == hash_task(task_path)


def _changes_in(folder: Path) -> list[int]:
    return [path.lstat().st_ctime_ns for path in folder.iterdir()]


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
