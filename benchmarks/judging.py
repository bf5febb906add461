"""Time `seatrial grade` on 1,000 criteria, 16 at once, against a server that takes 200 ms.

Run it from the repository's root: python benchmarks/judging.py
"""

import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "judge"))

from endpoint import Call, Response, by_last_word, serving

ANSWERS, CRITERIA, AT_ONCE, CALL_SECONDS = 100, 10, 16, 0.2
IDEAL_SECONDS = math.ceil(ANSWERS * CRITERIA / AT_ONCE) * CALL_SECONDS
TARGET = 1.3


def slow_judge(call: Call) -> Response:
    time.sleep(CALL_SECONDS)
    return by_last_word(call)


def write_answers(folder: Path) -> None:
    tables = (
        f'[[criterion]]\nid = "c{n}"\ntext = "Mentions item{n}."\npoints = 1\n'
        for n in range(CRITERIA)
    )
    (folder / "rubric.toml").write_text("".join(tables))
    for number in range(ANSWERS):
        (folder / f"{number}.md").write_text(f"Answer {number} mentions item3. " * 60)


def timed_grade(folder: Path, url: str) -> tuple[float, int]:
    """The whole command, start-up included, and the calls that it made."""
    options = ["--model", "judge", "--base-url", url, "-n", str(AT_ONCE), "--json"]
    env = {**os.environ, "SEATRIAL_CACHE_DIR": str(folder / ".cache")}
    started = time.monotonic()
    done = subprocess.run(
        [sys.executable, "-m", "seatrial", "grade", str(folder), *options],
        env=env,
        capture_output=True,
        check=True,
    )
    return time.monotonic() - started, json.loads(done.stdout)["calls"]


def main() -> int:
    with tempfile.TemporaryDirectory() as name, serving(slow_judge) as endpoint:
        write_answers(Path(name))
        seconds, calls = timed_grade(Path(name), endpoint.url)
        again, repeated = timed_grade(Path(name), endpoint.url)
    ratio = seconds / IDEAL_SECONDS
    print(f"{calls} calls in {seconds:.1f} s: {ratio:.2f} times the ideal. The target is {TARGET}.")
    print(f"Run again: {repeated} calls in {again:.1f} s.")
    return int(ratio > TARGET)


if __name__ == "__main__":
    sys.exit(main())
