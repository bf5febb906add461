"""How many wrong answers to MBPP's functions `strengthen` stops, and how many right ones.

    python benchmarks/strengthen.py MbppPlus.jsonl.gz LLMDebugger --half held-out

The first path is the file of evalplus/mbppplus_release. The second is a copy of
FloridSleeves/LLMDebugger, whose `mbpp` folders hold models' answers. An answer counts if it passes
a function's own tests, and is wrong if it then differs from the solution on any of MBPP+'s inputs.

A function is in the development half if the first byte of the SHA-256 of its ID, such as `Mbpp/11`,
is even. The rest are held out: tune nothing on them.

Each function becomes a task, which `strengthen` patches without seeing any answer. Each answer is
then graded by a trial. With --direct, which is for tuning, the inputs are chosen and the answers
run on them in one sandbox for all functions, with no task and no verifier.
"""

import argparse
import gzip
import hashlib
import json
import re
import shutil
import statistics
import tempfile
import textwrap
import time
from collections import Counter, defaultdict
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import seatrial as st
from seatrial._util import pysource
from seatrial.gate.attempt import write_command
from seatrial.gate.checks.mutants.sample import choose_mutants
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.gate.witnesses.choice import choose
from seatrial.gate.witnesses.inputs.examples import examples_in
from seatrial.gate.witnesses.inputs.told import Told
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.probes import SOLUTION, Prober
from seatrial.gate.witnesses.sandbox.bench import Bench, Limits
from seatrial.gate.witnesses.sandbox.calls import UNREADABLE, Interpreter, call_form
from seatrial.gate.witnesses.search import Search
from seatrial.gate.witnesses.session import hints_for
from seatrial.gate.witnesses.uses import Step, Use, Version
from seatrial.settings import load_settings
from seatrial.task import load_task
from seatrial.task.seatrial_toml.tables import Marks
from seatrial.trial.containers.container import open_job_context
from seatrial.trial.step_start import agents_container

MODULE = "/app/solution.py"
PRELUDE = "from typing import *\nimport math\n"
PATIENT = Limits(2, 10)
TESTS = """\
import math
import sys
import unittest

sys.path.insert(0, "/app")
from solution import {name}


class Tests(unittest.TestCase):
    def test_examples(self):
{body}


if __name__ == "__main__":
    unittest.main()
"""
TEST_SCRIPT = """\
#!/bin/bash
timeout 20 python -B /tests/test_outputs.py
echo $((! $?)) > /logs/verifier/reward.txt
"""
# Runs in the sandbox, and gives the tests' arguments as Python sees them. JSON has no tuples.
LABELLER = """
def arguments_of_tests(name, tests):
    seen, function = [], globals()[name]
    def spy(*args):
        seen.append(repr(args))
        return function(*args)
    exec(tests, {**globals(), "math": __import__("math"), name: spy})
    return seen
"""


@dataclass
class Function:
    id: str
    name: str
    instruction: str
    solution: str
    tests: str
    more_inputs: list
    answers: list


def is_for_development(task_id):
    return hashlib.sha256(task_id.encode()).digest()[0] % 2 == 0


def without_imports(code):
    """The same answer comes in two files, under two preludes."""
    return " ".join(re.sub(r"(?m)^(import |from |_str=).*", "", code).split())


def read_functions(release, answers_folder, half):
    answers = defaultdict(dict)
    for file in sorted(answers_folder.glob("**/mbpp/**/*.jsonl")):
        for row in map(json.loads, file.read_text().splitlines()):
            if row.get("solution"):
                answers[row["task_id"].replace("MBPP", "Mbpp")].setdefault(
                    without_imports(row["solution"]), PRELUDE + row["solution"]
                )
    with gzip.open(release) as lines:
        rows = [json.loads(line) for line in lines]
    return [
        Function(
            row["task_id"],
            row["entry_point"],
            "{}\n\nPut `{}` in {}.\n".format(
                row["prompt"].strip('"\n'), row["entry_point"], MODULE
            ),
            row["canonical_solution"].strip() + "\n",
            row["assertion"].strip(),
            list(row["plus_input"]),
            list(answers[row["task_id"]].values()),
        )
        for row in rows
        if answers[row["task_id"]] and is_for_development(row["task_id"]) == (half == "development")
    ]


