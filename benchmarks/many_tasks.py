"""Time a quick check of many small tasks, and the overhead of Dask beside threads.

python benchmarks/many_tasks.py [--engine docker] [--tasks 100] [--many 1000] [--trials 100]

A size of 0 leaves that part out. On Docker each task leaves an image: `seatrial clean --all`.
"""

import argparse
import json
import os
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from tests.cluster.fleet import Fleet

TASK = Path(__file__).parent / "small"
AT_ONCE = 2
COLD_SECONDS, UNCHANGED_SECONDS = 1.8, 0.1  # For each task: 180 s and 10 s for 100.
LEVEL = 1.5  # With ten times the tasks. Each task's result is held until it is printed.
OVERHEAD_SECONDS = 0.1


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def make_tasks(folder: Path, count: int) -> Path:
    """No two share their data, their solution or their tests, so each has its own image."""
    for number in range(count):
        task = shutil.copytree(TASK, folder / f"task-{number:04}")
        values, name = [secrets.randbelow(10**9) for _ in range(20)], f"total-{number}.txt"
        (task / "environment" / "numbers.txt").write_text("".join(f"{n}\n" for n in values))
        (task / "tests" / "expected.txt").write_text(f"{sum(values)}\n")
        for file in ("instruction.md", "solution/solve.sh", "tests/check.py"):
            (task / file).write_text((task / file).read_text().replace("total.txt", name))
    return folder


def seatrial(*words: object) -> tuple[Cost, dict]:
    """Run the command, which must pass. The memory is that of its largest process: the client."""
    argv = [sys.executable, "-m", "seatrial", *map(str, words), "-n", str(AT_ONCE), "--json"]
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as log:
        started = time.perf_counter()
        process = subprocess.Popen(argv, stdout=output, stderr=log)
        _, status, usage = os.wait4(process.pid, 0)
        cost = Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        log.seek(0)
        if process.returncode:
            raise SystemExit(f"{words} failed:\n{(log.read() + output.read()[:3000]).decode()}")
        return cost, json.load(output)


def check(folder: Path, count: int, *, cached: bool) -> Cost:
    cost, report = seatrial("check", folder, "--quick")
    evidence = [e for task in report["tasks"] for c in task["checks"] for e in c["evidence"]]
    if [trial["cached"] for item in evidence for trial in item["trials"]] != [cached] * 2 * count:
        raise SystemExit(f"{folder}: the trials were not the {2 * count} expected.")
    title = f"{count} tasks, {'nothing changed' if cached else 'all new'}"
    each = 1000 * cost.seconds / count
    print(f"{title:<30}{cost.seconds:7.1f} s {each:6.0f} ms a task {cost.megabytes:5.0f} MB")
    return cost


def checks(scratch: Path, few: int, many: int) -> dict[str, bool]:
    seatrial("check", TASK, "--quick")  # The base image, untimed.
    costs = {}
    for count in filter(None, (few, many)):
        folder = make_tasks(scratch / f"set-{count}", count)
        costs[count] = check(folder, count, cached=False), check(folder, count, cached=True)
    (cold, unchanged), (large, _) = costs[few], costs[many or few]
    met = {
        f"all new within {COLD_SECONDS * few:g} s": cold.seconds <= COLD_SECONDS * few,
        f"unchanged within {UNCHANGED_SECONDS * few:g} s": unchanged.seconds
        <= UNCHANGED_SECONDS * few,
    }
    if many:
        met[f"time a task within {LEVEL}x"] = large.seconds / many <= LEVEL * cold.seconds / few
        met[f"memory within {LEVEL}x"] = large.megabytes <= LEVEL * cold.megabytes
    return met


def overhead(scratch: Path, trials: int, engine: str) -> dict[str, bool]:
    """Each side runs two trials at once. Importing Dask and connecting count as overhead."""

    def run(tries: int, scheduler: str) -> float:
        options = ["-k", tries, "-o", scratch / "jobs", "--scheduler", scheduler]
        cost, report = seatrial("run", TASK, *options)
        if [trial["reward"] for trial in report["trials"]] != [1] * tries:
            raise SystemExit("A trial had the wrong reward.")
        return cost.seconds

    with closing(Fleet(Path(tempfile.mkdtemp(dir=scratch)), engine)) as fleet:
        for name in ("a", "b"):  # Alone in turn, so that each builds the image, untimed.
            fleet.add(name)
            run(1, fleet.address)
            fleet.kill(name)
        fleet.add("a", "b")
        sides = {"threads": "none", "Dask": fleet.address}
        rounds = [{name: run(trials, to) for name, to in sides.items()} for _ in range(3)]
    seconds = {name: sorted(times[name] for times in rounds)[1] for name in sides}
    for name, median in seconds.items():
        print(f"{f'{trials} trials, {name}':<30}{median:7.1f} s")
    extra = (seconds["Dask"] - seconds["threads"]) * AT_ONCE / trials
    print(f"Dask holds a slot for {1000 * extra:.0f} ms more for each trial (medians of 3).")
    return {f"Dask's overhead under {1000 * OVERHEAD_SECONDS:g} ms": extra < OVERHEAD_SECONDS}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="local")
    parser.add_argument("--tasks", type=int, default=100)
    parser.add_argument("--many", type=int, default=1000)
    parser.add_argument("--trials", type=int, default=100, help="for Dask's overhead")
    options, met = parser.parse_args(), {}
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as name:
        os.environ.update(SEATRIAL_CACHE_DIR=f"{name}/cache", SEATRIAL_ENGINE=options.engine)
        if options.tasks:
            met |= checks(Path(name), options.tasks, options.many)
        if options.trials:
            met |= overhead(Path(name), options.trials, options.engine)
    for target, is_met in met.items():
        print(f"{'met' if is_met else 'MISSED':<8}{target}")
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
