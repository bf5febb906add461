"""Time ``seatrial lint`` beside ``harbor lint``, on one task and on a large set.

    python benchmarks/lint.py FOLDER_OF_TASKS --harbor PATH_TO_HARBOR

Memory is the sum of the peaks of the command and its worker processes. It needs Linux.
"""

import argparse
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import seatrial as st
from seatrial.task.loader import find_tasks

SEATRIAL = [sys.executable, "-m", "seatrial", "lint", "--json"]


def timed(argv: list[str], *, one_core: bool = False) -> tuple[float, float, bytes]:
    """A command's seconds, its megabytes and its output."""
    argv = ["taskset", "-c", "0", *argv] if one_core else argv
    peaks: dict[str, int] = {}
    with tempfile.TemporaryFile() as output:
        started = time.perf_counter()
        process = subprocess.Popen(argv, stdout=output, env={**os.environ, "HARBOR_TELEMETRY": "0"})
        while process.poll() is None:
            peaks |= peak_kilobytes(str(process.pid))
            time.sleep(0.005 if time.perf_counter() - started < 3 else 0.1)
        seconds = time.perf_counter() - started
        output.seek(0)
        return seconds, sum(peaks.values()) / 1024, output.read()


def cpu_seconds(argv: list[str]) -> float:
    """Unlike the time on the clock, this is much the same on a busy machine."""
    before = os.times()
    env = {**os.environ, "HARBOR_TELEMETRY": "0"}
    subprocess.run(argv, env=env, stdout=subprocess.DEVNULL, check=True)
    after = os.times()
    return sum(after[2:4]) - sum(before[2:4])


def peak_kilobytes(pid: str) -> dict[str, int]:
    peaks = {}
    with suppress(OSError, TypeError):  # It has just ended.
        peaks[pid] = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
        for child in Path(f"/proc/{pid}/task/{pid}/children").read_text().split():
            peaks |= peak_kilobytes(child)
    return peaks


def repeat_seconds(task: st.Task) -> float:
    started = time.perf_counter()
    task.lint()
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--harbor", required=True)
    parser.add_argument("--harbor-every", type=int, default=1, help="give Harbor every Nth task")
    options = parser.parse_args()
    harbor = [options.harbor, "lint", "--json"]
    with tempfile.TemporaryDirectory() as scratch:
        task = st.new(Path(scratch, "task"))
        rounds = [
            [cpu_seconds([*argv, str(task.path)]) for argv in (SEATRIAL, harbor)] for _ in range(7)
        ]
        cold, peer = map(statistics.median, zip(*rounds, strict=True))
        repeat = statistics.median(repeat_seconds(task) for _ in range(21))
    share = f"{cold / peer:.2f} of Harbor's {peer:.2f} s (target a third)"
    print(f"one task, cold    {cold:.2f} s of CPU, {share}")
    print(f"one task, repeat  {repeat * 1000:.0f} ms (target 100)")
    met = cold <= peer / 3 and repeat <= 0.1

    tasks = [str(path) for path in find_tasks([options.folder])]
    sample = tasks[:: options.harbor_every]
    seconds, megabytes, _ = timed([*harbor, *sample])
    peer = seconds / len(sample)
    print(f"Harbor            {peer * 1000:.1f} ms a task over {len(sample)}, {megabytes:.0f} MB")
    for label, one_core in (("every core", False), ("one core", True)):
        seconds, megabytes, printed = timed([*SEATRIAL, str(options.folder)], one_core=one_core)
        assert len(json.loads(printed)["tasks"]) == len(tasks)
        assert b"failed on this task" not in printed
        each = seconds / len(tasks)
        print(
            f"{label:<18}{each * 1000:.1f} ms a task over {len(tasks)}, {megabytes:.0f} MB "
            f"(target 500), {peer / each:.1f} times Harbor's rate (target 2)"
        )
        met &= one_core or (peer / each >= 2 and megabytes < 500)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
