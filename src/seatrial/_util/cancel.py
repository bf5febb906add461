"""Stopping work that runs in other threads."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Cancelled(BaseException):
    """Raised in a worker whose work was cancelled. Like Ctrl-C, it is not an ``Exception``."""


class Cancel:
    """A switch that interrupts whatever its workers are blocked on."""

    def __init__(self) -> None:
        self._event = threading.Event()
        self._lock = threading.Lock()
        self._interrupters: list[Callable[[], None]] = []

    @property
    def requested(self) -> bool:
        return self._event.is_set()

    def request(self) -> None:
        with self._lock:
            self._event.set()
            interrupters = list(self._interrupters)
        for interrupt in interrupters:
            interrupt()

    def check(self) -> None:
        if self.requested:
            raise Cancelled

    def sleep(self, seconds: float) -> None:
        if self._event.wait(seconds):
            raise Cancelled

    @contextmanager
    def interrupting(self, interrupt: Callable[[], None]) -> Iterator[None]:
        """Call ``interrupt`` if the block is cancelled, and then raise `Cancelled` from it."""
        with self._lock:
            self.check()
            self._interrupters.append(interrupt)
        try:
            yield
        except Exception:
            self.check()  # The error is only the interruption's side effect.
            raise
        finally:
            with self._lock:
                self._interrupters.remove(interrupt)
        self.check()
