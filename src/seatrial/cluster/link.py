"""The connection to a Dask scheduler: who its workers are, and calling a function on one."""

import logging
import pickle
import pkgutil
import threading
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from seatrial import __version__
from seatrial._util.errors import SeatrialError

T = TypeVar("T")

_ANSWER_SECONDS = 10
_STOP_SECONDS = 60


class ClusterError(SeatrialError):
    """The cluster could not do the work, which says nothing about the task."""


class WorkerLostError(Exception):
    """The worker went away before its answer came."""


@dataclass(frozen=True)
class _Invocation:
    """Unpickling it makes the call, so the scheduler sees only bytes and needs no Seatrial."""

    function: Callable[..., object]
    arguments: tuple[object, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


class SchedulerLink:
    def __init__(self, address: str) -> None:
        self.address = address
        with ExitStack() as stack:
            self._client = _connect(address, stack)
            self._open = stack.pop_all()
        self._lock = threading.Lock()
        self._asked: dict[Any, str] = {}
        self._present: set[str] = set()

    def workers(self) -> set[str]:
        """Their addresses. Calls that wait for any other worker now raise `WorkerLostError`."""
        try:
            present = set(self._client.nthreads(callback_timeout=_STOP_SECONDS))
        except Exception as error:  # What a closed client raises depends on when it closed.
            raise ClusterError(
                f"The scheduler at {self.address} stopped answering. Start it, and run again."
            ) from error
        self._keep_only(present)
        return present

    def require_same_version(self, worker: str) -> None:
        install = f"Install seatrial=={__version__} there."
        try:
            version = self.call(worker, pkgutil.resolve_name, "seatrial:__version__")
        except (ImportError, AttributeError):
            raise ClusterError(f"It has no Seatrial. {install}") from None
        if version != __version__:
            raise ClusterError(f"It has Seatrial {version}, and this is {__version__}. {install}")

    def call(self, worker: str, function: Callable[..., T], *arguments: object) -> T:
        from distributed import KilledWorker
        from distributed.comm.core import CommClosedError

        payload = pickle.dumps(_Invocation(function, arguments))
        key = f"seatrial-{uuid.uuid4().hex}"
        with self._lock:
            if worker not in self._present or self._client.status != "running":
                raise WorkerLostError
            future = self._client.submit(pickle.loads, payload, key=key, workers=[worker])
            self._asked[future] = worker
        try:
            return cast(T, future.result())
        except (CancelledError, CommClosedError, KilledWorker) as error:
            raise WorkerLostError from error
        finally:
            with self._lock:
                del self._asked[future]

    def close(self, on_close: Callable[..., object], *arguments: object) -> None:
        """Give up every call, and have each worker that can run ``on_close``."""
        present = self._present
        with self._open:
            self._keep_only(set())
            with suppress(Exception):  # A worker that cannot be told notices by itself.
                if present and self._client.status == "running":
                    options = {"on_error": "ignore", "callback_timeout": _STOP_SECONDS}
                    self._client.run(on_close, *arguments, **options)

    def _keep_only(self, present: set[str]) -> None:
        with self._lock:
            self._present = present
            orphans = [future for future, worker in self._asked.items() if worker not in present]
        with suppress(Exception):  # If the scheduler has gone, Dask has cancelled them.
            if orphans:
                self._client.cancel(orphans)


def _connect(address: str, stack: ExitStack) -> Any:
    try:
        import dask.config
        from distributed import Client
    except ImportError:
        raise ClusterError(
            "Using a scheduler needs Dask. Install it with: pip install 'seatrial[dask]'"
        ) from None
    # A folder goes as one call's argument, which Dask would warn of.
    stack.enter_context(dask.config.set({"distributed.admin.large-graph-warning-threshold": "2GB"}))
    # What Dask logs with a traceback, we report in a sentence.
    logger = logging.getLogger("distributed.client")
    stack.callback(logger.setLevel, logger.level)
    logger.setLevel(logging.CRITICAL)
    try:
        client = Client(address, timeout=_ANSWER_SECONDS, set_as_default=False, name="seatrial")
    except Exception as error:  # What is not a scheduler may answer anything.
        cause = str(error.__cause__ or error).rpartition(">: ")[2] or type(error).__name__
        raise ClusterError(
            f"No Dask scheduler answered at {address} ({cause}). "
            "Check the address that `dask scheduler` printed, such as tcp://HOST:8786."
        ) from error
    stack.callback(client.close)
    return client
