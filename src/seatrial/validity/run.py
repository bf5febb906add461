"""Auditing a set of tasks."""

import hashlib
import os
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial.gate.run import TRIAL_CHECKS, GateWatcher
from seatrial.gate.trials import GateOptions
from seatrial.lint.run import read_each
from seatrial.results.job_folder import pool_jobs
from seatrial.settings import Settings
from seatrial.task.loader import require_task
from seatrial.task.snapshots import Snapshots
from seatrial.validity import limits, patterns, shifts
from seatrial.validity.actions import actions_for
from seatrial.validity.answers import TaskAnswer
from seatrial.validity.duplicates import near_duplicates
from seatrial.validity.file_evidence import FileEvidence, read_task
from seatrial.validity.job_evidence import evidence_from_jobs, on_these_files
from seatrial.validity.names import Names
from seatrial.validity.results import Audit, Pattern
from seatrial.validity.task_audit import audit_task
from seatrial.validity.task_evidence import TaskEvidence
from seatrial.validity.trial_evidence import TrialEvidence, try_tasks


@dataclass(frozen=True)
class AuditRequest:
    tasks: Sequence[Path]
    jobs: Sequence[Path] = ()
    before: Sequence[Path] = ()
    """Jobs on the tasks as they were before a repair."""
    calibrations: Sequence[Path] = ()
    trials: bool = True
    sample: int | None = None
    cache: bool = True

    def require_sense(self) -> None:
        if not self.tasks:
            raise SeatrialError("There is nothing to audit. Give a task, or a folder of them.")
        for path in self.tasks:
            require_task(path)
        if self.before and not self.jobs:
            raise SeatrialError("Jobs from before a repair need jobs from after it. Give both.")
        if self.sample is not None and (self.sample < 1 or not self.trials):
            raise SeatrialError(
                "A sample is the number of tasks that get trials. "
                "Make it 1 or more, with trials on, or leave it out."
            )


def run_audit(
    request: AuditRequest,
    settings: Settings,
    watcher: GateWatcher,
    on_read: Callable[[int, int], None] = lambda *_: None,
) -> Audit:
    request.require_sense()
    jobs, before = pool_jobs(request.jobs, request.tasks), pool_jobs(request.before)
    with Snapshots(settings) as snapshots:
        file_evidence = _read(request, settings, snapshots, on_read)
        # Before any trial, since a job or a table that cannot be read ends the audit.
        current = on_these_files(jobs, file_evidence)
        job_evidence = evidence_from_jobs(file_evidence, current, request.calibrations)
        chosen = _chosen(file_evidence, request)
        options = GateOptions(only=tuple(TRIAL_CHECKS), cache=request.cache)
        to_try = [file_evidence[name] for name in chosen]
        results = try_tasks(to_try, settings, options, watcher, snapshots)
    tried, names = dict(zip(chosen, results, strict=True)), Names(file_evidence)
    tasks = [
        audit_task(n, TaskEvidence(r, tried.get(n), job_evidence[n]))
        for n, r in file_evidence.items()
    ]

    copies = near_duplicates({name: r.sketch for name, r in file_evidence.items() if r.sketch})
    answers = _answers(file_evidence, tried, copies)
    flawed = {task.name for task in tasks if any(flag.proved for flag in task.flags)}
    moved = [*shifts.repairs(before, jobs, names), *shifts.filters(jobs, flawed, names)]
    approximate = any(one.gate.approximate for one in results)
    return Audit(
        title=_top(request.tasks).name,
        made_at=datetime.now(UTC),
        engine=next(filter(None, (one.gate.engine for one in results)), None),
        approximate=approximate,
        tasks=tuple(tasks),
        patterns=(*patterns.answer_patterns(answers), *copies),
        n_answers=len(answers),
        commonest_answer=patterns.commonest(answers),
        shifts=tuple(moved),
        actions=actions_for(tasks),
        limits=(
            *limits.ALWAYS,
            *limits.of_tasks(tasks, approximate=approximate),
            *limits.of_other_files(jobs, current),
            *limits.of_jobs(jobs, before, moved, names),
        ),
    )


def _read(
    request: AuditRequest,
    settings: Settings,
    snapshots: Snapshots,
    on_read: Callable[[int, int], None],
) -> dict[str, FileEvidence]:
    """Where trials will follow, what is read is the snapshot that they will run."""

    def source(path: Path) -> Path:
        with suppress(SeatrialError):  # Reading it, or its gate, reports that.
            return snapshots.take(path).path if request.trials else path
        return path

    file_evidence: dict[str, FileEvidence] = {}
    found = read_each(read_task, list(map(source, request.tasks)), settings.at_once)
    for name, path, files in zip(_names(request.tasks), request.tasks, found, strict=True):
        file_evidence[name] = replace(files, path=path)
        on_read(len(file_evidence), len(request.tasks))
    return file_evidence


def _top(paths: Sequence[Path]) -> Path:
    return Path(os.path.commonpath([absolute(path) for path in paths]))


def _names(paths: Sequence[Path]) -> list[str]:
    """Each folder's name, with the folders above it where two have the same."""
    top, folders = _top(paths), [absolute(path) for path in paths]
    counts = Counter(folder.name for folder in folders)
    return [f.name if counts[f.name] == 1 else f.relative_to(top).as_posix() for f in folders]


def _chosen(file_evidence: Mapping[str, FileEvidence], request: AuditRequest) -> list[str]:
    """A sample goes by a hash of the names, so it changes little as a set grows."""
    names = [name for name, files in file_evidence.items() if request.trials and not files.error]
    by_lot = sorted(names, key=lambda name: hashlib.sha256(os.fsencode(name)).digest())
    return sorted(by_lot[: request.sample])


def _answers(
    file_evidence: Mapping[str, FileEvidence],
    tried: Mapping[str, TrialEvidence],
    copies: Sequence[Pattern],
) -> dict[str, TaskAnswer]:
    """Copies of one task with one answer count once, or they would make any pattern significant."""
    family = {name: pattern.tasks[0] for pattern in copies for name in pattern.tasks}
    distinct: dict[tuple[str, str], tuple[str, TaskAnswer]] = {}
    for name, files in file_evidence.items():
        if answer := (name in tried and tried[name].answer) or files.answer:
            distinct.setdefault((family.get(name, name), answer.key), (name, answer))
    return dict(distinct.values())
