"""The parent of a trial's commands. It adopts their orphans, and ends them all when the host goes.

It shares the host's lock on the turn, so no trial starts before the last one's processes are gone.
"""

import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import suppress

from seatrial.engines.served.inside import syscalls
from seatrial.engines.served.inside.server import Server
from seatrial.engines.served.inside.watchdog import process_ids, read_process

_PR_SET_CHILD_SUBREAPER = 36


def main() -> None:
    syscalls.prctl(_PR_SET_CHILD_SUBREAPER, 1)
    os.umask(0o022)
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGTERM):
        signal.signal(number, lambda *_: None)  # Commands would inherit SIG_IGN.
    try:
        Server(switches_users=False).run(socket.socket(fileno=int(sys.argv[1])))
    finally:
        _end_children()
    os._exit(0)


def descendants(ancestor: int) -> list[int]:
    parents, found = dict(_parents()), [ancestor]
    for parent in found:
        found += [pid for pid in parents if parents[pid] == parent]
    return found[1:]


def _end_children() -> None:
    # Only children, whose IDs cannot be reused before we wait for them. Theirs then become ours.
    while children := [pid for pid, parent in _parents() if parent == os.getpid()]:
        for pid in children:
            os.kill(pid, signal.SIGKILL)
        for pid in children:
            os.waitpid(pid, 0)


def _parents() -> Iterator[tuple[int, int]]:
    for pid in process_ids():
        with suppress(IndexError):  # It has just ended.
            yield pid, int(read_process(pid, "stat").rpartition(b")")[2].split()[1])
