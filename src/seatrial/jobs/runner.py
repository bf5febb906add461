"""Running many trials at once, into one job folder."""

import ctypes
import math
import shutil
import sys
import threading
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, ExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from queue import Empty, SimpleQueue
from statistics import median
from typing import Any, Protocol, Self, TypeVar
from weakref import WeakSet

from seatrial._util.cancel import Cancelled
from seatrial._util.deadline import Deadline
from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial._util.pauses import PausedError
from seatrial.cache.owner import remove_dead_scratch
from seatrial.engines.activities import Activities, activities_of
from seatrial.engines.reach import reach_of
from seatrial.jobs.ledger import Ledger, ledger_for
from seatrial.jobs.ranked_pool import Rank, RankedPool
from seatrial.results import Job, Trial, TrialError
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.trial.agents.scripts import Agent
from seatrial.trial.containers.container import open_job_context
from seatrial.trial.containers.warm_pool import WarmPool
from seatrial.trial.faults import as_trial_error
from seatrial.trial.options import SCREENED_NOTE, TrialOptions
from seatrial.trial.plan import require_runnable
from seatrial.trial.result_cache import ResultCache
from seatrial.trial.run import TrialRun

T = TypeVar("T")

_TICK_SECONDS = 0.1
_SAVE_SECONDS = 2
_PERIODIC_SHARE = 0.02
_TRIALS_FOR_AN_ESTIMATE = 3


@dataclass(frozen=True)
class Progress:
    engine: str
    """Which engine is in use and why, as a sentence."""
    job: Job
    """The trials that have finished."""
    activities: tuple[str, ...]
    """What each running trial is doing."""
    running: int = 0
    """How many trials are under way."""
    seconds_left: int | None = None
    """An estimate, once enough trials have ended."""
    budget_left: int | None = None
    """The seconds after which the work is stopped."""


Watcher = Callable[[Progress], None]


class Holder(Protocol):
    def close(self) -> None: ...


class BaseRunner(ABC):
    """Use it in a ``with`` block. Leaving the block early, as Ctrl-C does, stops every trial."""

    ledger: Ledger

    @abstractmethod
    def submit(
        self, task: TaskFolder, agent: Agent, options: TrialOptions | None = None
    ) -> Future[Trial]:
        """Plan one trial."""

    @abstractmethod
    def progress(self) -> Progress: ...

    @abstractmethod
    def _close(self) -> None: ...

    def submit_failure(self, path: Path, agent: Agent, error: SeatrialError) -> Future[Trial]:
        """Record a trial of a task that did not load, so that the job does not hide it."""
        path, fault = absolute(path), TrialError("InvalidTaskError", str(error))
        fill = self.ledger.plan()
        trial = self.ledger.write_failure(path, path.name, agent.name, fault, TrialOptions())
        return ready(fill(trial))

    def wait(self, futures: Collection[Future[Any]], watcher: Watcher) -> None:
        """Wait in short steps, which lets Ctrl-C through on every system."""
        ended: SimpleQueue[Future[Any]] = SimpleQueue()
        for future in futures:
            future.add_done_callback(ended.put)
        periodic = [
            _Periodic(lambda: watcher(_with_estimate(self.progress())), _TICK_SECONDS),
            _Periodic(lambda: self.ledger.save(finished=False), _SAVE_SECONDS),
        ]
        left = len(futures)
        try:
            while left:
                for work in periodic:
                    work.do_if_due()
                with suppress(Empty):
                    ended.get(timeout=_TICK_SECONDS).result()
                    left -= 1
        finally:
            watcher(self.progress())

    def job(self) -> Job:
        return self.ledger.job()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _finish_despite_interrupts(self._close)


