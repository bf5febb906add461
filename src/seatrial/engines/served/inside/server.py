"""Starting commands for the host until it hangs up.

Each request arrives on a socket of its own, so the host can give up on one and go on to the next.
"""

import os
import select
import signal
import socket
import time
from contextlib import suppress

from seatrial._util.tree import Entry, TooLargeError
from seatrial.engines.served.inside import commands, wire

_WATCH_SECONDS = 0.025


class Server:
    def __init__(self, *, switches_users: bool) -> None:
        self._switches_users = switches_users
        self._waiting: dict[int, socket.socket] = {}

    def run(self, control: socket.socket) -> None:
        woken, waker = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
        signal.set_wakeup_fd(waker, warn_on_full_buffer=False)
        signal.signal(signal.SIGCHLD, lambda *_: None)
        next_look = 0.0
        while True:
            ready = select.select([control.fileno(), woken], [], [], _WATCH_SECONDS)[0]
            if woken in ready:
                os.read(woken, 4096)
                self._reap()
            if control.fileno() in ready:
                _, fds, _, _ = socket.recv_fds(control, 1, 3)
                if not fds:
                    return
                self._answer(socket.socket(fileno=fds[0]), fds[1:])
            if time.monotonic() > next_look:
                self._look()
                next_look = time.monotonic() + _WATCH_SECONDS

    def _answer(self, channel: socket.socket, fds: list[int]) -> None:
        reply: wire.Message
        try:
            request, entries = wire.receive(channel)
            if request["op"] == "run":
                pid = commands.start(request, fds, switch_users=self._switches_users)
                self._waiting[pid] = channel
                return
            reply, entries = self._perform(request, entries)
        except TooLargeError as error:
            reply, entries = {"too_large": error.excess}, []
        except (OSError, LookupError, ValueError, OverflowError, RecursionError) as error:
            reply, entries = {"error": str(error)}, []
        finally:
            for fd in fds:
                os.close(fd)
        _finish(channel, reply, entries)

    def _perform(
        self, request: wire.Message, entries: list[Entry]
    ) -> tuple[wire.Message, list[Entry]]:
        """Answer a request that is not for a command."""
        raise LookupError(request["op"])

    def _look(self) -> None:
        """Called many times a second."""

    def _complaint(self) -> str | None:
        """Why every command now counts as failed."""
        return None

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if channel := self._waiting.pop(ended[0], None):
                    code = os.waitstatus_to_exitcode(ended[1])
                    reply = {"code": 128 - code if code < 0 else code}
                    _finish(channel, {**reply, "error": self._complaint()}, [])


def _finish(channel: socket.socket, reply: wire.Message, entries: list[Entry]) -> None:
    with channel, suppress(OSError):  # The host may have stopped waiting.
        wire.send(channel, reply, entries)
