"""A pool whose threads are those of a cluster's workers.

Each call is pinned to one worker, and run again from here if that is lost. Dask's own placing
knows nothing of images, its ``retries`` do not count lost workers, and a worker plugin outlives
its client and cannot keep a worker out of one job.
"""

import threading
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self, TypeVar, cast

from seatrial._util.cancel import Cancelled
from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.tree import TooLargeError
from seatrial.cluster.backlog import Backlog
from seatrial.cluster.choices import portable_choices
from seatrial.cluster.folders import SentFolder
from seatrial.cluster.link import ClusterError, SchedulerLink, WorkerLostError
from seatrial.cluster.worker import (
    ClientJob,
    WorkerContext,
    end_job,
    missing_folders,
    serve,
    store_folder,
)
from seatrial.settings import Settings

T = TypeVar("T")
R = TypeVar("R")

WAIT_FOR_A_WORKER_SECONDS = 30
MOST_LOSSES = 3

_WAIT_FOR_THE_REST_SECONDS = 10
_POLL_SECONDS = 0.25


@dataclass(eq=False)
class _Call:
    work: Callable[[WorkerContext], Any]
    finish: Callable[[Any], Any]
    fail: Callable[[SeatrialError], Any] | None
    folders: Sequence[SentFolder]
    image: str | None
    label: str
    future: Future[Any] = field(default_factory=Future)
    losses: int = 0


@dataclass(eq=False)
class _Worker:
    address: str
    name: str = ""
    about: str = ""
    refusal: str = ""
    threads: int = 0
    """Above 0 once it can take calls."""
    folders: set[str] = field(default_factory=set)
    sending: threading.Lock = field(default_factory=threading.Lock)


