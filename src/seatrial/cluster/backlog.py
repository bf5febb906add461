"""Choosing which waiting call a free worker takes, so that few images are built twice."""

from collections import deque
from collections.abc import Mapping
from typing import Generic, TypeVar

T = TypeVar("T")

LEAST_PATIENCE_SECONDS = 2.0


class Backlog(Generic[T]):
    """Waiting calls, by the image that each needs. One thread at a time may use it."""

    def __init__(self) -> None:
        self._waiting: dict[str | None, deque[T]] = {}
        self._images: dict[str, dict[str, float]] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting)

    def add(self, call: T, image: str | None) -> None:
        self._waiting.setdefault(image, deque()).append(call)

    def join(self, worker: str, images: Mapping[str, float]) -> None:
        """``images`` are those that the worker has, with the seconds that each took to make."""
        self._images[worker] = dict(images)

    def leave(self, worker: str) -> None:
        self._images.pop(worker, None)

    def take(self, worker: str, idle_seconds: float) -> T | None:
        """A call whose image the worker has, or else one whose image no worker has.

        Others' calls are taken only after waiting as long as building their image would take.
        """
        own = self._images[worker]
        for image in self._waiting:
            if image in own:
                return self._pop(image, own)
        for patience in (0, idle_seconds):
            for image in self._waiting:
                if self._cost(image) <= patience:
                    return self._pop(image, own)
        return None

    def drain(self) -> list[T]:
        waiting, self._waiting = self._waiting, {}
        return [call for calls in waiting.values() for call in calls]

    def _cost(self, image: str | None) -> float:
        known = [images[image] for images in self._images.values() if image and image in images]
        return max(LEAST_PATIENCE_SECONDS, *known) if known else 0

    def _pop(self, image: str | None, own: dict[str, float]) -> T:
        if image:
            own.setdefault(image, 0)
        call = self._waiting[image].popleft()
        if not self._waiting[image]:
            del self._waiting[image]
        return call
