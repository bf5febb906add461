"""One trial at a time in the whole container, whichever process or thread asks."""

import fcntl
import os
import threading

from seatrial.engines.inplace import own_folders
from seatrial.engines.protocol import EngineError, UnsupportedError

_POLL_SECONDS = 0.01
_holders: set[int] = set()


class TurnLock:
    """A lock on the opt-in file, which no trial can remove and no cache setting can move."""

    def __init__(self, stopped: threading.Event) -> None:
        """Wait for the turn, or until ``stopped`` is set."""
        self._thread = threading.get_ident()
        if self._thread in _holders:
            raise UnsupportedError(
                "The task needs two containers at once, and the inplace engine has room for one. "
                "Use Docker."
            )
        # Whoever is next holds the queue, so that a long job cannot keep taking the turn back.
        queue = _lock(str(own_folders.OPT_IN.parent), stopped)
        try:
            self.fd = _lock(str(own_folders.OPT_IN), stopped)
        finally:
            os.close(queue)
        _holders.add(self._thread)

    def end(self) -> None:
        _holders.discard(self._thread)
        os.close(self.fd)


def _lock(path: str, stopped: threading.Event) -> int:
    fd = os.open(path, os.O_RDONLY)
    try:
        while not stopped.is_set():
            try:
                fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                stopped.wait(_POLL_SECONDS)
            else:
                return fd
        raise EngineError("The sandbox was stopped while it waited for its turn.")
    except BaseException:
        os.close(fd)
        raise