class Cluster:
    """Use it in a ``with`` block. Leaving the block stops whatever still runs on the workers.

    ``prepare`` runs on each worker as it joins, and describes it. If it raises, that worker is
    left out. Functions travel by name, so they are a module's own, or partials of those.
    """

    def __init__(
        self, settings: Settings, prepare: Callable[[WorkerContext], str] | None = None
    ) -> None:
        self._job = ClientJob(uuid.uuid4().hex, portable_choices(settings))
        self._link, self._prepare = SchedulerLink(str(settings.scheduler)), prepare
        self._state = threading.Condition()
        self._backlog: Backlog[_Call] = Backlog()
        self._workers: dict[str, _Worker] = {}
        self._running: dict[_Call, _Worker] = {}
        self._threads: list[threading.Thread] = []
        self._closed = threading.Event()
        self._polls = 0
        self._failure: ClusterError | None = None
        self._start(self._watch)
        try:
            self.description = self._await_workers()
            """Which workers are in use and which are not, as sentences."""
        except BaseException:
            self.close()
            raise

    def submit(
        self,
        work: Callable[[WorkerContext], R],
        finish: Callable[[R], T],
        fail: Callable[[SeatrialError], T] | None = None,
        *,
        folders: Sequence[SentFolder] = (),
        image: str | None = None,
        label: str = "",
    ) -> Future[T]:
        """Run ``work`` on a worker that has ``folders``, and then ``finish`` here on its result.

        A lost worker's calls run again on another, but only one of ``finish`` and ``fail`` is ever
        called, once. Calls with the same ``image`` go to the same workers where they can.
        """
        call = _Call(work, finish, fail, folders, image, label)
        with self._state:
            self._backlog.add(call, image)
            self._state.notify_all()
        return call.future

    @property
    def slots(self) -> int:
        """How many calls can run at once, with the workers that there are now."""
        with self._state:
            return sum(worker.threads for worker in self._workers.values())

    def activities(self) -> list[str]:
        with self._state:
            return [f"{call.label}: on {worker.name}" for call, worker in self._running.items()]

    def close(self) -> None:
        self._closed.set()
        with self._state:
            self._state.notify_all()
        self._threads[0].join()
        self._link.close(end_job, self._job.id)
        for thread in self._threads:
            thread.join()
        for call in self._backlog.drain():
            call.future.cancel()
            call.future.set_running_or_notify_cancel()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _start(self, target: Callable[..., None], *arguments: object) -> None:
        thread = threading.Thread(None, target, "seatrial-cluster", arguments, daemon=True)
        thread.start()
        self._threads.append(thread)

    def _await_workers(self) -> str:
        deadline = time.monotonic() + _WAIT_FOR_THE_REST_SECONDS
        with self._state:
            while not self._failure:
                workers = list(self._workers.values())
                ready = [worker for worker in workers if worker.threads]
                all_answered = all(worker.threads or worker.refusal for worker in workers)
                if ready and (all_answered or time.monotonic() > deadline):
                    return _describe(self._link.address, ready) + self._refusals()
                if workers and all_answered:
                    raise self._no_worker()
                self._state.wait(_POLL_SECONDS)
            raise self._failure

    def _refusals(self) -> str:
        refused = (worker for worker in self._workers.values() if worker.refusal)
        return "".join(f"\n  {worker.address} is left out. {worker.refusal}" for worker in refused)

    def _no_worker(self) -> ClusterError:
        address = self._link.address
        advice = self._refusals() or f" Start one with `dask worker {address}`, and run again."
        return ClusterError(f"The scheduler at {address} has no worker that can be used.{advice}")

    def _watch(self) -> None:
        """Follow workers as they come and go. With none for long, every call fails."""
        last_usable = time.monotonic()
        try:
            while not self._closed.is_set():
                self._update_workers(self._link.workers())
                if any(not worker.refusal for worker in self._workers.values()):
                    last_usable = time.monotonic()
                elif time.monotonic() - last_usable > WAIT_FOR_A_WORKER_SECONDS:
                    raise self._no_worker()
                self._closed.wait(_POLL_SECONDS)
        except ClusterError as error:
            self._failure = error
            self._update_workers(set())
            while not self._closed.wait(_POLL_SECONDS):
                with self._state:
                    calls = self._backlog.drain()
                for call in calls:
                    _fail(call, error)

    def _update_workers(self, present: set[str]) -> None:
        with self._state:
            self._polls += 1
            for address in self._workers.keys() - present:
                del self._workers[address]
                self._backlog.leave(address)
            for address in sorted(present - self._workers.keys()):
                self._workers[address] = _Worker(address)
                self._start(self._admit, self._workers[address])

    def _admit(self, worker: _Worker) -> None:
        try:
            self._link.require_same_version(worker.address)
            name, about, threads, images = self._ask(worker, partial(_report, self._prepare))
        except Exception as error:
            name, about, threads, images = "", "", 0, {}
            worker.refusal = str(error) or "It went away."
        with self._state:
            if threads and self._is_wanted(worker):
                worker.name, worker.about, worker.threads = name, about, threads
                self._backlog.join(worker.address, images)
                for _ in range(threads):
                    self._start(self._take_calls, worker)
            self._state.notify_all()

    def _is_wanted(self, worker: _Worker) -> bool:
        return self._workers.get(worker.address) is worker and not self._closed.is_set()

    def _take_calls(self, worker: _Worker) -> None:
        while call := self._next_for(worker):
            try:
                self._run_call(call, worker)
            finally:
                with self._state:
                    if self._running.get(call) is worker:
                        del self._running[call]
            del call  # It may hold a large result, and the next may be long in coming.

    def _next_for(self, worker: _Worker) -> _Call | None:
        with self._state:
            idle_since = time.monotonic()
            while self._is_wanted(worker):
                if call := self._backlog.take(worker.address, time.monotonic() - idle_since):
                    self._running[call] = worker
                    return call
                was_empty = not self._backlog
                self._state.wait(_POLL_SECONDS)
                idle_since = time.monotonic() if was_empty else idle_since
        return None

    def _run_call(self, call: _Call, worker: _Worker) -> None:
        try:
            self._send(call.folders, worker)
            result = self._ask(worker, call.work)
        except WorkerLostError:
            self._try_again(call)
        except Exception as error:
            _fail(call, _explained(error, worker))
        else:
            _settle(call, partial(call.finish, result))

    def _try_again(self, call: _Call) -> None:
        with self._state:
            # Only a poll that began after the loss says whether a worker or the scheduler went.
            wanted = self._polls + 2
            while self._polls < wanted and not (self._failure or self._closed.is_set()):
                self._state.wait(_POLL_SECONDS)
            if self._polls >= wanted and not self._failure:
                call.losses += 1
            if call.losses < MOST_LOSSES:
                self._backlog.add(call, call.image)
                self._state.notify_all()
                return
        error = ClusterError(
            f"{MOST_LOSSES} workers were lost while running this. It may use up their memory: "
            "read their logs, and run it again."
        )
        _fail(call, error)

    def _send(self, folders: Sequence[SentFolder], worker: _Worker) -> None:
        if all(folder.digest in worker.folders for folder in folders):
            return
        with worker.sending:
            unsure = [folder for folder in folders if folder.digest not in worker.folders]
            for folder in self._ask(worker, partial(missing_folders, unsure)) if unsure else ():
                self._ask(worker, partial(store_folder, folder, folder.read()))
            worker.folders.update(folder.digest for folder in unsure)

    def _ask(self, worker: _Worker, work: Callable[[WorkerContext], T]) -> T:
        return cast(T, self._link.call(worker.address, serve, self._job, work))


def _report(
    prepare: Callable[[WorkerContext], str] | None, context: WorkerContext
) -> tuple[str, str, int, dict[str, float]]:
    about = prepare(context) if prepare else ""
    return context.name, about, context.settings.at_once, context.images()


def _describe(address: str, workers: Sequence[_Worker]) -> str:
    count = "1 worker" if len(workers) == 1 else f"{len(workers)} workers"
    threads = sum(worker.threads for worker in workers)
    abouts = dict.fromkeys(worker.about for worker in workers if worker.about)
    return " ".join([f"Running on {count} of {address}, {threads} at once.", *abouts])


def _explained(error: Exception, worker: _Worker) -> SeatrialError:
    if isinstance(error, SeatrialError):
        return error
    cause = describe_os_error(error) if isinstance(error, OSError) else repr(error)
    cause = str(error) if isinstance(error, TooLargeError) else cause
    return ClusterError(f"With the worker {worker.name}: {cause} Put that right, and run again.")


def _fail(call: _Call, error: SeatrialError) -> None:
    if call.fail:
        _settle(call, partial(call.fail, error))
    elif call.future.set_running_or_notify_cancel():
        call.future.set_exception(error)


def _settle(call: _Call, outcome: Callable[[], object]) -> None:
    if call.future.set_running_or_notify_cancel():
        try:
            call.future.set_result(outcome())
        except (Exception, Cancelled) as error:
            call.future.set_exception(error)
