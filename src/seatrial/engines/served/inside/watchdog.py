"""Limits on memory and processes, kept by looking often. An ordinary user has no cgroups."""

import os
import signal
from contextlib import suppress

MAX_PROCESSES = 2048

_PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")


class Watchdog:
    def __init__(self, memory_mb: int | None) -> None:
        self._limit = (memory_mb or 0) << 20
        self.killed_for_memory = False
        self.peak = 0
        self.complaint: str | None = None

    def look(self) -> None:
        pids = process_ids()
        resident = sum(map(_resident_bytes, pids))
        self.peak = max(self.peak, resident)
        if len(pids) > MAX_PROCESSES:
            self.complaint = f"it started more than {MAX_PROCESSES} processes, so all were killed"
            with suppress(ProcessLookupError):
                os.kill(-1, signal.SIGKILL)  # From PID 1, this reaches only the sandbox.
        elif self._limit and resident > self._limit:
            # That quick sum counts the pages that forks share once for each.
            shares = {pid: _share_bytes(pid) for pid in pids}
            if sum(shares.values()) > self._limit:
                self.killed_for_memory = True
                with suppress(ProcessLookupError):
                    os.kill(max(pids, key=shares.__getitem__), signal.SIGKILL)


def command_lines(pids: list[int]) -> list[str]:
    lines = (read_process(pid, "cmdline").rstrip(b"\0").replace(b"\0", b" ") for pid in pids)
    return [line.decode(errors="replace") for line in lines if line]


def process_ids() -> list[int]:
    return [int(name) for name in os.listdir("/proc") if name.isdecimal() and name != "1"]


def read_process(pid: int, name: str) -> bytes:
    try:
        with open(f"/proc/{pid}/{name}", "rb") as file:
            return file.read()
    except OSError:
        return b""


def _resident_bytes(pid: int) -> int:
    pages = read_process(pid, "statm").split()
    return (int(pages[1]) - int(pages[2])) * _PAGE_BYTES if pages else 0


def _share_bytes(pid: int) -> int:
    share = read_process(pid, "smaps_rollup").partition(b"Pss_Anon:")[2].split()
    return int(share[0]) << 10 if share else _resident_bytes(pid)
