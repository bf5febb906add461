"""Time how long Seatrial takes to start, beside Harbor and a bare Python.

python benchmarks/start_up.py --harbor PATH_TO_HARBOR
"""

import argparse
import os
import statistics
import subprocess
import sys
import time

ROUNDS = 9
TARGETS = {"import seatrial": 0.2, "seatrial --help": 0.4}


def seconds(argv: list[str]) -> float:
    env, started = {**os.environ, "HARBOR_TELEMETRY": "0"}, time.perf_counter()
    subprocess.run(argv, env=env, check=True, capture_output=True)
    return time.perf_counter() - started


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--harbor", default="harbor", help="Harbor's command")
    commands = {
        "python": [sys.executable, "-c", "pass"],
        "import seatrial": [sys.executable, "-c", "import seatrial"],
        "the first use of st.load": [sys.executable, "-c", "import seatrial; seatrial.load"],
        "seatrial --help": [sys.executable, "-m", "seatrial", "--help"],
        "harbor --help": [parser.parse_args().harbor, "--help"],
    }
    rounds = [{name: seconds(argv) for name, argv in commands.items()} for _ in range(ROUNDS)]
    medians = {name: statistics.median(times[name] for times in rounds) for name in commands}
    for name, median in medians.items():
        print(f"{name:<26}{median:.2f} s", f"(target {TARGETS[name]})" if name in TARGETS else "")
    return 0 if all(medians[name] <= target for name, target in TARGETS.items()) else 1


if __name__ == "__main__":
    sys.exit(main())
