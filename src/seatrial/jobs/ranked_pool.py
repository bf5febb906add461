"""Threads that take the most urgent work first."""

import heapq
import itertools
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from seatrial._util.cancel import Cancel

T = TypeVar("T")

Rank = tuple[int, ...]
"""The lowest goes first, and so ``()`` before any other. Equals go in the order submitted."""


class RankedPool:
    """Once ``cancel`` is requested, whatever has not started ends in `Cancelled`."""

    def __init__(self, threads: int, name: str, cancel: Cancel) -> None:
        self._pool, self._cancel = ThreadPoolExecutor(threads, name), cancel
        self._waiting: list[tuple[Rank, int, Callable[[], Any], Future[Any]]] = []
        self._numbers, self._lock = itertools.count(), threading.Lock()

    def submit(self, work: Callable[[], T], rank: Rank = ()) -> Future[T]:
        future: Future[T] = Future()
        with self._lock:
            self._pool.submit(self._do_next)  # A turn, for whichever work is first by then.
            heapq.heappush(self._waiting, (rank, next(self._numbers), work, future))
        return future

    def shutdown(self) -> None:
        self._pool.shutdown()

    def _do_next(self) -> None:
        with self._lock:
            *_, work, future = heapq.heappop(self._waiting)
        if future.set_running_or_notify_cancel():
            try:
                self._cancel.check()
                future.set_result(work())
            except BaseException as error:
                future.set_exception(error)
