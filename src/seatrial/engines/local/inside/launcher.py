"""The process that the host starts: it makes the namespaces, then forks the sandbox's PID 1."""

import os
import signal
import socket
import sys

from seatrial.engines.local.inside import init
from seatrial.engines.served.inside import syscalls, wire


def main() -> None:
    control = socket.socket(fileno=int(sys.argv[1]))
    try:
        syscalls.unshare(syscalls.CLONE_NEWUSER)
        wire.send(control, {})
        plan, _ = wire.receive(control)  # The host has now mapped the user IDs.
        if "remove" in plan:
            _remove(plan["remove"])
            wire.send(control, {})
        elif "unpack" in plan:
            from seatrial.engines.local.inside import unpacker

            unpacker.serve(control, plan)
        else:
            _start_init(control, plan)
    except OSError as error:
        if not isinstance(error, ConnectionError):
            wire.send(control, {"error": f"{error.filename}: {error.strerror}"})
    os._exit(0)


def _remove(folders: list[str]) -> None:
    # Layers hold files of other user IDs, and closed folders. Here we are root over them all.
    import shutil

    for folder in folders:
        shutil.rmtree(folder, ignore_errors=True)


def _start_init(control: socket.socket, plan: wire.Message) -> None:
    flags = syscalls.CLONE_NEWNS | syscalls.CLONE_NEWPID
    flags |= syscalls.CLONE_NEWIPC | syscalls.CLONE_NEWUTS
    syscalls.unshare(flags if plan["host_network"] else flags | syscalls.CLONE_NEWNET)
    pid = os.fork()
    if pid == 0:
        syscalls.prctl(syscalls.PR_SET_PDEATHSIG, signal.SIGKILL)
        init.serve(control, plan)
        return
    control.close()
    # When PID 1 ends, the kernel ends every other process of the sandbox first.
    signal.signal(signal.SIGTERM, lambda *_: os.kill(pid, signal.SIGKILL))
    os.waitid(os.P_PID, pid, os.WEXITED | os.WNOWAIT)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    os.waitpid(pid, 0)
