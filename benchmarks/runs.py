"""Time statistics on large jobs, and the first screen of a long trajectory.

python benchmarks/runs.py
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

TRIALS, MORE_TRIALS, TRIES, STEPS = 10_000, 100_000, 10, 5_000
TARGET_SECONDS, TARGET_MB, FIRST_SCREEN_SECONDS = 5, 300, 1
LINEAR = 1.25  # How much more each trial may cost in the larger job.

PHASES = ("environment_setup", "agent_setup", "agent_execution", "verifier")
TIMES = {"started_at": "2026-01-01T00:00:00Z", "finished_at": "2026-01-01T00:01:00Z"}
# Run in a process of its own, so that nothing is warm but the imports.
FIRST_PAGE = """
import sys, time, pathlib
from seatrial.views.reader.reader import Reader
reader = Reader([pathlib.Path(sys.argv[1])], 1)
reader.answer("grid")
started = time.perf_counter()
reader.answer(f"trial/{next(iter(reader.trials))}")
print(time.perf_counter() - started)
"""
CLICK_TO_PAINT = """async cell => {
  const started = performance.now();
  cell.click();
  do await new Promise(requestAnimationFrame);
  while (!cell.getRootNode().querySelector('[data-number]'));
  await new Promise(requestAnimationFrame);
  return (performance.now() - started) / 1000;
}"""


def write_trials(job: Path, numbers: range) -> None:
    """Results of about the size and shape of Harbor's."""
    settings = {f"setting_{number}": None for number in range(15)}
    for number in numbers:
        task = f"task-{number // TRIES}"
        result = {
            "task_name": task,
            "task_id": {"path": f"/tasks/{task}"},
            "task_checksum": f"{number // TRIES:064}",
            "config": dict.fromkeys(("task", "agent", "environment", "verifier"), settings),
            "agent_info": {"name": "agent", "model_info": {"name": "model"}},
            "agent_result": {"n_input_tokens": 9000, "n_output_tokens": 900, "cost_usd": 0.1},
            "verifier_result": {"rewards": {"reward": float(random.Random(number).random() < 0.4)}},
            **TIMES,
            **dict.fromkeys(PHASES, TIMES),
        }
        (job / f"{task}__{number}").mkdir(parents=True)
        (job / f"{task}__{number}/result.json").write_text(json.dumps(result, indent=4))


def write_long_trajectory(job: Path) -> None:
    write_trials(job, range(1))
    steps = [
        {
            "step_id": number,
            "source": "agent",
            "message": "I will look at the next file. " * 15,
            "tool_calls": [{"function_name": "bash", "arguments": {"command": f"cat {number}"}}],
            "observation": {"results": [{"content": f"a line of file number {number}\n" * 60}]},
        }
        for number in range(1, STEPS + 1)
    ]
    folder = next(job.iterdir()) / "agent"
    folder.mkdir()
    (folder / "trajectory.json").write_text(json.dumps({"agent": {"name": "a"}, "steps": steps}))


def timed_stats(job: Path) -> tuple[float, float]:
    """The seconds and peak megabytes of the whole command."""
    started = time.perf_counter()
    argv = [sys.executable, "-m", "seatrial", "stats", str(job), "--json"]
    process = subprocess.Popen(argv, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        raise subprocess.CalledProcessError(process.returncode, argv)
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def timed_paints(job: Path, rounds: range) -> list[float]:
    report = job.with_name("report.html")
    argv = [sys.executable, "-m", "seatrial", "report", job, "-o", report]
    subprocess.run(argv, check=True, capture_output=True)
    program = os.environ.get("SEATRIAL_CHROMIUM") or shutil.which("chromium")
    with sync_playwright() as playwright:
        page, times = playwright.chromium.launch(executable_path=program).new_page(), []
        for _ in rounds:
            page.goto(report.as_uri())
            times.append(page.locator(".try").evaluate(CLICK_TO_PAINT))
    return times


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    rounds = range(parser.parse_args().rounds)
    with tempfile.TemporaryDirectory() as scratch:
        job, long = Path(scratch, "job"), Path(scratch, "long")
        costs = []
        for numbers in (range(TRIALS), range(TRIALS, MORE_TRIALS)):
            write_trials(job, numbers)
            runs = [timed_stats(job) for _ in rounds]
            costs.append([statistics.median(column) for column in zip(*runs, strict=True)])
            print(
                f"stats, {numbers.stop:>7,} trials  {costs[-1][0]:6.2f} s  {costs[-1][1]:4.0f} MB"
            )
        write_long_trajectory(long)
        argv = [sys.executable, "-c", FIRST_PAGE, long]
        read = statistics.median(float(subprocess.check_output(argv)) for _ in rounds)
        paint = statistics.median(timed_paints(long, rounds))
    print(f"first screen of {STEPS:,} steps  {read:.2f} s to read + {paint:.2f} s to paint")
    (seconds, megabytes), growth = costs[0], LINEAR * MORE_TRIALS / TRIALS
    met = {
        f"{TARGET_SECONDS} s": seconds <= TARGET_SECONDS,
        f"{TARGET_MB} MB": megabytes <= TARGET_MB,
        "linear growth": all(large <= growth * small for small, large in zip(*costs, strict=True)),
        f"first screen in {FIRST_SCREEN_SECONDS} s": read + paint <= FIRST_SCREEN_SECONDS,
    }
    print("; ".join(f"{name}: {'met' if is_met else 'MISSED'}" for name, is_met in met.items()))
    return 0 if all(met.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
