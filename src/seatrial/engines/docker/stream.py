"""The attached stream of one ``docker exec``."""

import queue
import socket
import struct
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any, cast

import docker

from seatrial.engines.protocol import TimedOutError

_QUEUED_CHUNKS = 64


def deadline_in(seconds: float | None) -> float | None:
    return None if seconds is None else time.monotonic() + seconds


class ExecStream:
    """A started exec. A thread reads it, since no one timeout works on all the SDK's sockets."""

    def __init__(
        self,
        api: docker.APIClient,
        container: str,
        argv: Sequence[str],
        *,
        user: str | None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bool = False,
    ) -> None:
        self.id: str = api.exec_create(
            container,
            list(argv),
            stdin=stdin,
            user=user or "",
            workdir=cwd,
            environment=dict(env or {}),
        )["Id"]
        self._stream: Any = api.exec_start(self.id, socket=True)
        self._socket: Any = getattr(self._stream, "_sock", self._stream)
        self._socket.settimeout(None)
        # Not the socket: output that came with the reply's headers is already in this buffer.
        self._reader = cast(Any, self._stream)._response.raw._fp.fp
        self._chunks: queue.Queue[bytes] = queue.Queue(_QUEUED_CHUNKS)
        self._closed = threading.Event()
        threading.Thread(target=self._pump, daemon=True).start()

    def write(self, data: bytes) -> None:
        self._socket.sendall(data)

    def read(self, deadline: float | None) -> bytes:
        """The next output, or nothing at its end."""
        while not self._closed.is_set():
            left = 0.1 if deadline is None else deadline - time.monotonic()
            if left <= 0:
                raise TimedOutError
            with suppress(queue.Empty):
                return self._chunks.get(timeout=min(left, 0.1))
        return b""

    def close(self) -> None:
        self._closed.set()
        with suppress(OSError, RuntimeError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _pump(self) -> None:
        with suppress(struct.error, OSError, ValueError):
            while not self._closed.is_set():
                _, size = struct.unpack(">BxxxL", self._reader.read(8))
                if size:
                    self._offer(self._reader.read(size))
        self._offer(b"")
        with suppress(OSError, AttributeError):
            self._stream._response.close()
        self._socket.close()

    def _offer(self, chunk: bytes) -> None:
        while not self._closed.is_set():
            with suppress(queue.Full):
                return self._chunks.put(chunk, timeout=0.1)
        return None