def write_task(function, folder):
    files = {
        "task.toml": "[verifier]\ntimeout_sec = 60\n",
        "instruction.md": function.instruction,
        "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\n",
        "solution/solve.sh": f"#!/bin/bash\n{write_command(MODULE, function.solution.encode())}\n",
        "tests/test.sh": TEST_SCRIPT,
        "tests/test_outputs.py": TESTS.format(
            name=function.name, body=textwrap.indent(function.tests, " " * 8)
        ),
    }
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


@contextmanager
def one_sandbox(task):
    with open_job_context(load_settings()) as context, agents_container(context, task, []) as box:
        yield box


def facts_of(function, task):
    change = FileChange(MODULE, None, function.solution.encode())
    return TaskFacts(task, Survey("/app", {}, {}, {}, frozenset(), {}, (), (), (change,)), Marks())


def version(name, code):
    return Version(name, {MODULE: code.encode()})


def typed_like(value, samples):
    """MBPP+ keeps its inputs as JSON, so they take their tuples from the tests' own."""
    kinds = [type(one) for one in samples if isinstance(one, list | tuple | set)]
    if not (isinstance(value, list) and kinds):
        return value
    inner = [item for one in samples if isinstance(one, list | tuple | set) for item in one]
    return kinds[0](typed_like(item, inner) for item in value)


class Labeller:
    """Says which answers pass a function's tests, and which of those are right."""

    def __init__(self, box, function, task):
        self.function, [self.file] = function, facts_of(function, task).programs
        self.bench = Bench(box, {MODULE: function.solution.encode()}, Interpreter())
        self.likeness = Likeness.of(function.name, function.tests, function.instruction)

    def use(self, name, args):
        return Use((Step(call_form(self.file, "solution", name, len(args), []), tuple(args)),))

    def run_tests(self, codes):
        spies = [version(str(n), code + LABELLER) for n, code in enumerate(codes)]
        use = self.use("arguments_of_tests", [self.function.name, self.function.tests])
        rows = self.bench.run(spies, [use], PATIENT)
        return [got[0].value if got and got[0].kind == "value" else None for [got] in rows]

    def label(self):
        """The arguments of the tests, and whether each answer that passes them is right."""
        function = self.function
        own, *passes = self.run_tests([function.solution, *function.answers])
        arguments = list(map(pysource.literal, own))
        answers = [code for code, passed in zip(function.answers, passes, strict=True) if passed]
        typed = (
            [
                typed_like(one, [row[n] for row in arguments if n < len(row)])
                for n, one in enumerate(args)
            ]
            for args in function.more_inputs
        )
        uses = [self.use(function.name, args) for args in typed]
        uses = [use for use in uses if "inf" not in use.text and "nan" not in use.text.split()]
        versions = [SOLUTION, *(version(code, code) for code in answers)]
        solved, *rows = self.bench.run(versions, uses, Limits(1, 3))
        usable = [n for n, got in enumerate(solved) if got and got[0].kind in ("value", "object")]
        return own, {
            code: not any(self.differs(row[n], solved[n]) for n in usable)
            for code, row in zip(answers, rows, strict=True)
        }

    def differs(self, got, expected):
        return bool(got) and got[0].kind != "slow" and not self.likeness.agree(got, expected)


def rejected_directly(labeller, task, own, answers):
    function, bench = labeller.function, labeller.bench
    uses = [labeller.use(function.name, pysource.literal(text)) for text in dict.fromkeys(own)]
    mutants = choose_mutants(facts_of(function, task), 60).mutants
    versions = [Version(one.mutation.id, {MODULE: one.data}) for one in mutants]
    told = Told(function.instruction, function.name, [])
    prober = Prober(bench, hints_for(told, bench, []), labeller.likeness, [], {})
    prober.prepare(uses, [], list(examples_in(function.instruction, [uses[0].form])))
    chosen, search = [], Search(prober)
    if prober.probes:
        chosen = choose(prober, search, search.passing(versions), len(uses))
    probes = [one.probe for one in chosen]
    rows = bench.run([version(c, c) for c in answers], [p.use for p in probes], Limits(1, 2))
    failed = {
        code: [
            (p, got)
            for p, got in zip(probes, row, strict=True)
            if labeller.differs(got, p.expected)
        ]
        for code, row in zip(answers, rows, strict=True)
    }
    plain = {code for code, pairs in failed.items() if any(not p.doubts for p, _ in pairs)}
    return (
        plain,
        {code for code in failed if failed[code]},
        failed,
        sum(not p.doubts for p in probes),
    )


