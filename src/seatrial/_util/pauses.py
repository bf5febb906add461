"""Noticing that this process stood still, as after Ctrl-Z or while a laptop slept."""

import threading
import time
from collections.abc import Callable
from typing import Self, TypeVar

from seatrial._util.errors import SeatrialError

T = TypeVar("T")

TRIES = 5

_POLL_SECONDS = 0.2
_PAUSE_SECONDS = 1.5


class PausedError(SeatrialError):
    """No try at some work went undisturbed."""

    def __str__(self) -> str:
        return (
            f"Seatrial was paused, or the machine stalled, in each of {TRIES} tries, so their "
            "time limits meant nothing. Keep the machine awake, and run it again."
        )


class Pauses:
    """Counts pauses from the start of a ``with`` block to its end."""

    def __init__(self) -> None:
        self._count, self._last = 0, _idle_seconds()
        self._lock, self._closed = threading.Lock(), threading.Event()
        self._thread = threading.Thread(target=self._poll, name="seatrial-pauses", daemon=True)

    def count(self) -> int:
        with self._lock:
            before, self._last = self._last, _idle_seconds()
            if self._last - before > _PAUSE_SECONDS:
                self._count += 1
            return self._count

    def undisturbed(self, work: Callable[[], T], stands: Callable[[T], bool] | None = None) -> T:
        """Do the work again if a pause fell within it, since every deadline in it ran on.

        ``stands`` says whether a result is good for all that.
        """
        for _ in range(TRIES):
            before = self.count()
            try:
                result = work()
            except Exception:
                if self.count() == before:
                    raise
            else:
                if self.count() == before or (stands and stands(result)):
                    return result
        raise PausedError

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()

    def _poll(self) -> None:
        while not self._closed.wait(_POLL_SECONDS):
            self.count()


def _idle_seconds() -> float:
    """Only the wall clock runs during sleep. A poll that our own work held up shows no pause."""
    return time.time() - time.process_time()
