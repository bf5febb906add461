"""Run the oracle and the no-op on a folder of tasks under Harbor and Seatrial, and compare them.

python benchmarks/agreement.py FOLDER --harbor PATH_TO_HARBOR [--engine docker local] [--time]

Both tools get copies of the tasks, with `STOPSIGNAL SIGKILL` so that Harbor does not wait ten
seconds for each container. Harbor pulls images for a task that restricts its network.
Exits with 1 if any trial differs in a reward or an error kind.
"""

import argparse
import json
import os
import re
import secrets
import shutil
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import product
from pathlib import Path
from typing import Any

AGENTS = ("oracle", "nop")
PHASES = ("environment_setup", "agent_setup", "agent_execution", "verifier")
QUIET_HARBOR = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}

# Read as plain JSON, so that a fault in Seatrial's reader cannot hide a difference.
Result = dict[str, Any]


@dataclass(frozen=True)
class Run:
    seconds: float
    results: dict[tuple[str, str], Result]
    """By task folder and agent."""


def copy_tasks(source: Path, target: Path, *, cold: bool) -> None:
    """One flat folder, since Harbor looks no deeper."""
    for number, config in enumerate(sorted(source.rglob("task.toml"))):
        name = "--".join(config.parent.relative_to(source).parts) or source.resolve().name
        task = shutil.copytree(config.parent, target / name, symlinks=True)
        for dockerfile in task.rglob("Dockerfile"):
            text = dockerfile.read_bytes() + b"\nSTOPSIGNAL SIGKILL\n"
            if cold:  # A new argument misses every cache, so nobody's images need removing.
                argument = b"ARG BENCHMARK_RUN=%s\n" % secrets.token_hex(8).encode()
                text = re.sub(rb"(?im)^FROM .*\n", rb"\g<0>" + argument, text, count=1)
            dockerfile.write_bytes(text)
        # Under Harbor, BuildKit takes two files of one name, size and time for the same.
        for path in task.rglob("*"):
            os.utime(path, (time.time() - number,) * 2, follow_symlinks=False)


def run_tool(program: list[str], tasks: Path, jobs: Path, at_once: int) -> Run:
    """Run each agent, unless ``jobs`` holds a finished run already."""
    record = jobs / "seconds.txt"
    if not record.exists():
        shutil.rmtree(jobs, ignore_errors=True)
        jobs.mkdir()
        started = time.perf_counter()
        for agent in AGENTS:
            print(f"{jobs.name}: {agent}", file=sys.stderr, flush=True)
            argv = [*program, str(tasks), "-a", agent, "-n", str(at_once), "-o", str(jobs / agent)]
            env = os.environ | QUIET_HARBOR
            done = subprocess.run(argv, env=env, input=b"", capture_output=True, check=False)
            if not any((jobs / agent).glob("*/*/result.json")):
                raise SystemExit(f"{argv} ran no trial:\n{(done.stdout + done.stderr).decode()}")
        record.write_text(str(time.perf_counter() - started))
    results = [json.loads(file.read_text()) for file in jobs.glob("*/*/*/result.json")]
    keyed = {(Path(one["task_id"]["path"]).name, one["agent_info"]["name"]): one for one in results}
    return Run(float(record.read_text()), keyed)


def rewards_of(part: Result) -> dict[str, float] | None:
    return (part.get("verifier_result") or {}).get("rewards")


def verdict(result: Result | None) -> list[tuple[Any, ...]]:
    """The rewards and error kind of the trial, then of each step."""
    parts = [result, *(result.get("step_results") or [])] if result else []
    errors = [(part.get("exception_info") or {}).get("exception_type") for part in parts]
    return [(rewards_of(part), error) for part, error in zip(parts, errors, strict=True)]


