"""New tests in shell, for a verifier that has no Python."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.strengthening.comparisons import Comparison
from seatrial.gate.strengthening.states import StateTest
from seatrial.gate.strengthening.writing import parts
from seatrial.gate.strengthening.writing.parts import Item
from seatrial.gate.witnesses.likeness import Likeness
from seatrial.gate.witnesses.report import Report
from seatrial.gate.witnesses.sandbox.home import printf_format
from seatrial.gate.witnesses.sandbox.requests import request_bytes
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.session import ADDED_MARK, label_of
from seatrial.gate.witnesses.uses import PORT, SCRATCH, Call, Command, Request, outcome_text

_END = 'exit "$failed"\n'
_FIRST_PORT = 22_000


@dataclass(frozen=True)
class ShellWriter:
    facts: TaskFacts
    report: Report

    def can_write(self, item: Item) -> bool:
        """A shell compares text, so what needs a parser or a tolerance is beyond it."""
        if isinstance(item, StateTest):
            return True
        if isinstance(item, Comparison):
            return item.reader in ("text", "line") and not item.is_tolerant
        has_floats = re.search(r"\d\.\d", outcome_text(item.probe.expected))
        is_loose = has_floats and self._likeness(item).has_tolerance
        return not (is_loose or isinstance(item.probe.use.form, Call))

    def added_to(self, text: str, items: Sequence[Item]) -> str:
        port = _FIRST_PORT + text.count("\nserve ")
        tests = ["\n".join(self._lines(item, port + n)) for n, item in enumerate(items)]
        if not text and self.report.builds:
            builds = (shlex.join([build.folder, *build.words]) for build in self.report.builds)
            tests.insert(0, "\n".join(["fresh", *(f"start {one} || fail" for one in builds)]))
        helpers = [one for one in _helpers_for("\n".join(tests)) if one not in text]
        head = text.removesuffix(_END).rstrip() or f"#!/bin/bash\n# {ADDED_MARK}"
        return "\n\n".join([head, *helpers, *tests, _END])

    def _lines(self, item: Item, port: int) -> Iterator[str]:
        if isinstance(item, Choice):
            yield f"# {label_of(item.probe.use)}"
            is_a_command = isinstance(item.probe.use.form, Command)
            yield from self._command(item) if is_a_command else self._service(item, port)
        elif isinstance(item, StateTest):
            yield f"{item.condition} || fail"
        elif item.reader == "text":
            yield _holds(shlex.quote(item.path), item.expected, item.likeness)
        else:
            line = f'"$(printf {printf_format(item.keys[0].encode())})"'
            count = f"$(meaning < {shlex.quote(item.path)} | grep -cxF -- {line})"
            yield f"[[ {count} == {int(item.expected)} ]] || fail"

    def _command(self, choice: Choice) -> Iterator[str]:
        [step], status = choice.probe.use.steps, parts.status_of(choice, 0)
        form, likeness = step.form, self._likeness(choice)
        assert isinstance(form, Command)
        words, stdin, files = form.filled(step.values)
        gives = dict(parts.outputs_to_compare(choice, 0, likeness))
        written = [path for path in gives if path != "stdout" and path not in files]
        if files or SCRATCH in repr(form):
            yield shlex.join(["fresh", *sorted(set(map(posixpath.dirname, files)) - {SCRATCH})])
        yield from (f"rm -f {shlex.quote(path)}" for path in written)
        yield from (f"printf {printf_format(d)} > {shlex.quote(p)}" for p, d in files.items())
        line = shlex.join([form.launch.folder, *parts.command_line(form.launch, words)])
        run = f"printf {printf_format(stdin)} | start {line}"
        if status and likeness.has_statuses:
            yield f"{run}; (($? == {status})) || fail"
        else:
            yield f"{run} {'&&' if status else '||'} fail"
        for name, text in gives.items():
            yield _holds('"$said"' if name == "stdout" else shlex.quote(name), text, likeness)

    def _service(self, choice: Choice, free_port: int) -> Iterator[str]:
        form, likeness = choice.probe.use.form, self._likeness(choice)
        assert isinstance(form, Request)
        port = free_port if PORT in repr(form.launch) and not form.is_left_running else form.port
        if not form.is_left_running:
            words = [form.launch.folder, *parts.command_line(form.launch, form.launch.words)]
            yield f"serve {port} {shlex.join(word.replace(PORT, str(port)) for word in words)}"
        for number, step in enumerate(choice.probe.use.steps):
            assert isinstance(step.form, Request)
            sent = printf_format(request_bytes(step.form, step.values))
            yield f"ask {port} {sent} {parts.status_of(choice, number)}"
            for _, text in parts.outputs_to_compare(choice, number, likeness):
                yield _holds('"$said"', text, replace(likeness, ordered=True))

    def _likeness(self, choice: Choice) -> Likeness:
        return self.report.likenesses[choice.probe.use.subject]


def _helpers_for(code: str) -> list[str]:
    """The first paragraph of the file, and each function that the code or a later one calls."""
    first, *functions = (Path(__file__).parent / "helpers.sh").read_text().strip().split("\n\n")
    needed: list[str] = []
    for source in reversed(functions):
        [name] = re.findall(r"(?m)^(\w+)\(\)", source)
        if re.search(rf"\b{name}\b", "\n".join([code, *needed])):
            needed.insert(0, source)
    return [first, *needed]


def _holds(file: str, text: str, likeness: Likeness) -> str:
    return f"holds {file} {printf_format(text.encode())}{'' if likeness.ordered else ' any'}"
