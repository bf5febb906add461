"""Run 2,000 trials in one process, as a long-lived kernel would, and look for what goes wrong.

python benchmarks/soak.py [--engine local] [--trials 2000]

Rounds alternate between a shared and a separate verifier. Exits with 1 after a wrong reward, if
anything is left behind, or if memory keeps growing. It reads /proc, so it needs Linux.
"""

import argparse
import gc
import os
import shutil
import sys
import tempfile
import threading
import time
from contextlib import closing, suppress
from pathlib import Path

import seatrial as st
from seatrial.cache.owner import Owner
from seatrial.engines.docker.engine import OWNER_LABEL
from seatrial.results.records import Trial

TASK = Path(__file__).parent / "seeded"
STRAGGLER = b"seatrial-soak-straggler"
ROUNDS, WARM_ROUNDS = 10, 2
ALLOWED_GROWTH_MB = 10


def expected(seed: int) -> tuple[float | None, str | None]:
    return {0: (0, None), 3: (None, "RewardFileNotFoundError")}.get(seed % 10, (seed, None))


def wrong_outcomes(trials: tuple[Trial, ...], seeds: range) -> list[str]:
    got = {trial.seed: (trial.reward, trial.error and trial.error.kind) for trial in trials}
    return [
        f"Seed {seed} got {got.get(seed)}, and not {expected(seed)}."
        for seed in seeds
        if got.get(seed) != expected(seed)
    ]


def memory_mb() -> float:
    pages = int(Path("/proc/self/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / (1 << 20)


def count_processes() -> int:
    """Our children, and the tasks' stragglers in whichever sandbox."""
    count = 0
    for folder in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_child = f"\nPPid:\t{os.getpid()}\n" in (folder / "status").read_text()
            count += is_child or (folder / "cmdline").read_bytes().startswith(STRAGGLER)
    return count


def count_containers(cache: Path) -> int:
    import docker

    with closing(Owner(cache)) as owner, closing(docker.from_env()) as client:
        found = client.api.containers(all=True, filters={"label": OWNER_LABEL})
        return sum(owner.is_dead(container["Labels"][OWNER_LABEL]) for container in found)


def holdings(engine: str, scratch: Path) -> dict[str, int]:
    gc.collect()
    return {
        "processes": count_processes(),
        "containers": count_containers(scratch / "cache") if engine == "docker" else 0,
        "temp files": len(list((scratch / "temp").iterdir())),
        "cache files": sum(len(top) + len(files) for _, top, files in os.walk(scratch / "cache")),
        "open files": len(list(Path("/proc/self/fd").iterdir())),
        "threads": threading.active_count(),
    }


def make_tasks(scratch: Path) -> list[st.Task]:
    separate = shutil.copytree(TASK, scratch / "separate")
    with (separate / "task.toml").open("a") as config:
        config.write('\n[verifier]\nenvironment_mode = "separate"\n')
    return [st.load(TASK), st.load(separate)]


def soak(engine: str, trials: int, at_once: int, scratch: Path) -> list[str]:
    tasks, size = make_tasks(scratch), max(1, trials // ROUNDS)
    problems, held, memory = [], [], []
    for number in range(ROUNDS):
        seeds, started = range(number * size, (number + 1) * size), time.perf_counter()
        job = tasks[number % 2].run(
            k=size, seed=seeds.start, engine=engine, at_once=at_once, jobs_dir=scratch / "jobs"
        )
        seconds = time.perf_counter() - started
        problems += wrong_outcomes(job.trials, seeds)
        shutil.rmtree(job.path)
        del job
        held.append(holdings(engine, scratch))
        memory.append(memory_mb())
        counts = ", ".join(f"{count} {name}" for name, count in held[-1].items())
        print(f"{seeds.stop:5} trials {seconds:6.1f} s {memory[-1]:5.0f} MB  {counts}", flush=True)
    # The first rounds build images and import modules, which rightly stay.
    allowed = held[WARM_ROUNDS - 1] | {"processes": 0, "containers": 0, "temp files": 0}
    for name, most in allowed.items():
        # Every round counts, since the next one may tidy up what it left.
        if (extra := max(counts[name] for counts in held[WARM_ROUNDS - 1 :]) - most) > 0:
            problems.append(f"Left behind: {extra} {name}.")
    if (growth := memory[-1] - memory[WARM_ROUNDS - 1]) > ALLOWED_GROWTH_MB:
        problems.append(f"Memory grew by {growth:.0f} MB after the first {WARM_ROUNDS} rounds.")
    return problems


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engine", default="docker", choices=("docker", "local"))
    parser.add_argument("--trials", type=int, default=2000, help=f"in {ROUNDS} equal rounds")
    parser.add_argument("--at-once", type=int, default=4)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        (scratch / "temp").mkdir()
        tempfile.tempdir = os.environ["TMPDIR"] = str(scratch / "temp")
        os.environ["SEATRIAL_CACHE_DIR"] = str(scratch / "cache")
        problems = soak(options.engine, options.trials, options.at_once, scratch)
    print("\n".join(problems) or "No wrong reward, nothing left behind, and level memory.")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
