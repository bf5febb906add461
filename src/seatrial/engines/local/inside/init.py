"""A sandbox's PID 1. It starts every command, since joining from outside regains privileges.

Nothing in the sandbox can kill it, and it needs none of the sandbox's programs. Each request
arrives on a socket of its own, so the host can give up on one and go on to the next.
"""

import fcntl
import os
import select
import signal
import socket
import struct
import sys
import time
from contextlib import suppress

from seatrial.engines.local.inside import commands, contents, mounts, syscalls, wire
from seatrial.engines.local.inside.watchdog import Watchdog, command_lines
from seatrial.tree import Entry, TooLargeError

HOSTNAME = "seatrial"
PROXY_PORT = 61080

_SIOCSIFFLAGS, _UP_AND_RUNNING = 0x8914, 0x41
_WATCH_SECONDS = 0.025


def serve(control: socket.socket, plan: wire.Message) -> None:
    """Set the sandbox up, then answer requests until the host hangs up or dies."""
    os.umask(0o022)
    untouched = mounts.enter_root(plan)
    socket.sethostname(HOSTNAME)
    if plan["cores"]:
        os.sched_setaffinity(0, plan["cores"])
    if not plan["host_network"]:
        _raise_loopback()
    _lock_down(ignore_chown=plan["ignore_chown"])
    wire.send(control, {})
    if plan["proxy"]:
        with socket.create_server(("127.0.0.1", PROXY_PORT)) as listener:
            socket.send_fds(control, [b"."], [listener.fileno()])
    _Server(plan, untouched).run(control)


def _raise_loopback() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


def _lock_down(*, ignore_chown: bool) -> None:
    sys.path.clear()  # A late import must not load what a trial wrote.
    sys.meta_path.clear()
    syscalls.rename_process(b"init")
    syscalls.drop_capabilities()
    syscalls.prctl(syscalls.PR_SET_DUMPABLE, 0)
    if ignore_chown:
        syscalls.ignore_chown()
    # PID 1 receives only the signals that it handles.
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


class _Server:
    def __init__(self, plan: wire.Message, untouched: dict[str, int]) -> None:
        self._switches_users: bool = plan["switches_users"]
        self._changes = contents.ChangeFinder(untouched)
        self._watchdog = Watchdog(plan["memory_mb"])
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
                self._watchdog.look()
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
        except TooLargeError:
            reply, entries = {"too_large": True}, []
        except (OSError, LookupError, ValueError, OverflowError, RecursionError) as error:
            reply, entries = {"error": str(error)}, []
        finally:
            for fd in fds:
                os.close(fd)
        _finish(channel, reply, entries)

    def _perform(
        self, request: wire.Message, entries: list[Entry]
    ) -> tuple[wire.Message, list[Entry]]:
        match request["op"]:
            case "put":
                contents.put(entries, request["owner"] if self._switches_users else None)
                return {}, []
            case "get":
                return {}, contents.get(request["path"])
            case "changes":
                return {"changes": self._changes.find()}, []
            case _:
                memory = {"oom": self._watchdog.killed_for_memory, "peak": self._watchdog.peak}
                return {"processes": command_lines(), **memory}, []

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if channel := self._waiting.pop(ended[0], None):
                    code = os.waitstatus_to_exitcode(ended[1])
                    reply = {"code": 128 - code if code < 0 else code}
                    _finish(channel, {**reply, "error": self._watchdog.complaint}, [])


def _finish(channel: socket.socket, reply: wire.Message, entries: list[Entry]) -> None:
    with channel, suppress(OSError):  # The host may have stopped waiting.
        wire.send(channel, reply, entries)
