"""A sandbox's PID 1. It starts every command, since joining from outside regains privileges.

Nothing in the sandbox can kill it, and it needs none of the sandbox's programs.
"""

import fcntl
import os
import signal
import socket
import struct
import sys

from seatrial._util.tree import Entry
from seatrial.engines.local.inside import mounts
from seatrial.engines.served.inside import contents, syscalls, wire
from seatrial.engines.served.inside.server import Server
from seatrial.engines.served.inside.watchdog import Watchdog, command_lines, process_ids

HOSTNAME = "seatrial"
PROXY_PORT = 61080

_SIOCSIFFLAGS, _UP_AND_RUNNING = 0x8914, 0x41


def serve(control: socket.socket, plan: wire.Message) -> None:
    """Set the sandbox up, then answer requests until the host hangs up or dies."""
    os.umask(0o022)
    untouched = mounts.enter_root(plan)
    socket.sethostname(HOSTNAME)
    if plan["cores"]:
        os.sched_setaffinity(0, plan["cores"])
    if not plan["host_network"]:
        _raise_loopback()
    # An image's own sudo must work, as under Docker. The host's set-ID programs never do.
    allow_set_id = plan["switches_users"] and not plan["on_host"]
    _lock_down(ignore_chown=plan["ignore_chown"], allow_set_id=allow_set_id)
    wire.send(control, {})
    if plan["proxy"]:
        with socket.create_server(("127.0.0.1", PROXY_PORT)) as listener:
            socket.send_fds(control, [b"."], [listener.fileno()])
    _Server(plan, untouched).run(control)


def _raise_loopback() -> None:
    with socket.socket() as any_socket:
        fcntl.ioctl(any_socket, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _UP_AND_RUNNING))


def _lock_down(*, ignore_chown: bool, allow_set_id: bool) -> None:
    sys.path.clear()  # A late import must not load what a trial wrote.
    sys.meta_path.clear()
    syscalls.rename_process(b"init")
    syscalls.drop_capabilities(allow_set_id=allow_set_id)
    syscalls.prctl(syscalls.PR_SET_DUMPABLE, 0)
    if ignore_chown:
        syscalls.ignore_chown()
    # PID 1 receives only the signals that it handles.
    for number in (signal.SIGINT, signal.SIGHUP, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, signal.SIG_DFL)


class _Server(Server):
    def __init__(self, plan: wire.Message, untouched: dict[str, int]) -> None:
        super().__init__(switches_users=plan["switches_users"])
        self._changes = contents.ChangeFinder(untouched, plan["files"])
        self._building, self._files = plan["building"], plan["files"]
        self._watchdog = Watchdog(plan["memory_mb"])

    def _perform(
        self, request: wire.Message, entries: list[Entry]
    ) -> tuple[wire.Message, list[Entry]]:
        match request["op"]:
            case "put":
                if self._building:  # Every container has its own of these, whatever is below.
                    entries = [e for e in entries if not self._is_mounted(e.path)]
                contents.put(entries, request["owner"] if self._switches_users else None)
                return {}, []
            case "get":
                return {}, contents.get(request["path"])
            case "get_exact":
                return {}, contents.get_exact(request["path"])
            case "is_folder":
                return {"is_folder": os.path.isdir(request["path"])}, []
            case "find_clash":
                return {"path": contents.find_clash(request["folders"], request["others"])}, []
            case "changes":
                return {"changes": self._changes.find()}, []
            case _:
                memory = {"oom": self._watchdog.killed_for_memory, "peak": self._watchdog.peak}
                return {"processes": command_lines(process_ids()), **memory}, []

    def _is_mounted(self, path: str) -> bool:
        return path in self._files or contents.is_mounted(path)

    def _look(self) -> None:
        self._watchdog.look()

    def _complaint(self) -> str | None:
        return self._watchdog.complaint
