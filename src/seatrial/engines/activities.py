"""Slow work that is under way, such as a pull, for whoever shows progress."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager


class Activities:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._describers: list[Callable[[], str]] = []

    @contextmanager
    def doing(self, describe: Callable[[], str]) -> Iterator[None]:
        with self._lock:
            self._describers.append(describe)
        try:
            yield
        finally:
            with self._lock:
                self._describers.remove(describe)

    def now(self) -> list[str]:
        with self._lock:
            return [describe() for describe in self._describers]


def activities_of(engine: object) -> list[str]:
    """An engine that has such work keeps an `Activities` in its attribute ``activities``."""
    return getattr(engine, "activities", Activities()).now()