class Runner(BaseRunner):
    """Runs trials on this machine, in threads."""

    def __init__(
        self, settings: Settings, job: Path | Ledger, warm_pool: WarmPool | None = None
    ) -> None:
        with ExitStack() as stack:
            stack.callback(_release_freed_memory)
            self.context = stack.enter_context(open_job_context(settings, warm_pool))
            self.ledger = ledger_for(job)
            if not warm_pool:
                stack.enter_context(ThreadPoolExecutor(1)).submit(self._remove_leftovers)
            self._open = stack.pop_all()
        self.settings, self.engine, self.cancel = settings, self.context.engine, self.context.cancel
        threads = 1 if reach_of(self.engine).one_at_a_time else settings.at_once
        self._pool = RankedPool(threads, "seatrial-trial", self.cancel)
        self._alarm: threading.Timer | None = None
        self.out_of_time = self._is_closed = False
        self._lock = threading.Lock()
        self.holders: WeakSet[Holder] = WeakSet()
        """Whatever keeps containers between trials. It is closed before the engine is."""
        self._activities = Activities()

    def submit(
        self,
        task: TaskFolder,
        agent: Agent,
        options: TrialOptions | None = None,
        cache: ResultCache | None = None,
        rank: Rank = (),
    ) -> Future[Trial]:
        options = options or TrialOptions()
        return self.plan(lambda: self._find_or_run(task, agent, options, cache), rank)

    def stop_at(self, deadline: Deadline | None) -> None:
        """From then on, each trial that has not ended raises `Cancelled`. The first call holds."""
        with self._lock:
            if deadline and deadline.seconds_left <= 0:
                self._run_out()
            elif deadline and not self._alarm:
                seconds = min(deadline.seconds_left, threading.TIMEOUT_MAX)
                self._alarm = threading.Timer(seconds, self._run_out)
                self._alarm.daemon = True
                self._alarm.start()

    def _run_out(self) -> None:
        if not self.cancel.requested:
            self.out_of_time = True
            self.cancel.request()

    def call(self, work: Callable[[], T]) -> T:
        """Do other work with containers, taking a turn like a trial and stopping like one."""
        return self.call_all([work])[0]

    def call_all(self, works: Sequence[Callable[[], T]]) -> list[T]:
        self.cancel.check()
        futures = [self._pool.submit(work) for work in works]
        wait(futures)
        return [future.result() for future in futures]

    def progress(self) -> Progress:
        running = self._activities.now()
        activities = tuple(dict.fromkeys([*activities_of(self.engine), *running]))
        return Progress(self.context.engine_reason, self.job(), activities, len(running))

    def _close(self) -> None:
        self.cancel.request()
        with self._lock:
            self._is_closed = True
            if self._alarm:
                self._alarm.cancel()
        self._pool.shutdown()
        with self._open:
            for holder in list(self.holders):
                holder.close()
            self.ledger.save(finished=True)

    def _remove_leftovers(self) -> None:
        with suppress(SeatrialError, OSError):  # Another run may be removing the same things.
            remove_dead_scratch(self.context.settings.cache_dir)
            self.context.engine.clean(images=False)

    def plan(self, work: Callable[[], Trial], rank: Rank = ()) -> Future[Trial]:
        with self._lock:
            if self._is_closed or not self.out_of_time:  # A late plan is still named as not tried.
                self.cancel.check()
            fill = self.ledger.plan()
            return self._pool.submit(lambda: fill(work()), rank)

    def _find_or_run(
        self, task: TaskFolder, agent: Agent, options: TrialOptions, cache: ResultCache | None
    ) -> Trial:
        key = None
        with suppress(SeatrialError, OSError), self.doing(lambda: f"{task.name}: building"):
            if cache:  # Whatever fails here fails again in the trial, which records it.
                require_runnable(task)
                key = cache.trial_key(task, agent, options)
        if not (cache and key):
            return self._run(task, agent, options)
        trial = cache.find_trial(key, task)
        if trial is None or (SCREENED_NOTE in trial.notes and not options.lender):
            trial = self._run(task, agent, options)
            if SCREENED_NOTE not in trial.notes:  # Whoever lent the container must vouch first.
                cache.keep_trial(key, trial)
        return trial

    def _run(self, task: TaskFolder, agent: Agent, options: TrialOptions) -> Trial:
        def run(folder: Path) -> Trial:
            one = TrialRun(self.context, task, agent, folder, options)
            with self.doing(lambda: f"{task.name}, {agent.name}: {one.activity}"):
                return one.run()

        try:
            return self.make_trial(task.name, run)
        except PausedError as error:
            fault = as_trial_error(error)
            return self.ledger.write_failure(task.path, task.name, agent.name, fault, options)

    def make_trial(self, name: str, run: Callable[[Path], Trial]) -> Trial:
        """Run in a new folder of the job, and again in another if a pause fell within it."""

        def once() -> Trial:
            self.cancel.check()
            pauses, folder = self.context.pauses.count(), self.ledger.folder.new_trial_folder(name)
            try:
                trial = run(folder)
                if self.out_of_time:  # Being stopped may be what it scored.
                    raise Cancelled
            except (Cancelled, OSError):  # With a full disk, it may not even record its error.
                shutil.rmtree(folder, ignore_errors=True)
                raise
            if self.context.pauses.count() != pauses and not _outlives_a_pause(trial):
                shutil.rmtree(folder, ignore_errors=True)
            return trial

        return self.context.pauses.undisturbed(once, lambda trial: trial.path.exists())

    def doing(self, describe: Callable[[], str]) -> AbstractContextManager[None]:
        return self._activities.doing(describe)


@dataclass
class _Periodic:
    """Work that grows with the job. It is done less often as it grows, so its share stays level."""

    work: Callable[[], None]
    least_seconds: float
    due: float = 0

    def do_if_due(self) -> None:
        if time.monotonic() >= self.due:
            before = time.thread_time()
            self.work()
            rest = min((time.thread_time() - before) / _PERIODIC_SHARE, 10 * self.least_seconds)
            self.due = time.monotonic() + max(self.least_seconds, rest)


def _with_estimate(progress: Progress) -> Progress:
    job = progress.job
    took = [trial.seconds for trial in job.trials if trial.seconds and not trial.cached]
    if len(took) < _TRIALS_FOR_AN_ESTIMATE or not progress.running:
        return progress
    return replace(
        progress, seconds_left=math.ceil(median(took) * job.unfinished / progress.running)
    )


def _outlives_a_pause(trial: Trial) -> bool:
    """A model's work costs money, so it stands unless something in it went wrong."""
    return bool(trial.model and not trial.error)


def ready(value: T) -> Future[T]:
    future: Future[T] = Future()
    future.set_result(value)
    return future


def default_jobs_dir(task_paths: Sequence[Path]) -> Path:
    """``jobs`` in the working folder, as with Harbor, but never inside a task."""
    here = Path.cwd().resolve()
    around = [path.resolve() for path in task_paths if here.is_relative_to(path.resolve())]
    return (around[0].parent if around else here) / "jobs"


def _finish_despite_interrupts(work: Callable[[], None]) -> None:
    """A second Ctrl-C must not leave containers running."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        while not future.done():
            with suppress(KeyboardInterrupt):
                wait([future])
    future.result()


def _release_freed_memory() -> None:
    """So that a kernel stays small. In glibc, each thread's heap keeps the most it ever needed."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
