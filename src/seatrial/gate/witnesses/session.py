"""From a task to its probes: recording the tests, and preparing each thing that they use."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.witnesses.inputs.examples import examples_in
from seatrial.gate.witnesses.inputs.shape import Hints
from seatrial.gate.witnesses.inputs.told import Told, numbers_in, schemas_in, words_in
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.probes import FOR_A_VERSION, Prober, Problem
from seatrial.gate.witnesses.sandbox import commands, requests
from seatrial.gate.witnesses.sandbox.bench import Bench
from seatrial.gate.witnesses.sandbox.calls import read_calls
from seatrial.gate.witnesses.sandbox.record import named_paths, recorded_container, whole_programs
from seatrial.gate.witnesses.search import Search
from seatrial.gate.witnesses.uses import Call, Launch, Request, Use, Version
from seatrial.results import bucket
from seatrial.trial.containers.container import Container, JobContext

ADDED_MARK = "More inputs, on each of which an answer could be wrong and pass the other tests."
"""Starts the comment above the tests that `strengthen` wrote."""

_MAX_SUBJECTS, _MAX_FORMS = 12, 12
_PRINTS = re.compile(r"(?i)\b(print|stdout|standard output)")
_READS = re.compile(rb"(?i)open|read|load|input|connect|\bcat\b|\bawk\b|\bgrep\b")
_SAMPLE = 12
_MAX_SIZE = 2_000


@dataclass(frozen=True)
class Subject:
    """A function, class, program or service that the tests use."""

    name: str
    prober: Prober
    search: Search
    n_own: int
    """How many different inputs the author's tests give it."""


@dataclass(frozen=True)
class Session:
    subjects: Sequence[Subject]
    probers: Sequence[Prober]
    """Also those that came to nothing."""
    builds: Sequence[Launch]
    bench: Bench

    def problems(self) -> list[Problem]:
        return [problem for prober in self.probers for problem in prober.problems]

    def out_of_reach(self, versions: Sequence[Version]) -> set[str]:
        """Those whose change lies where no input leads, so that none could be a witness."""
        wires = {version.name: self._tripwire(version) for version in versions}
        left = list({wire.name: wire for wire in wires.values()}.values())
        reads = any(map(_READS.search, self.bench.originals.values()))
        for subject in self.subjects:
            new = [p for p in subject.prober.probes if not (p.is_the_tests_own or p.doubts)]
            is_given_input = any(step.values for step in subject.prober.probes[0].use.steps)
            if not (new or is_given_input) and reads:
                continue  # What it reads was not recorded.
            probes = new or subject.prober.probes
            probes = probes if isinstance(probes[0].use.form, Call) else probes[:_SAMPLE]
            rows = self.bench.run(left, [probe.use for probe in probes], FOR_A_VERSION)
            agree = subject.prober.likeness.agree
            left = [
                wire
                for wire, row in zip(left, rows, strict=True)
                if all(got and agree(got, p.expected) for p, got in zip(probes, row, strict=True))
            ]
        return {name for name, wire in wires.items() if wire.name in {one.name for one in left}}

    def _tripwire(self, version: Version) -> Version:
        """The solution, but sure to fail wherever the version's changed function or file runs."""
        path, data = next(iter(version.files.items()))
        old = self.bench.originals[path].splitlines(keepends=True)
        line = version.line or 0
        tree = (
            formats.parse_python(b"".join(old)) if formats.kind_of(path, data) == "python" else None
        )
        holders = [
            node
            for node in (ast.walk(tree) if tree else ())
            if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
            and node.lineno <= line <= (node.end_lineno or 0)
        ]
        # Where the tests call functions, one that they never call may hold anything.
        if not holders or not any(
            isinstance(s.prober.probes[0].use.form, Call) for s in self.subjects
        ):
            return Version(path, {path: b"exit 9 )(\n"})
        first = holders[0].body[0]
        row = old[first.lineno - 1]
        old[first.lineno - 1] = (
            row[: first.col_offset] + b"raise SystemExit\n" + row
            if not row[: first.col_offset].strip()
            else row[: first.col_offset] + b"raise SystemExit; " + row[first.col_offset :]
        )
        return Version(f"{path}:{first.lineno}", {path: b"".join(old)})


