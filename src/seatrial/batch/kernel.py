"""A kernel in this Python, which another thread can stop."""

import asyncio
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from jupyter_core.utils import run_sync

from seatrial._util.cancel import Cancel
from seatrial.batch import reads

# The time that an interrupted cell has to stop its trials, before its kernel is killed.
_GRACE_SECONDS = 10
_LONGEST_SOCKET_FOLDER = 80


class StoppedError(Exception):
    """No further cell may run."""


class Kernel(AsyncKernelManager):
    def __init__(self, folder: Path, variables: Mapping[str, str], scratch: str) -> None:
        # With no folders to search, "python3" is this interpreter, which has Seatrial.
        specs = KernelSpecManager(kernel_dirs=[])
        super().__init__(kernel_spec_manager=specs, connection_file=f"{scratch}/kernel.json")
        if sys.platform != "win32" and len(os.fsencode(scratch)) < _LONGEST_SOCKET_FOLDER:
            # Kernels that start together can pick the same TCP port.
            self.transport, self.ip = "ipc", f"{scratch}/socket"
        self.timed_out = False
        self.reads_log = Path(scratch, "reads")
        self._folder, self._variables = folder, variables
        self._clients: list[Any] = []
        self._stopping, self._ended = threading.Event(), threading.Event()

    async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
        silent = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        variables = {**os.environ, **self._variables, reads.LOG_VARIABLE: str(self.reads_log)}
        options["extra_arguments"] = [
            *options.get("extra_arguments", ()),
            f"--ext={reads.__name__}",
        ]
        await super().start_kernel(**options, **silent, cwd=str(self._folder), env=variables)

    def client(self, **options: Any) -> Any:
        self._clients.append(super().client(**options))
        return self._clients[-1]

    def before_cell(self, **_: object) -> None:
        """An interrupt that arrives between two cells, or that a cell catches, stops nothing."""
        if self._stopping.is_set():
            raise StoppedError

    def _watch(self, seconds: float) -> None:
        self.timed_out = not self._stopping.wait(min(seconds, threading.TIMEOUT_MAX))
        self._stopping.set()
        for signal in (self._interrupt, self._kill):
            if self._ended.is_set():
                return
            with suppress(RuntimeError, OSError):  # It has not started, or has just ended.
                asyncio.run(signal())
            self._ended.wait(_GRACE_SECONDS)

    async def _interrupt(self) -> None:
        await self.interrupt_kernel()

    async def _kill(self) -> None:
        if self.provisioner:
            await self.provisioner.kill()

    async def _close(self) -> None:
        for client in self._clients:
            client.stop_channels()
        if self.has_kernel:
            await self.shutdown_kernel(now=not await self.is_alive())


@contextmanager
def kernel_for(
    folder: Path, variables: Mapping[str, str], seconds: float, cancel: Cancel
) -> Iterator[Kernel]:
    """A kernel that is interrupted, and then killed, on cancelling or after ``seconds``."""
    with tempfile.TemporaryDirectory(prefix="seatrial-") as scratch:
        kernel = Kernel(folder, variables, scratch)
        watcher = threading.Thread(target=kernel._watch, args=(seconds,), daemon=True)
        watcher.start()
        try:
            with cancel.interrupting(kernel._stopping.set):
                yield kernel
        finally:
            kernel._ended.set()
            kernel._stopping.set()
            watcher.join()
            run_sync(kernel._close)()
