"""Putting tasks through the gate."""

import math
import threading
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from seatrial._util.deadline import Deadline
from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.gate import budget, history
from seatrial.gate.checks.cases import check_cases
from seatrial.gate.checks.cheats.check import check_cheats
from seatrial.gate.checks.lint import check_lint, unloadable
from seatrial.gate.checks.mutants.check import check_mutants
from seatrial.gate.checks.nop import check_nop
from seatrial.gate.checks.oracle import check_oracle
from seatrial.gate.checks.run import TrialCheck, run_checks
from seatrial.gate.checks.variants.check import check_variants
from seatrial.gate.hindsight import with_hindsight
from seatrial.gate.results import CHECKS, Check, Gate
from seatrial.gate.trials import GateOptions, TaskTrials
from seatrial.jobs import Progress, Runner, Watcher
from seatrial.lint import Lint, settled
from seatrial.lint.run import lint_task
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.hashes import hash_task
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.task.snapshots import Snapshots
from seatrial.trial import result_cache
from seatrial.trial.containers.warm_pool import WarmPool

if TYPE_CHECKING:
    from seatrial.jobs.cluster_runner import ClusterRunner

T = TypeVar("T")

TRIAL_CHECKS: dict[str, TrialCheck] = {
    "oracle": check_oracle,
    "nop": check_nop,
    "cheats": check_cheats,
    "mutants": check_mutants,
    "variants": check_variants,
    "cases": check_cases,
}
QUICK_CHECKS = ("lint", "oracle", "nop")

# Within a budget, many tasks are open at once, so that each gets its most telling trials first.
_TASKS_WITHIN_A_BUDGET = 64
# Lint tells the most for its time, so even the smallest budget has room for some.
_LINT_GRACE_SECONDS = 2

GateWatcher = Callable[[Progress, Sequence[Gate]], None]
"""Called often while trials run. Whatever it raises stops them."""


def check_tasks(
    paths: Sequence[Path],
    settings: Settings,
    options: GateOptions,
    watcher: GateWatcher,
    snapshots: Snapshots,
    warm_pool: WarmPool | None = None,
) -> list[Gate]:
    """A gate for each path. No engine is needed unless some task has a trial to run."""
    names = chosen_checks(options)
    runs = [GateRun(path, names, snapshots) for path in paths]
    return finish_runs(runs, settings, options, watcher, warm_pool)


class GateRun:
    """One task on its way through the gate. A patched copy brings its original's expectations."""

    def __init__(
        self,
        path: Path,
        names: Sequence[str],
        snapshots: Snapshots,
        expectations: Expectations | None = None,
        checks: Mapping[str, TrialCheck] = TRIAL_CHECKS,
    ) -> None:
        self._checks = {name: checks[name] for name in names if name != "lint"}
        self._names, self._lock = names, threading.Lock()
        self._folder = history.FolderMark.of(path)
        self.gate = Gate(path, (), pending=tuple(names))
        """What is known so far."""
        self._loaded: tuple[TaskFolder, Expectations] | None = None
        self._lint: Lint | None = None
        """Both are let go of once the gate is whole, so that a large set takes little memory."""
        self._was_refused = False
        try:
            task = snapshots.take(path)
            self._snapshot, self._hash = task.path, hash_task(task.path)
            self._loaded = task, expectations or load_expectations(task.path)
        except SeatrialError as error:
            self._hash = hash_task(path)
            skipped = [Check(name, "skipped", "The task did not load.") for name in self._checks]
            self.gate, self._was_refused = Gate(path, (unloadable(error), *skipped)), True

    @property
    def needs_trials(self) -> bool:
        return bool(self._loaded and self._checks)

    def lint(self, deadline: Deadline | None = None) -> None:
        is_late = deadline and deadline.seconds_left < -_LINT_GRACE_SECONDS
        try:
            if "lint" in self.gate.pending and self._loaded:
                self._record(budget.unfinished("lint") if is_late else check_lint(self._linted()))
        except SeatrialError as error:
            self._record(unloadable(error))

    def run(self, runner: Runner, options: GateOptions) -> None:
        budget.in_time(runner, runner.cancel.check)
        self.lint()
        self._read_matrices()
        if self._loaded:
            trials = TaskTrials(*self._loaded, runner, options)

            def record(check: Check) -> None:
                self._use(runner.engine.name, trials.approximations())
                self._record(check)

            self._use(runner.engine.name, trials.approximations())
            run_checks(trials, self._checks, record)

    def send(self, runner: "ClusterRunner", options: GateOptions) -> Future[None]:
        """Have a worker do the checks that need trials."""
        from seatrial.gate.remote import GateRequest, send

        def receive(gate: Gate) -> None:
            self._use(gate.engine, gate.approximations)
            for check in gate.checks:
                self._record(check)

        assert self._loaded
        self._read_matrices()
        task, expectations = self._loaded
        return send(runner, task, GateRequest(expectations, self._checks, options), receive)

    def remember(self, settings: Settings) -> None:
        if self.gate.engine:
            self.gate = with_hindsight(self.gate, self._snapshot, self._hash, settings)
        if self.gate.engine or self._was_refused:
            history.record(self.gate, self._hash, self._folder, settings)
        for check in self.gate.checks if self.gate.engine else ():
            if check.name == "variants" and not check.cut_short and check.status != "error":
                settled.keep(self.gate.path, self._hash, check.settled, settings)

    def _linted(self) -> Lint:
        lint = self._lint or lint_task(self._snapshot, matrix="mutants" in self._checks)
        self._lint = lint
        return lint

    def _read_matrices(self) -> None:
        if self._loaded and "mutants" in self._checks:
            matrices = self._linted().matrices
            with self._lock:
                self.gate = replace(self.gate, guessed=matrices)

    def _use(self, engine: str | None, approximations: Sequence[str]) -> None:
        with self._lock:
            reasons = tuple(dict.fromkeys((*self.gate.approximations, *approximations)))
            self.gate = replace(
                self.gate, engine=engine, approximate=bool(reasons), approximations=reasons
            )

    def _record(self, check: Check) -> None:
        if check.settled and self._loaded and "lint" in {one.name for one in self.gate.checks}:
            self._record(check_lint(self._linted(), {one.suspect for one in check.settled}))
        with self._lock:
            others = (other for other in self.gate.checks if other.name != check.name)
            checks = sorted((*others, check), key=lambda c: self._names.index(c.name))
            pending = tuple(name for name in self.gate.pending if name != check.name)
            self.gate = replace(self.gate, checks=tuple(checks), pending=pending)
            if not pending:
                self._loaded = self._lint = None


