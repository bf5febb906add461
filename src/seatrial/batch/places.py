"""Where notebooks run, and running many at once."""

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

from seatrial.batch.executing import Executed, Order, execute
from seatrial.cancel import Cancel
from seatrial.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Place:
    execute: Callable[[Order, Cancel], Executed]
    at_once: int


@contextmanager
def place_for(settings: Settings) -> Iterator[Place]:
    yield Place(execute, settings.at_once)


def kernel_variables(settings: Settings, notebooks: int) -> dict[str, str]:
    """Pass on the settings that a flag may have changed, and share out the cores."""
    together = max(1, min(settings.at_once, notebooks))
    return {
        "SEATRIAL_ENGINE": settings.engine,
        "SEATRIAL_NETWORK": settings.network,
        "SEATRIAL_ALLOW_ENV": ",".join(settings.allow_env),
        "SEATRIAL_AT_ONCE": str(max(1, min(os.cpu_count() or 1, 8) // together)),
    }


def run_each(
    items: Sequence[T], work: Callable[[T, Cancel], R], at_once: int, finished: Callable[[R], None]
) -> None:
    """Whatever ends this, such as Ctrl-C, the work has stopped by the time that it returns."""
    cancel = Cancel()
    pool = ThreadPoolExecutor(at_once, "seatrial-batch")
    try:
        for future in as_completed([pool.submit(work, item, cancel) for item in items]):
            finished(future.result())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        cancel.request()
        pool.shutdown()
