"""Running many trials at once, into one job folder."""

import shutil
import threading
import time
from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from types import TracebackType
from typing import Any, Self, TypeVar

from seatrial.cancel import Cancelled
from seatrial.errors import SeatrialError
from seatrial.runs.job_folder import JobFolder
from seatrial.runs.records import Job, Span, Trial, TrialError
from seatrial.runs.trial_folder import write_trial
from seatrial.settings import Settings
from seatrial.task.folder import TaskFolder
from seatrial.task.loading import load_task
from seatrial.trials.agents import Agent
from seatrial.trials.cache import ResultCache
from seatrial.trials.container import open_dock
from seatrial.trials.plan import require_runnable
from seatrial.trials.setup import Setup
from seatrial.trials.spares import Spares
from seatrial.trials.trial import TrialRun

T = TypeVar("T")

_TICK_SECONDS = 0.1
_SAVE_SECONDS = 2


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


Watcher = Callable[[Progress], None]


class Runner:
    """Use it in a ``with`` block. Leaving the block early, as Ctrl-C does, stops every trial."""

    def __init__(self, settings: Settings, jobs_dir: Path, spares: Spares | None = None) -> None:
        with ExitStack() as stack:
            self.dock = stack.enter_context(open_dock(settings, spares))
            self._folder = JobFolder(jobs_dir)
            self._open = stack.pop_all()
        self.settings, self.engine, self.cancel = settings, self.dock.engine, self.dock.cancel
        self._pool = ThreadPoolExecutor(settings.at_once, "seatrial-trial")
        self._lock = threading.Lock()
        self._planned: list[Future[Trial]] = []
        self._activities: list[Callable[[], str]] = []

    def submit(
        self,
        task: TaskFolder,
        agent: Agent,
        setup: Setup | None = None,
        cache: ResultCache | None = None,
    ) -> Future[Trial]:
        return self._plan(lambda: self._find_or_run(task, agent, setup or Setup(), cache))

    def call(self, work: Callable[[], T]) -> T:
        """Do other work with containers, taking a turn like a trial and stopping like one."""
        self.cancel.check()
        return self._pool.submit(work).result()

    def submit_failure(self, path: Path, agent: Agent, error: SeatrialError) -> Future[Trial]:
        """Record a trial of a task that did not load, so that the job does not hide it."""

        def record() -> Trial:
            now, task_path = datetime.now(UTC), path.absolute()
            trial = Trial(
                self._folder.new_trial_folder(task_path.name),
                task_path.name,
                task_path,
                agent.name,
                error=TrialError("InvalidTaskError", str(error)),
                timings={"trial": Span(now, now)},
            )
            write_trial(trial)
            return trial

        return self._plan(record)

    def wait(self, futures: Collection[Future[Any]], watcher: Watcher) -> None:
        """Wait in short steps, which lets Ctrl-C through on every system."""
        pending, next_save = set(futures), 0.0
        try:
            while pending:
                watcher(self.progress())
                if time.monotonic() > next_save:
                    self._save(finished=False)
                    next_save = time.monotonic() + _SAVE_SECONDS
                done, pending = wait(pending, _TICK_SECONDS)
                for future in done:
                    future.result()
        finally:
            watcher(self.progress())

    def progress(self) -> Progress:
        with self._lock:
            activities = tuple(dict.fromkeys(describe() for describe in self._activities))
            running = len(self._activities)
        return Progress(self.dock.engine_reason, self.job(), activities, running)

    def job(self) -> Job:
        with self._lock:
            planned = list(self._planned)
        ended = [future for future in planned if future.done() and not future.cancelled()]
        trials = tuple(future.result() for future in ended if not future.exception())
        return Job(self._folder.path, trials, len(planned) - len(trials))

    def __enter__(self) -> Self:
        return self

    def __exit__(
        self,
        kind: type[BaseException] | None,
        error: BaseException | None,
        traceback: TracebackType | None,
    ) -> None:
        _finish_despite_interrupts(self._close)

    def _close(self) -> None:
        self.cancel.request()
        self._pool.shutdown(cancel_futures=True)
        with self._open:
            self._save(finished=True)

    def _plan(self, work: Callable[[], Trial]) -> Future[Trial]:
        with self._lock:
            self.cancel.check()
            self._planned.append(self._pool.submit(work))
            return self._planned[-1]

    def _find_or_run(
        self, task: TaskFolder, agent: Agent, setup: Setup, cache: ResultCache | None
    ) -> Trial:
        key = None
        with suppress(SeatrialError, OSError), self._doing(lambda: f"{task.name}: building"):
            if cache:  # Whatever fails here fails again in the trial, which records it.
                require_runnable(task)
                key = cache.trial_key(task, agent.name, agent.script(task, self.dock), setup)
        if not (cache and key):
            return self._run(task, agent, setup)
        trial = cache.find_trial(key, task)
        if trial is None:
            trial = self._run(task, agent, setup)
            cache.keep_trial(key, trial, task)
        return trial

    def _run(self, task: TaskFolder, agent: Agent, setup: Setup) -> Trial:
        self.cancel.check()
        folder = self._folder.new_trial_folder(task.name)
        run = TrialRun(self.dock, task, agent, folder, setup)
        try:
            with self._doing(lambda: f"{task.name}, {agent.name}: {run.activity}"):
                return run.run()
        except Cancelled:
            shutil.rmtree(folder, ignore_errors=True)
            raise

    @contextmanager
    def _doing(self, describe: Callable[[], str]) -> Iterator[None]:
        with self._lock:
            self._activities.append(describe)
        try:
            yield
        finally:
            with self._lock:
                self._activities.remove(describe)

    def _save(self, *, finished: bool) -> None:
        job = self.job()
        own = [trial for trial in job.trials if not trial.cached]
        if finished and not own and not job.unfinished:
            shutil.rmtree(self._folder.path)
        else:
            self._folder.write(own, len(own) + job.unfinished, finished=finished)


def run_tasks(
    paths: Sequence[Path], agent: Agent, tries: int, settings: Settings, watcher: Watcher
) -> Job:
    """Give ``agent`` some tries at each task. A task that does not load gets trials that say so."""
    if tries < 1:
        raise SeatrialError(f"The number of tries is {tries}. Make it 1 or more.")
    with Runner(settings, settings.jobs_dir or default_jobs_dir(paths)) as runner:
        futures = []
        for path in paths:
            try:
                task = load_task(path)
                futures += [runner.submit(task, agent) for _ in range(tries)]
            except SeatrialError as error:
                futures += [runner.submit_failure(path, agent, error) for _ in range(tries)]
        runner.wait(futures, watcher)
    return runner.job()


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
            try:
                wait([future])
            except KeyboardInterrupt:
                continue
    future.result()