def finish_runs(
    runs: Sequence[GateRun],
    settings: Settings,
    options: GateOptions,
    watcher: GateWatcher,
    warm_pool: WarmPool | None = None,
) -> list[Gate]:
    """Finish the runs, here or on a cluster. With ``warm_pool``, it is always here."""

    started, deadline = time.monotonic(), options.deadline

    def watch(progress: Progress) -> None:
        gates = [run.gate for run in runs]
        watcher(_with_time_left(progress, gates, time.monotonic() - started, deadline), gates)

    for run in runs if deadline else ():
        run.lint(deadline)
    runnable = [run for run in runs if run.needs_trials]
    try:
        if runnable and settings.scheduler and not warm_pool:
            _finish_on_cluster(runnable, settings, options, watch)
        elif runnable:
            works = [partial(run.run, options=options) for run in runnable]
            work_on_tasks(
                works, settings, watch, warm_pool, _TASKS_WITHIN_A_BUDGET if deadline else 0
            )
        for run in runs:
            run.lint()
    finally:
        for run in runs:  # The checks that ended before a cancellation still stand.
            run.remember(settings)
    return [run.gate for run in runs]


def _with_time_left(
    progress: Progress, gates: Sequence[Gate], elapsed: float, deadline: Deadline | None
) -> Progress:
    if deadline:
        progress = replace(progress, budget_left=max(0, math.ceil(deadline.seconds_left)))
    unfinished = sum(bool(gate.pending) for gate in gates)
    if all(gate.engine for gate in gates if gate.pending):
        return progress
    # Some tasks have planned no trial yet, so go by the pace of those that have ended.
    ended = sum(bool(gate.engine) and not gate.pending for gate in gates)
    return replace(
        progress, seconds_left=math.ceil(elapsed * unfinished / ended) if ended else None
    )


def work_on_tasks(
    works: Iterable[Callable[[Runner], T]],
    settings: Settings,
    watcher: Watcher,
    warm_pool: WarmPool | None = None,
    open_tasks: int = 0,
) -> list[T]:
    """Do a piece of work for each task, a few at a time, with one runner for all their trials."""
    with (
        _task_pool(max(settings.at_once, open_tasks)) as pool,
        Runner(settings, jobs_dir_of_checks(settings), warm_pool) as runner,
    ):
        futures = [pool.submit(work, runner) for work in works]
        runner.wait(futures, watcher)
    return [future.result() for future in futures]


def _finish_on_cluster(
    runs: Sequence[GateRun], settings: Settings, options: GateOptions, watcher: Watcher
) -> None:
    from seatrial.gate.remote import open_cluster

    with (
        _task_pool(settings.at_once) as pool,
        open_cluster(settings, jobs_dir_of_checks(settings)) as cluster,
    ):
        futures = [run.send(cluster, options) for run in runs]
        cluster.wait([*futures, *(pool.submit(run.lint) for run in runs)], watcher)


@contextmanager
def _task_pool(threads: int) -> Iterator[ThreadPoolExecutor]:
    """Open it before the runner, whose closing cancels the trials for which its threads wait."""
    pool = ThreadPoolExecutor(threads, "seatrial-task")
    try:
        yield pool
    finally:
        pool.shutdown(cancel_futures=True)


def jobs_dir_of_checks(settings: Settings) -> Path:
    return settings.jobs_dir or settings.cache_dir / result_cache.FOLDER


def chosen_checks(options: GateOptions) -> list[str]:
    for name in options.only:
        if name not in CHECKS:
            raise unknown_choice("check", name, CHECKS)
    wanted = options.only or (QUICK_CHECKS if options.quick else CHECKS)
    return [name for name in CHECKS if name in wanted]
