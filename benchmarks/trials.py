"""Time 20 oracle trials of a trivial task, two at once: Seatrial beside Harbor and bare Docker.

python benchmarks/trials.py --harbor PATH_TO_HARBOR
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

TRIALS, AT_ONCE = 20, 2
# How many times faster than another each must be.
TARGETS = {
    ("Seatrial, docker", "Harbor, STOPSIGNAL SIGKILL"): 7,
    ("Seatrial, docker", "docker run loop"): 1 / 1.5,
    ("Seatrial, local", "Harbor, STOPSIGNAL SIGKILL"): 20,
}
TASK = Path(__file__).parent / "trivial"
QUIET_HARBOR = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

Contender = Callable[[int], None]
"""Runs that many trials, and raises unless each one passed."""


def job_runner(program: list[str], task: Path, scratch: Path) -> Contender:
    def run(trials: int) -> None:
        jobs = Path(tempfile.mkdtemp(dir=scratch))
        options = ["-a", "oracle", "-k", str(trials), "-n", str(AT_ONCE), "-o", str(jobs)]
        env = os.environ | QUIET_HARBOR
        subprocess.run([*program, str(task), *options], env=env, check=True, capture_output=True)
        results = [json.loads(file.read_text()) for file in jobs.glob("*/*/result.json")]
        rewards = [(result["verifier_result"] or {}).get("rewards") for result in results]
        if rewards != [{"reward": 1}] * trials:
            raise SystemExit(f"{program[0]} gave wrong rewards: {rewards}")

    return run


def bare_docker(trials: int) -> None:
    script = "echo done > out.txt; grep -qx done out.txt"
    argv = ["docker", "run", "--rm", "python:3.11-slim", "bash", "-c", script]
    with ThreadPoolExecutor(AT_ONCE) as pool:
        list(
            pool.map(lambda _: subprocess.run(argv, check=True, capture_output=True), range(trials))
        )


def contenders(harbor: str, scratch: Path, *, with_grace_period: bool) -> dict[str, Contender]:
    # Harbor otherwise waits ten seconds for each container to stop.
    quick_stop = shutil.copytree(TASK, scratch / "trivial")
    with (quick_stop / "environment" / "Dockerfile").open("a") as dockerfile:
        dockerfile.write("STOPSIGNAL SIGKILL\n")
    seatrial = [sys.executable, "-m", "seatrial", "run", "--engine"]
    found = {
        "Harbor, STOPSIGNAL SIGKILL": job_runner([harbor, "run", "-p"], quick_stop, scratch),
        "Seatrial, docker": job_runner([*seatrial, "docker"], TASK, scratch),
        "Seatrial, local": job_runner([*seatrial, "local"], TASK, scratch),
        "docker run loop": bare_docker,
    }
    if with_grace_period:
        found["Harbor, task unchanged"] = job_runner([harbor, "run", "-p"], TASK, scratch)
    return found


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harbor", default="harbor", help="Harbor's command")
    parser.add_argument("--rounds", type=int, default=3, help="interleaved; the median is shown")
    parser.add_argument("--grace-period", action="store_true", help="also time Harbor's slow stop")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        field = contenders(options.harbor, Path(scratch), with_grace_period=options.grace_period)
        times: dict[str, list[float]] = {name: [] for name in field}
        for run in field.values():
            run(1)  # Build the image, untimed.
        for _ in range(options.rounds):
            for name, run in field.items():
                started = time.perf_counter()
                run(TRIALS)
                times[name].append(time.perf_counter() - started)
    medians = {name: statistics.median(seconds) for name, seconds in times.items()}
    harbor = medians["Harbor, STOPSIGNAL SIGKILL"]
    for name, seconds in medians.items():
        print(f"{name:<28}{seconds:7.1f} s {harbor / seconds:6.1f}x")
    missed = [pair for pair, goal in TARGETS.items() if medians[pair[1]] / medians[pair[0]] < goal]
    for ours, peer in missed:
        print(f"Missed: {ours} beside {peer}")
    return 1 if missed else 0


if __name__ == "__main__":
    sys.exit(main())
