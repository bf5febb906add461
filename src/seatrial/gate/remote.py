"""The gate on a cluster. One worker does all of a task's checks, since they share its trials."""

import threading
from collections.abc import Callable, Mapping
from concurrent.futures import Future
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.cluster.task_archive import TaskArchive
from seatrial.cluster.trial_archive import TrialArchive, relocated
from seatrial.cluster.worker import WorkerContext
from seatrial.gate.checks.run import TrialCheck, run_checks
from seatrial.gate.results import Check, Gate
from seatrial.gate.trials import GateOptions, TaskTrials
from seatrial.jobs import Runner
from seatrial.jobs.cluster_runner import ClusterRunner, archive_from, note_image, worker_runner
from seatrial.jobs.runner import ready
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.trial import result_cache
from seatrial.trial.faults import as_trial_error


@dataclass(frozen=True)
class GateRequest:
    expectations: Expectations
    """Read on the client, since some are in folders above the task."""
    checks: Mapping[str, TrialCheck]
    options: GateOptions


def open_cluster(settings: Settings, jobs_dir: Path) -> ClusterRunner:
    return ClusterRunner(settings, jobs_dir, _runner)


def send(
    runner: ClusterRunner, task: TaskFolder, request: GateRequest, receive: Callable[[Gate], None]
) -> Future[None]:
    def finish(answer: tuple[Gate, list[TrialArchive]]) -> None:
        gate, archives = answer
        moves = {gate.path: task.origin}
        saved = {one.trial.path: one.save(runner.ledger.folder, moves) for one in archives}
        for trial in saved.values():
            runner.ledger.plan()(trial)
        receive(relocated(gate, {**moves, **{path: t.path for path, t in saved.items()}}))

    def fail(error: Exception) -> None:
        message = as_trial_error(error).message
        receive(Gate(task.origin, tuple(Check(name, "error", message) for name in request.checks)))

    try:
        task_archive = TaskArchive.of(task, runner.settings)
    except (SeatrialError, OSError) as error:
        fail(error)
        return ready(None)
    work, folders = partial(_check, task_archive, request), [task_archive.folder]
    return runner.cluster.submit(
        work, finish, fail, folders=folders, image=task_archive.image, label=task.name
    )


def _runner(worker: WorkerContext) -> Runner:
    """Its trials stay in the worker's cache, where a later check finds them."""
    return worker_runner(worker, lambda: worker.settings.cache_dir / result_cache.FOLDER)


def _check(
    task_archive: TaskArchive, request: GateRequest, worker: WorkerContext
) -> tuple[Gate, list[TrialArchive]]:
    task, runner = task_archive.unpack(worker), _runner(worker)
    checks: list[Check] = []
    # Two tasks that are alike in name and content have one copy, and must not mix their trials.
    with worker.shared(task.path, lambda: nullcontext(threading.Lock())):
        first = runner.ledger.planned
        task_trials = TaskTrials(task, request.expectations, runner, request.options)
        run_checks(task_trials, request.checks, checks.append)
        fresh = [t for t in runner.ledger.since(first) if t.task_path == task.path and not t.cached]
    shown = [trial for check in checks for item in check.evidence for trial in item.trials]
    note_image(worker, task_archive, fresh)
    trials = {trial.path: trial for trial in (*shown, *fresh)}.values()
    reasons = task_trials.approximations()
    gate = Gate(task.path, tuple(checks), runner.engine.name, bool(reasons), approximations=reasons)
    return gate, [archive_from(worker, trial) for trial in trials]