def history(task: str, harbor: Run, ours: Run) -> str:
    """Tasks that merely fail under both tools say little, so they are counted apart."""
    keys = [(task, agent) for agent in AGENTS]
    if any(verdict(harbor.results.get(key)) != verdict(ours.results.get(key)) for key in keys):
        return "differ"
    oracle, nop = (rewards_of(harbor.results.get(key, {})) or {} for key in keys)
    names = ["reward"] if "reward" in oracle else oracle
    earned = any(oracle[name] > nop.get(name, 0) for name in names)
    return "agree, and the oracle beats the no-op" if earned else "agree, but the oracle fails"


def print_agreement(harbor: Run, ours: Run) -> bool:
    tasks = sorted({task for task, _ in harbor.results | ours.results})
    histories = {task: history(task, harbor, ours) for task in tasks}
    stepped = {task for (task, _), result in harbor.results.items() if result.get("step_results")}
    for name, count in Counter(histories.values()).most_common():
        with_steps = sum(histories[task] == name for task in stepped)
        print(f"{count} of {len(tasks)} tasks {name} ({with_steps} multi-step)")
    for task in tasks:
        for agent in AGENTS:
            theirs, mine = (verdict(run.results.get((task, agent))) for run in (harbor, ours))
            if theirs != mine:
                print(f"\n{task}, {agent}\n  Harbor   {theirs}\n  Seatrial {mine}")
    return "differ" not in histories.values()


def seconds_of(span: Result | None) -> float:
    if not span or not span.get("finished_at"):
        return 0
    start, end = (datetime.fromisoformat(span[key]) for key in ("started_at", "finished_at"))
    return (end - start).total_seconds()


def print_times(runs: dict[tuple[str, str], Run]) -> None:
    headings = ("wall", "ratio", "build+start", "setup", "agent", "verifier", "the rest")
    print(f"\n{'Seconds':<16}" + "".join(f"{heading:>12}" for heading in headings))
    for (tool, cache), run in runs.items():
        trials = list(run.results.values())
        parts = trials + [step for trial in trials for step in trial.get("step_results") or []]
        phases = [sum(seconds_of(part.get(phase)) for part in parts) for phase in PHASES]
        rest = sum(map(seconds_of, trials)) - sum(phases)
        figures = (run.seconds, runs["harbor", cache].seconds / run.seconds, *phases, rest)
        print(f"{tool + ', ' + cache:<16}" + "".join(f"{figure:12.1f}" for figure in figures))
    print("Phases are summed over the trials, which overlap. The rest is copying and teardown.")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="with tasks anywhere below it")
    parser.add_argument("--harbor", default=os.environ.get("SEATRIAL_HARBOR", "harbor"))
    parser.add_argument("--engine", nargs="+", default=["docker"], help="Seatrial's engines")
    parser.add_argument("--at-once", type=int, default=2)
    parser.add_argument("--time", action="store_true", help="run from cold caches, then from warm")
    parser.add_argument("--keep", type=Path, help="keep the jobs here, and reuse finished ones")
    options = parser.parse_args()
    programs = {"harbor": [options.harbor, "run", "-p"]}
    for engine in options.engine:
        programs[engine] = [sys.executable, "-m", "seatrial", "run", "--engine", engine]
    caches = ("cold", "warm") if options.time else ("once",)
    runs = {}
    with tempfile.TemporaryDirectory() as scratch:
        work = (options.keep or Path(scratch)).absolute()
        for tool, program in programs.items():
            tasks = work / f"{tool}-tasks"
            if not tasks.exists():
                copy_tasks(options.folder, tasks, cold=options.time)
            for cache in caches:
                jobs = work / f"{tool}-{cache}"
                runs[tool, cache] = run_tool(program, tasks, jobs, options.at_once)
    agreed = []
    for engine, cache in product(options.engine, caches):
        print(f"\nHarbor and the {engine} engine, {cache}")
        agreed.append(print_agreement(runs["harbor", cache], runs[engine, cache]))
    if options.time:
        print_times(runs)
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
