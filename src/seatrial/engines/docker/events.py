"""Following a build or a pull, which a timeout or cancelling cuts short."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any

import docker
from docker.errors import APIError
from docker.types import CancellableStream
from requests import Response

from seatrial._util.cancel import Cancel
from seatrial.engines.docker.client import CONNECTION_FAILURES, connect, reporting
from seatrial.engines.protocol import TimedOutError

_LONGEST_SECONDS = 30 * 24 * 3600

Event = dict[str, Any]
Events = Iterator[Event]


def follow(
    action: str,
    start: Callable[[docker.APIClient], Events],
    note: Callable[[Event], None],
    timeout: float | None,
    cancel: Cancel,
) -> str | None:
    """Run a build or pull to its end, and return its error if it has one."""
    failure = None
    with reporting(action), _interruptible_client(timeout, cancel) as own:
        try:
            for event in start(own):
                note(event)
                # Newer daemons give only the first, and Podman only the second.
                detail = event.get("errorDetail") or {}
                failure = detail.get("message") or event.get("error") or failure
        except APIError as error:
            failure = str(error.explanation)
    return failure and failure.strip().rstrip(".")


@contextmanager
def _interruptible_client(timeout: float | None, cancel: Cancel) -> Iterator[docker.APIClient]:
    """A client that hangs up at a timeout or on cancelling, which makes the daemon stop work."""
    api, stopped = connect(), threading.Event()
    responses: list[Response] = []

    def hang_up() -> None:
        for response in responses:
            with suppress(*CONNECTION_FAILURES, AttributeError):
                CancellableStream(iter(()), response).close()

    def remember(response: Response, **_: object) -> None:
        responses.append(response)
        if stopped.is_set():
            hang_up()

    def interrupt() -> None:
        stopped.set()
        hang_up()

    api.hooks["response"].append(remember)
    timer = threading.Timer(min(timeout or _LONGEST_SECONDS, _LONGEST_SECONDS), interrupt)
    timer.daemon = True
    timer.start()
    try:
        with api, cancel.interrupting(interrupt):
            yield api
    except CONNECTION_FAILURES:
        if not stopped.is_set():
            raise
    finally:
        timer.cancel()
    if stopped.is_set():
        raise TimedOutError
