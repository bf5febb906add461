"""Time the full gate on the default template, with its images built, and again unchanged.

python benchmarks/gate.py
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TARGET_SECONDS = {"docker": 30, "local": 15}
UNCHANGED_TARGET_SECONDS = 1


def timed_check(task: Path, engine: str, *options: str) -> tuple[float, int]:
    """The seconds that the whole command took, and the number of trials behind its verdict."""
    argv = [sys.executable, "-m", "seatrial", "check", str(task), "--json", "--engine", engine]
    started = time.perf_counter()
    printed = subprocess.run([*argv, *options], check=True, capture_output=True).stdout
    seconds = time.perf_counter() - started
    evidence = [e for check in json.loads(printed)["tasks"][0]["checks"] for e in check["evidence"]]
    return seconds, len({trial["name"] for item in evidence for trial in item["trials"]})


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    rounds = range(parser.parse_args().rounds)
    met = True
    with tempfile.TemporaryDirectory() as scratch:
        task = Path(scratch, "task")
        subprocess.run(
            [sys.executable, "-m", "seatrial", "new", task], check=True, capture_output=True
        )
        for engine, target in TARGET_SECONDS.items():
            timed_check(task, engine, "--quick")  # Build the images, untimed.
            for label, options, limit in (
                ("full gate", ["--no-cache"], target),
                ("unchanged", [], UNCHANGED_TARGET_SECONDS),
            ):
                runs = [timed_check(task, engine, *options) for _ in rounds]
                seconds = statistics.median(seconds for seconds, _ in runs)
                met &= seconds <= limit
                print(
                    f"{engine:<8}{label:<11}{seconds:6.2f} s  target {limit} s, {runs[0][1]} trials"
                )
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
