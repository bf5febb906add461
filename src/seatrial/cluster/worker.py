"""What runs in a Dask worker: a context for each client's job, for as long as the job needs it."""

import asyncio
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar, cast

from seatrial._util.cancel import Cancel, Cancelled
from seatrial._util.files import write_atomic
from seatrial._util.tree import Entry
from seatrial.cache.owner import remove_dead_scratch, scratch_folder
from seatrial.cluster.folders import FolderStore, SentFolder
from seatrial.cluster.link import WorkerLostError
from seatrial.settings import load_settings

T = TypeVar("T")

_WATCH_SECONDS = 0.5
# A client that was killed between two calls never says that its job is over.
_IDLE_SECONDS = 60


@dataclass(frozen=True)
class ClientJob:
    """One client's job."""

    id: str
    settings: Mapping[str, Any]
    """Those that win over the worker's own."""


class WorkerContext:
    """What the calls of one job share on one worker."""

    def __init__(self, job: ClientJob, worker: Any) -> None:
        threads = worker.state.nthreads
        settings = replace(load_settings(), **job.settings)
        at_once = min(threads, job.settings.get("at_once", threads))
        self.settings = replace(settings, at_once=at_once, scheduler=None, jobs_dir=None)
        self.name = str(worker.name)
        self.cancel = Cancel()
        """Requested when the client stops, or is killed."""
        self._worker, self._open = worker, ExitStack()
        remove_dead_scratch(settings.cache_dir)
        self._scratch = self._open.enter_context(scratch_folder(settings.cache_dir))
        self._images = settings.cache_dir / "cluster" / "images"
        self._images.mkdir(parents=True, exist_ok=True)
        self.folders = FolderStore(settings.cache_dir, self._scratch)
        self._shared: dict[object, Any] = {}
        self._sharing, self._state = threading.RLock(), threading.Condition()
        self._calls: set[str] = set()
        self._last_used = time.monotonic()

    def path(self, folder: SentFolder) -> Path:
        """The worker's copy of a folder. Later jobs use it too, so never write in it."""
        return self.folders.path(folder)

    def new_folder(self) -> Path:
        """An empty folder, which is removed when the job ends."""
        return Path(tempfile.mkdtemp(dir=self._scratch))

    def shared(self, key: object, make: Callable[[], AbstractContextManager[T]]) -> T:
        """Something that is opened on first use, and closed when the job ends."""
        with self._sharing:
            self.cancel.check()
            if key not in self._shared:
                self._shared[key] = self._open.enter_context(make())
            return cast(T, self._shared[key])

    def on_stop(self, interrupt: Callable[[], None]) -> None:
        """Have ``interrupt`` called as soon as the job is cancelled or over."""
        self._open.enter_context(suppress(Cancelled))
        self._open.enter_context(self.cancel.interrupting(interrupt))

    def note_image(self, image: str, seconds: float) -> None:
        """Remember, for later jobs, that an image is here and how long it took to make."""
        with suppress(OSError):
            if not (self._images / image).exists():
                write_atomic(self._images / image, f"{seconds:.1f}")

    def images(self) -> dict[str, float]:
        known = {}
        for file in self._images.iterdir():
            with suppress(OSError, ValueError):
                known[file.name] = float(file.read_text())
        return known

    @contextmanager
    def serving(self, key: str) -> Iterator[None]:
        with self._state:
            self._calls.add(key)
        try:
            yield
        finally:
            with self._state:
                self._calls.discard(key)
                self._last_used = time.monotonic()
                self._state.notify_all()

    def is_abandoned(self) -> bool:
        """Dask cannot stop a thread. It only marks a call whose client has let go of it."""
        with self._state:
            if not self._calls:
                return time.monotonic() - self._last_used > _IDLE_SECONDS
            tasks = [self._worker.state.tasks.get(key) for key in self._calls]
        is_closing = self._worker.status.name in ("closing", "closed")
        return is_closing or any(task and task.state == "cancelled" for task in tasks)

    def close(self) -> None:
        self.cancel.request()
        with self._state:
            self._state.wait_for(lambda: not self._calls)
        with self._sharing:
            self._open.close()


_contexts: dict[tuple[str, str], WorkerContext] = {}
_contexts_lock = threading.Lock()


def serve(job: ClientJob, work: Callable[[WorkerContext], T]) -> T:
    from distributed import get_worker

    worker = get_worker()
    key = (worker.id, job.id)
    with ExitStack() as stack:
        with _contexts_lock:
            if key not in _contexts:
                _contexts[key] = WorkerContext(job, worker)
                threading.Thread(target=_watch, args=(key, _contexts[key]), daemon=True).start()
            context = _contexts[key]
            stack.enter_context(context.serving(str(worker.get_current_task())))
        try:
            context.cancel.check()
            return work(context)
        except (Cancelled, CancelledError):
            raise WorkerLostError from None


def missing_folders(folders: Sequence[SentFolder], context: WorkerContext) -> list[SentFolder]:
    return [folder for folder in folders if not context.folders.has(folder)]


def store_folder(folder: SentFolder, entries: Sequence[Entry], context: WorkerContext) -> None:
    context.folders.add(folder, entries)


async def end_job(job_id: str, dask_worker: Any) -> None:
    """Stop the job's work on this worker, and return once nothing of it runs."""
    if context := _contexts.get((dask_worker.id, job_id)):
        await asyncio.to_thread(context.close)


def _watch(key: tuple[str, str], context: WorkerContext) -> None:
    while not context.cancel.requested:
        time.sleep(_WATCH_SECONDS)
        with _contexts_lock:
            if context.is_abandoned():
                del _contexts[key]
                break
    context.close()
    with _contexts_lock:
        if _contexts.get(key) is context:
            del _contexts[key]
