"""Time 20 oracle trials on `local`, two at once: in a pulled image, and on the host's stand-in.

python benchmarks/real_image.py

It copies Docker's python:3.11-slim to a registry on loopback, so it needs docker-registry too.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

from tests.registry import serving

TRIALS, AT_ONCE = 20, 2
IMAGE, TASK = "python:3.11-slim", Path(__file__).parent / "trivial"


def exported_image() -> tuple[bytes, dict[str, object]]:
    [details] = json.loads(subprocess.check_output(["docker", "image", "inspect", IMAGE]))
    container = subprocess.check_output(["docker", "create", IMAGE, "true"], text=True).strip()
    try:
        return subprocess.check_output(["docker", "export", container]), details["Config"]
    finally:
        subprocess.check_output(["docker", "rm", container])


def timed_job(trials: int, scratch: Path, mirror: str, *, pulls: bool) -> float:
    env = os.environ | {
        "SEATRIAL_CACHE_DIR": str(scratch / f"cache-{pulls}"),
        "SEATRIAL_PULL": "missing" if pulls else "never",
        "SEATRIAL_REGISTRY_MIRROR": mirror,
    }
    argv = [sys.executable, "-m", "seatrial", "run", str(TASK), "--engine", "local", "--json"]
    argv += ["-a", "oracle", "-k", str(trials), "-n", str(AT_ONCE), "-o", str(scratch / "jobs")]
    started = time.perf_counter()
    done = subprocess.run(argv, env=env, check=True, capture_output=True)
    seconds = time.perf_counter() - started
    found = [(one["reward"], one["approximate"]) for one in json.loads(done.stdout)["trials"]]
    if found != [(1, not pulls)] * trials:
        raise SystemExit(f"Wrong rewards or labels: {found}")
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=5, help="interleaved; the median is shown")
    rounds = parser.parse_args().rounds
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as registry:
        files, config = exported_image()
        registry.push(f"library/{IMAGE}", [files], config)
        where = Path(folder), f"http://{registry.host}"
        first = {pulls: timed_job(1, *where, pulls=pulls) for pulls in (True, False)}
        times: dict[bool, list[float]] = {True: [], False: []}
        for _ in range(rounds):
            for pulls, seconds in times.items():
                seconds.append(timed_job(TRIALS, *where, pulls=pulls))
    medians = {pulls: statistics.median(seconds) for pulls, seconds in times.items()}
    for pulls, name in ((True, "Real image"), (False, "Stand-in")):
        print(
            f"{name:<12}{medians[pulls]:6.2f} s; from an empty cache, one took {first[pulls]:.1f} s"
        )
    if medians[True] > medians[False]:
        print("Missed: the real image is the slower")
    return int(medians[True] > medians[False])


if __name__ == "__main__":
    sys.exit(main())