@contextmanager
def open_session(
    context: JobContext,
    facts: TaskFacts,
    suspects: Sequence[Version],
    rights: Sequence[Version],
    answers: Mapping[str, bool],
) -> Iterator[Session]:
    """The constants beside the changes in ``suspects`` are tried most often."""
    with recorded_container(context, facts) as (container, files):
        logs = commands.Logs(files, facts)
        bench, uses = _recorded(container, logs, facts)
        groups = dict(list(bucket(uses, lambda use: use.subject).items())[:_MAX_SUBJECTS])
        visible = [facts.instruction, *(formats.as_text(e.data) or "" for e in facts.inputs[:50])]
        schemas, subjects, probers = schemas_in(visible), [], []
        for name, alike in groups.items():
            context.cancel.check()
            told = Told(facts.instruction, name, groups, schemas)
            likeness = Likeness.of(name, _own_tests(facts), facts.instruction)
            prober = Prober(bench, hints_for(told, bench, suspects), likeness, rights, answers)
            own, added = _own_and_added(alike, facts)
            forms = list(dict.fromkeys(use.form for use in own if len(use.steps) == 1))
            examples = {use.text: (use, to) for use, to in examples_in(facts.instruction, forms)}
            prober.prepare(own, added, list(examples.values()))
            probers.append(prober)
            if prober.probes:
                subjects.append(Subject(name, prober, Search(prober), len(own)))
        yield Session(subjects, probers, logs.builds, bench)


def hints_for(told: Told, bench: Bench, suspects: Sequence[Version]) -> Hints:
    source = "\n".join(data.decode(errors="replace") for data in bench.originals.values())
    beside = [one for version in suspects for one in version.constants]
    numbers = list(dict.fromkeys(one for one in beside if not isinstance(one, str)))
    words = [one for one in beside if isinstance(one, str)]
    sizes = sorted({version.size + 1 for version in suspects if 0 < version.size <= _MAX_SIZE})
    often = sorted((n for n in numbers if abs(n) > 1), key=lambda n: -beside.count(n))[:4]
    numbers = [*numbers_in(source)[:40], *numbers[:20] * 3]
    return Hints(told, numbers, [*words_in(source)[:200], *words], sizes, often)


def _recorded(
    container: Container, logs: commands.Logs, facts: TaskFacts
) -> tuple[Bench, list[Use]]:
    calls, interpreter = read_calls(logs.files, facts)
    originals = {file.path: file.after or b"" for file in whole_programs(facts)}
    bench = Bench(container, originals, interpreter, logs.builds)
    is_left_running = facts.survey.leaves_processes and not facts.task.verifier_environment()
    if served := requests.request_uses(logs, is_left_running=is_left_running):
        form = served[0].form
        assert isinstance(form, Request)
        bench.end_service(form.launch, form.port)
        return bench, served
    alike = list(bucket(logs.runs(), lambda run: commands.skeleton(run, logs.source)).values())
    alike = alike[:_MAX_FORMS]
    written = bench.files_written([runs[0] for runs in alike], named_paths(facts)) if alike else []
    runs = [
        commands.with_outputs(run, paths)
        for group, paths in zip(alike, written, strict=True)
        if paths is not None
        for run in group
    ]
    prints = bool(_PRINTS.search(facts.instruction))
    return bench, [*calls, *commands.command_uses(runs, logs, prints=prints)]


def _own_tests(facts: TaskFacts) -> str:
    """The templates' helpers can compare in every way, so they say nothing of these tests."""
    files = (entry for entry in facts.tests if entry.path != "verifier_helpers.py")
    mark = ADDED_MARK.encode()
    return formats.code_in(one._replace(data=one.data.partition(mark)[0]) for one in files)


def _own_and_added(uses: Sequence[Use], facts: TaskFacts) -> tuple[list[Use], list[Use]]:
    """An added test starts with its input, as a comment or as the call itself."""
    added = "".join(e.data.decode(errors="replace").partition(ADDED_MARK)[2] for e in facts.tests)
    distinct = list({use.text: use for use in uses}.values())
    own = [use for use in distinct if not is_written_in(use, added)]
    return (own, [use for use in distinct if use not in own]) if own else (distinct, [])


def is_written_in(use: Use, tests: str) -> bool:
    is_a_call = isinstance(use.form, Call) and len(use.steps) == 1
    return use.text in tests if is_a_call else f"# {label_of(use)}\n" in tests


def label_of(use: Use) -> str:
    """One line of plain text, which is safe in a comment."""
    return "".join(sign if sign.isprintable() else ascii(sign)[1:-1] for sign in use.text)
