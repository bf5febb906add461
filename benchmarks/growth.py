"""Run each main path at its usual size and at ten times that, and compare the CPU time.

    python benchmarks/growth.py [WORD ...]

Words choose the paths by name. No trial is run, and only the build needs an engine: `local`.
"""

import argparse
import gc
import json
import os
import resource
import shutil
import sys
import tempfile
from collections.abc import Callable, Mapping
from contextlib import closing
from functools import partial
from pathlib import Path

from runs import write_trials

import seatrial as st
from seatrial._util.cancel import Cancel
from seatrial._util.tree import Entry
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import ImageSource
from seatrial.gate.checks.cheats.catalogue import CHEATS
from seatrial.gate.checks.mutants.sample import SAMPLE_SIZE, choose_mutants
from seatrial.gate.checks.variants.check import VARIANTS
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.gate.experiments.alterations import altered
from seatrial.settings import load_settings
from seatrial.task.hashes import hash_task
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.task.snapshots import Snapshots

TIMES = 10
TARGET = 15  # Linear, with room for sorting, the processor's caches and noise.
IMAGE = "FROM python:3.11-slim\nWORKDIR /app\n"
TASK = {
    "task.toml": "",
    "instruction.md": "Write the results to `/app/out`.\n",
    "environment/Dockerfile": IMAGE,
    "solution/solve.sh": "#!/bin/bash\npython /solution/solve.py\n",
    "tests/test.sh": "#!/bin/bash\npytest /tests\necho $((! $?)) > /logs/verifier/reward.txt\n",
}

Work = Callable[[], object]
Files = Mapping[str, str]


