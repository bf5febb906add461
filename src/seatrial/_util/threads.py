"""Doing the same work on many items at once."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

from seatrial._util.cancel import Cancel

T = TypeVar("T")
R = TypeVar("R")

_TICK_SECONDS = 0.2


def run_each(
    items: Iterable[T],
    work: Callable[[T], R],
    at_once: int,
    cancel: Cancel,
    *,
    finished: Callable[[R], None] = lambda _: None,
    tick: Callable[[], None] = lambda: None,
) -> None:
    """Call ``finished`` with each result, and ``tick`` often, both in the caller's thread.

    Whatever ends this, such as Ctrl-C, ``cancel`` is requested and the work has stopped by then.
    """
    pool = ThreadPoolExecutor(at_once, "seatrial-each")
    try:
        pending = {pool.submit(work, item) for item in items}
        while pending:
            done, pending = wait(pending, _TICK_SECONDS)
            for future in done:
                finished(future.result())
            tick()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # First, so that nothing new starts.
        cancel.request()
        pool.shutdown()