def rejected_by_the_product(function, answers, folder):
    found, seconds, count = [], 0, 0
    for edges in (False, True):
        task = st.load(write_task(function, folder / f"{function.name}-{edges}"))
        started = time.monotonic()
        try:
            result = task.strengthen(write=True, edges=edges)
        except st.SeatrialError as error:  # It then stops no answer.
            print(f"{function.id}: {error}")
            result = st.Strengthening(task.path)
        if not edges:
            seconds, count = time.monotonic() - started, len(result.tests)
        failed = set()
        for code in answers if result.written else ():
            script = folder / "answer.sh"
            script.write_text(f"#!/bin/bash\n{write_command(MODULE, code.encode())}\n")
            if not task.run(f"script:{script}", jobs_dir=folder / "jobs").trials[0].passed:
                failed.add(code)
        found.append(failed)
        shutil.rmtree(task.path)
    return *found, seconds, count


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("release", type=Path)
    parser.add_argument("answers", type=Path)
    parser.add_argument("--half", choices=["development", "held-out"], default="development")
    parser.add_argument("--direct", action="store_true")
    parser.add_argument("--part", default="1/1", help="Such as 1/2: every other function.")
    parser.add_argument("--labels", type=Path, help="A file in which to keep the answers' labels.")
    parser.add_argument("--verbose", action="store_true", help="Show each mistake of --direct.")
    options = parser.parse_args()
    first, step = map(int, options.part.split("/"))
    functions = read_functions(options.release, options.answers, options.half)[first - 1 :: step]
    has_labels = options.labels and options.labels.exists()
    labels = json.loads(options.labels.read_text()) if has_labels else {}
    counts, times, sizes = Counter(), [], []
    with tempfile.TemporaryDirectory() as scratch:
        task = load_task(write_task(functions[0], Path(scratch, "any")))
        with one_sandbox(task) as box:
            for function in functions:
                labeller = Labeller(box, function, task)
                try:
                    own, answers = labels.get(function.id) or labeller.label()
                except UNREADABLE:
                    counts["functions that could not be labelled"] += 1
                    continue
                answers = {code: answers[code] for code in function.answers if code in answers}
                labels[function.id] = own, answers
                if not answers:
                    continue
                if options.direct:
                    plain, edges, failed, size = rejected_directly(labeller, task, own, answers)
                    if options.verbose:
                        explain(function, answers, plain, failed)
                else:
                    plain, edges, seconds, size = rejected_by_the_product(
                        function, answers, Path(scratch)
                    )
                    times.append(seconds)
                sizes.append(size)
                for code, is_right in answers.items():
                    counts[is_right] += 1
                    counts[is_right, "plain"] += code in plain
                    counts[is_right, "edges"] += code in edges
    if options.labels:
        options.labels.write_text(json.dumps(labels))
    report(counts, times, sizes)


def explain(function, answers, plain, failed):
    lines = Counter()
    for code, is_right in answers.items():
        if failed[code] and (is_right or code not in plain):
            probe, got = failed[code][0]
            what = f"{probe.kind or 'VALID'} {probe.use.text:.80}"
            lines[is_right, f"{what} = {probe.expected[0].text:.30}, not {got[0].text:.30}"] += 1
        elif not (is_right or failed[code]):
            lines[False, "missed"] += 1
    for (is_right, text), count in lines.items():
        print(function.id, "right" if is_right else "wrong", f"x{count}", text, flush=True)


def report(counts, times, sizes):
    print(f"{len(sizes)} functions, with a median of {statistics.median(sizes):g} new tests.")
    print(f"Not labelled: {counts['functions that could not be labelled']}.")
    for tier, title in (("plain", "Valid inputs"), ("edges", "With --edges")):
        for is_right, kind in ((False, "wrong"), (True, "right")):
            count, total = counts[is_right, tier], counts[is_right]
            print(f"{title}: {count} of {total} {kind} answers fail ({count / (total or 1):.1%}).")
    if times:
        print(f"Seconds for a task: median {statistics.median(times):.1f}, most {max(times):.1f}.")


if __name__ == "__main__":
    main()