def write_task(folder: Path, files: Files) -> Path:
    for name, text in {**TASK, **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def lines(pattern: str, count: int) -> str:
    return "".join(pattern.replace("@", str(number)) + "\n" for number in range(count))


def own_files(size: int) -> Files:
    test = "def test_@():\n    assert json.load(open('/app/out@.json'))['key_@'] == @"
    return {"tests/test_outputs.py": "import json\n" + lines(test, size)}


def stated_files(size: int) -> Files:
    return {
        **own_files(size),
        "instruction.md": lines("- Write `/app/out@.json`, with the key `key_@`.", size),
        "solution/solve.py": lines("open('/app/out@.json', 'w').write('{\"key_@\": @}')", size),
    }


def misspelt_files(size: int) -> Files:
    told = lines("- Write `/app/out/result-@.json`, with the key `keys_@_a`.", size)
    return {**own_files(size), "instruction.md": told}


def own_inputs(size: int) -> Files:
    run = "subprocess.check_output(['python', '/app/tool.py', '/app/in/@.txt', '--limit', '@'])"
    test = f"def test_@():\n    assert json.loads({run})['total_a@b'] == @"
    return {
        "tests/test_outputs.py": "import json, subprocess\n" + lines(test, size),
        "environment/Dockerfile": IMAGE + "COPY in in\n",
        **{f"environment/in/{n}.txt": f"input number {n}\n" for n in range(size)},
    }


def one_file(size: int) -> Files:
    test = "def test_@():\n    assert load()['key_@'] == 'value @'"
    helper = "import json\ndef load():\n    return json.load(open('/app/out/all.json'))\n"
    return {"tests/test_outputs.py": helper + lines(test, size)}


def shell_tests(size: int) -> Files:
    checks = lines("grep -q 'word @' /app/out@.txt || exit", size)
    return {"tests/test.sh": f"#!/bin/bash\n{checks}echo 1 > /logs/verifier/reward.txt\n"}


def long_instruction(size: int) -> Files:
    text = "Step @ must read `/app/in@.csv`, and sort its `column_@` to 2 decimal places.\n"
    return {**own_files(20), "instruction.md": lines(text, size)}


def many_files(size: int) -> Files:
    return {
        **own_files(20),
        "environment/Dockerfile": IMAGE + "COPY data/*.txt data/\n",
        **{f"environment/data/{n}.txt": f"input number {n}\n" * 5 for n in range(size)},
        **{f"tests/expected/{n}.txt": f"output number {n}\n" * 5 for n in range(size)},
    }


def many_test_files(size: int) -> Files:
    test = "def test_it():\n    assert open('/app/out@.txt').read() == 'answer @'\n"
    return {f"tests/test_{n}.py": test.replace("@", str(n)) for n in range(size)}


def lint(files: Callable[[int], Files], folder: Path, size: int) -> Work:
    return st.load(write_task(folder, files(size))).lint


def snapshot(folder: Path, size: int) -> Work:
    write_task(folder, many_files(size))

    def work() -> str:
        with Snapshots(load_settings()) as snapshots:
            return hash_task(snapshots.take(folder).path)

    return work


def build(folder: Path, size: int) -> Work:
    source = ImageSource(write_task(folder, many_files(size)) / "environment")

    def work() -> object:
        with closing(choose_engine(load_settings(engine="local", pull="never")).engine) as engine:
            return engine.build(source, Cancel())

    return work


def job(use: Callable[[Path], object], folder: Path, size: int) -> Work:
    write_trials(folder / "job", range(size))
    step = {
        "source": "agent",
        "tool_calls": [{"function_name": "bash", "arguments": {"command": "cat /app/in.txt"}}],
    }
    for number, trial in enumerate((folder / "job").iterdir()):
        steps = [{**step, "step_id": n, "message": f"Step {n} of {number}."} for n in range(1, 6)]
        (trial / "agent").mkdir()
        (trial / "agent/trajectory.json").write_text(json.dumps({"agent": {}, "steps": steps}))
    return partial(use, folder / "job")


def audit(folder: Path, size: int) -> Work:
    for number in range(size):
        write_task(folder / f"tasks/task-{number}", own_files(3))
    write_trials(folder / "job", range(size * 10))
    return partial(st.audit, folder / "tasks", job=folder / "job", trials=False)


def planning(outputs: Callable[[int], Files], folder: Path, size: int) -> Work:
    """From what a survey would find, to every cheat, mutant and variant."""
    written = outputs(size)
    tests = "".join(f"assert open({path!r}).read()\n" for path in written)
    write_task(folder, {"tests/test_outputs.py": tests})
    given = {f"/app/in/{n}.txt": f"input {n}\n".encode() for n in range(len(written))}
    files = {path: Entry(path, data=data) for path, data in given.items()}
    changes = tuple(FileChange(path, None, text.encode()) for path, text in written.items())
    survey = Survey("/app", files, {}, {}, frozenset(), {}, (), changes=changes)

    def work() -> object:
        with Snapshots(load_settings()) as snapshots:
            facts = TaskFacts(snapshots.take(folder), survey, Expectations().reward)
            mutants = choose_mutants(facts, SAMPLE_SIZE).mutants
            return (
                [CHEATS.get(name).experiments(facts) for name in CHEATS.names()],
                [altered(facts, "", "", {one.mutation.path: one.data}) for one in mutants],
                [variant.experiment(facts) for variant in VARIANTS],
            )

    return work


def many_outputs(size: int) -> Files:
    return {f"/app/out/{n}.json": json.dumps({"id": n, "name": f"n{n}"}) for n in range(size)}


def many_texts(size: int) -> Files:
    return {f"/app/out/{n}.txt": f"answer {n}\n" for n in range(size)}


def many_programs(size: int) -> Files:
    return {f"/app/out/m{n}.py": f"def f(x):\n    return x + {n}\n" for n in range(size)}


def large_table(size: int) -> Files:
    return {"/app/out/all.csv": "id,name,total\n" + lines("@,customer @,@.5", size)}


def large_document(size: int) -> Files:
    return {"/app/out/all.json": json.dumps({f"key_{n}": [n, f"n{n}"] for n in range(size)})}


def large_program(size: int) -> Files:
    """In a few functions, since each has a mutant of its own, up to the largest sample."""
    body = lines("    x = x + @ if x > 1 else 0", size // 5)
    return {"/app/out/tool.py": "".join(f"def f{n}(x):\n{body}    return x\n" for n in range(5))}


PATHS: dict[str, tuple[int, Callable[[Path, int], Work]]] = {
    "lint, tests with a file each": (300, partial(lint, own_files)),
    "lint, the same, all stated": (100, partial(lint, stated_files)),
    "lint, the same, all misspelt": (200, partial(lint, misspelt_files)),
    "lint, tests with an input each": (100, partial(lint, own_inputs)),
    "lint, tests of one file": (100, partial(lint, one_file)),
    "lint, checks in the shell": (100, partial(lint, shell_tests)),
    "lint, files of tests": (30, partial(lint, many_test_files)),
    "lint, paragraphs of instruction": (100, partial(lint, long_instruction)),
    "lint, files of data": (200, partial(lint, many_files)),
    "snapshot and hash, files": (200, snapshot),
    "build, files of a COPY wildcard": (1000, build),
    "job, load, trials": (200, partial(job, lambda path: list(st.load_job(path).trials))),
    "job, stats, trials": (200, partial(job, lambda path: st.load_job(path).stats())),
    "job, review, trials": (200, partial(job, lambda path: st.load_job(path).review())),
    "job, report, trials": (
        100,
        partial(job, lambda path: st.load_job(path).report(path.with_suffix(".html"))),
    ),
    "audit, tasks": (10, audit),
    "gate's planning, JSON deliverables": (100, partial(planning, many_outputs)),
    "gate's planning, text deliverables": (100, partial(planning, many_texts)),
    "gate's planning, programs": (30, partial(planning, many_programs)),
    "gate's planning, rows of a table": (1000, partial(planning, large_table)),
    "gate's planning, keys of a document": (300, partial(planning, large_document)),
    "gate's planning, lines of a program": (50, partial(planning, large_program)),
}


def cpu_seconds(work: Work) -> float:
    def so_far() -> float:
        usages = map(resource.getrusage, (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
        return sum(usage.ru_utime + usage.ru_stime for usage in usages)

    gc.collect()
    started = so_far()
    work()
    return so_far() - started


def least_seconds(prepare: Callable[[Path, int], Work], folder: Path, size: int) -> float:
    """Of two runs, since the first pays for imports and for filling the cache."""
    work = prepare(folder, size)
    seconds = min(cpu_seconds(work), cpu_seconds(work))
    shutil.rmtree(folder)
    return seconds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", default=[""])
    words, worst = parser.parse_args().words, 0.0
    gc.set_threshold(20_000)  # As the command does.
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SEATRIAL_CACHE_DIR"] = f"{scratch}/cache"
        for name, (size, prepare) in PATHS.items():
            if any(word in name for word in words):
                folder = Path(scratch, "work")
                usual, large = (least_seconds(prepare, folder, n) for n in (size, size * TIMES))
                worst = max(worst, large / usual)
                row = f"{size:>6}{usual:7.2f} s{size * TIMES:>7}{large:7.2f} s{large / usual:6.1f}"
                print(f"{name:<36}{row} times", flush=True)
    print(f"The worst is {worst:.1f} times (target {TARGET}).")
    return 0 if worst <= TARGET else 1


if __name__ == "__main__":
    sys.exit(main())
