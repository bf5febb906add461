"""Ending a trial that would fill the disk or the process table, or whose daemon fell silent."""

import threading
import time
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field

import docker
from docker.errors import DockerException

from seatrial._util.tree import MAX_TRANSFER_BYTES
from seatrial.engines.docker.client import CONNECTION_FAILURES, reporting
from seatrial.engines.docker.stream import ExecStream, deadline_in
from seatrial.engines.protocol import EngineError, TimedOutError

MAX_PROCESSES = 8192
"""Threads count too."""

LEAST_STORAGE_MB = 10 << 10
"""Harbor ignores ``storage_mb``, so a lower one must not fail a trial that passes there."""

_SOONEST_SECONDS, _QUIET_SECONDS = 1.0, 4.0
_FIND_SECONDS = 10


@dataclass(eq=False)
class Watched:
    containers: Sequence[str]
    storage_mb: int | None
    abort: Callable[[str], None]
    due: float = field(default_factory=lambda: time.monotonic() + _SOONEST_SECONDS)
    size: int = 0


class Watch:
    """One thread for an engine. A trial that ends within a second is never looked at."""

    def __init__(self, api: docker.APIClient) -> None:
        self._api = api
        self._watched: list[Watched] = []
        self._closed = threading.Event()
        threading.Thread(target=self._run, name="seatrial-watch", daemon=True).start()

    def add(self, watched: Watched) -> Callable[[], None]:
        """Return the function that ends the watching."""

        def remove() -> None:
            with suppress(ValueError):
                self._watched.remove(watched)

        self._watched.append(watched)
        return remove

    def close(self) -> None:
        self._closed.set()

    def _run(self) -> None:
        while not self._closed.wait(_SOONEST_SECONDS / 4):
            for watched in list(self._watched):
                if watched.due <= time.monotonic() and watched in self._watched:
                    try:
                        self._look_at(watched)
                    except (*CONNECTION_FAILURES, TimedOutError):
                        watched.due = time.monotonic() + _QUIET_SECONDS
                        self._require_answer()

    def _look_at(self, watched: Watched) -> None:
        started, size = time.monotonic(), 0
        for container in watched.containers:
            size += self._written(container)
            if excess := self._excess(container, size, watched.storage_mb):
                watched.abort(f"The sandbox was stopped because {excess}")
        # Measuring visits each file that was written, so it may take only a tenth of the time.
        pause = _QUIET_SECONDS if size == watched.size else _SOONEST_SECONDS
        watched.due = time.monotonic() + max(pause, 10 * (time.monotonic() - started))
        watched.size = size

    def _excess(self, container: str, size: int, storage_mb: int | None) -> str | None:
        limit = max(storage_mb or 0, LEAST_STORAGE_MB)
        if size >> 20 > limit:
            return f"it wrote more than {limit} MB. Make it write less, or raise storage_mb."
        if size > MAX_TRANSFER_BYTES and (log := self._largest_log(container)):
            return f"{log} grew past {MAX_TRANSFER_BYTES >> 20} MB. Make it print less."
        if self._processes(container) > MAX_PROCESSES * 0.9:
            return f"it neared the limit of {MAX_PROCESSES} processes and threads. Start fewer."
        return None

    def _written(self, container: str) -> int:
        # The SDK's inspect_container cannot ask for sizes.
        url = f"{self._api.base_url}/v{self._api.api_version}/containers/{container}/json?size=1"
        return int(self._api.get(url, timeout=self._api.timeout).json().get("SizeRw") or 0)

    def _processes(self, container: str) -> int:
        with suppress(DockerException):  # It has stopped, or the daemon keeps no such count.
            stats = self._api.stats(container, stream=False, one_shot=True)
            return int(stats.get("pids_stats", {}).get("current", 0))
        return 0

    def _largest_log(self, container: str) -> str | None:
        """Output that is already too large to be copied out."""
        argv = ["find", "/logs/agent", "/logs/verifier", "-size", f"+{MAX_TRANSFER_BYTES}c"]
        with closing(ExecStream(self._api, container, argv, user="0", cwd="/")) as stream:
            found = stream.read(deadline_in(_FIND_SECONDS)).decode(errors="replace")
        return found.partition("\n")[0] if found.startswith("/logs/") else None

    def _require_answer(self) -> None:
        """A daemon across a network can vanish without closing the streams that trials wait on."""
        try:
            with reporting("run a command"):
                self._api.ping()
        except EngineError as error:
            for watched in list(self._watched):
                watched.abort(str(error))
