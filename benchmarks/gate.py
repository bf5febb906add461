"""Time the full gate beside an earlier commit's, in turns, with images built and nothing cached.

python benchmarks/gate.py                 The default template, as it is and with `pip install`.
python benchmarks/gate.py TASK...         Those tasks. Findings are compared with --fresh.
"""

import argparse
import io
import json
import os
import shutil
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import seatrial as st
from seatrial.trial.options import SCREENED_NOTE

ROOT = Path(__file__).parents[1]
INSTALL = "pip install --no-cache-dir pytest==8.4.2"
TIMES_FASTER = {"template": 2.5, "pip install": 4, "unchanged": 2, "task": 4}
SCREENED_MS, CLIENT_MB = 50, 300
# The peak of the client alone, without the sandboxes that it starts.
MEASURED = """import atexit, resource, runpy, sys
atexit.register(lambda: print(resource.getrusage(0).ru_maxrss >> 10, file=sys.stderr))
runpy.run_module("seatrial", run_name="__main__")"""


@dataclass(frozen=True)
class Run:
    seconds: float
    megabytes: int
    gate: dict[str, Any]

    @property
    def findings(self) -> list[object]:
        return [
            (check["name"], check["status"], [e["id"] for e in check["evidence"] if e.get("id")])
            for check in self.gate["checks"]
        ]


@dataclass(frozen=True)
class Version:
    source: Path
    cache: Path

    def check(self, task: Path, engine: str, *options: str) -> Run:
        argv = [sys.executable, "-c", MEASURED, "check", str(task), "--json", "--engine", engine]
        env = {**os.environ, "PYTHONPATH": str(self.source), "SEATRIAL_CACHE_DIR": str(self.cache)}
        # An install has bytecode, so let the untimed first run write it.
        env |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{self.cache}-bytecode"}
        started = time.perf_counter()
        done = subprocess.run([*argv, *options], env=env, capture_output=True, check=False)
        seconds = time.perf_counter() - started
        return Run(seconds, int(done.stderr.split()[-1]), json.loads(done.stdout)["tasks"][0])


def source_of(commit: str, folder: Path) -> Path:
    packed = subprocess.check_output(["git", "archive", commit, "src"], cwd=ROOT)
    with tarfile.open(fileobj=io.BytesIO(packed)) as archive:
        archive.extractall(folder)
    return folder / "src"


def with_install(template: Path, folder: Path) -> Path:
    task = Path(shutil.copytree(template, folder))
    image, script = task / "tests/Dockerfile", task / "tests/test.sh"
    image.write_text(image.read_text().replace(f"RUN {INSTALL}\n", ""))
    script.write_text(script.read_text().replace("reward=0\n", f"reward=0\n{INSTALL}\n", 1))
    return task


def compare(
    versions: list[Version], task: Path, engine: str, kind: str, rounds: int
) -> tuple[bool, Run]:
    options = [] if kind == "unchanged" else ["--no-cache"]
    if options:
        for version in versions:
            version.check(task, engine, "--quick")  # Builds the images.
    runs = [[version.check(task, engine, *options) for version in versions] for _ in range(rounds)]
    before, now = (statistics.median(run.seconds for run in own) for own in zip(*runs, strict=True))
    last = runs[-1][1]
    print(
        f"{engine:<7}{task.name if kind == 'task' else kind:<34}{before:7.2f} s ->{now:7.2f} s"
        f"{before / now:5.1f}x (target {TIMES_FASTER[kind]})  {last.megabytes} MB  "
        f"{runs[-1][0].gate['verdict']} -> {last.gate['verdict']}",
        flush=True,
    )
    return before / now >= TIMES_FASTER[kind] and last.megabytes < CLIENT_MB, last


def screened_ms(template: Path, folder: Path, engine: str) -> float:
    """From one screened attempt's start to the next's, where the tests are one `cmp`."""
    task = Path(shutil.copytree(template, folder))
    (task / "solution/solve.sh").write_text("#!/bin/bash\ncp /app/orders.csv /app/orders.json\n")
    tests = "cmp /app/orders.json /tests/orders.csv\necho $((! $?)) >/logs/verifier/reward.txt"
    (task / "tests/test.sh").write_text(f"#!/bin/bash\n{tests}\n")
    gate = st.load(task).check(only="mutants", engine=engine, at_once=1, cache=False)
    trials = [t for e in gate["mutants"].evidence for t in e.trials if SCREENED_NOTE in t.notes]
    starts = sorted(trial.timings["trial"].started_at for trial in trials)
    return 1000 * statistics.median((b - a).total_seconds() for a, b in pairwise(starts))


def on_templates(versions: list[Version], scratch: Path, engine: str, rounds: int) -> list[bool]:
    template = st.new(scratch / engine / "template").path
    installing = with_install(template, scratch / engine / "installing")
    works = ((template, "template"), (template, "unchanged"), (installing, "pip install"))
    met = [compare(versions, task, engine, kind, rounds)[0] for task, kind in works]
    each = screened_ms(template, scratch / engine / "trivial", engine)
    print(f"{engine:<7}{'a screened attempt':<34}{each:7.0f} ms (target {SCREENED_MS})")
    return [*met, each < SCREENED_MS]


def on_task(versions: list[Version], task: Path, engine: str, rounds: int) -> bool:
    met, quick = compare(versions, task, engine, "task", rounds)
    fresh = versions[1].check(task, engine, "--no-cache", "--fresh")
    is_same = quick.findings == fresh.findings
    print(f"{'':<7}--fresh: {fresh.seconds:.2f} s, {'the same' if is_same else 'OTHER'} findings")
    return met and is_same


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", type=Path)
    parser.add_argument("--beside", default="2ddc361", help="the earlier commit")
    parser.add_argument("--engines", default="docker,local")
    parser.add_argument("--rounds", type=int, default=3, help="the median is shown")
    given, met = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        versions = [
            Version(source_of(given.beside, scratch), scratch / "cache-before"),
            Version(ROOT / "src", scratch / "cache-now"),
        ]
        for engine in given.engines.split(","):
            met += [on_task(versions, task, engine, given.rounds) for task in given.tasks]
            met += [] if given.tasks else on_templates(versions, scratch, engine, given.rounds)
    return 0 if all(met) else 1


if __name__ == "__main__":
    sys.exit(main())
