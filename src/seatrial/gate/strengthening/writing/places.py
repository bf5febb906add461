"""Where new tests go, and how they reach the reward."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.repairs.patch import TEST_SCRIPT, Patch
from seatrial.gate.strengthening.writing.parts import Item, subject_of
from seatrial.gate.strengthening.writing.python import PythonWriter
from seatrial.gate.strengthening.writing.shell import ShellWriter
from seatrial.gate.witnesses.report import Report
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.uses import Call

_OWN_FILE = "more_tests"
_RUNS_ITSELF = 'if __name__ == "__main__":\n    unittest.main()\n'
_MAY_END_EARLY = re.compile(r"(?m)^[^#\n]*(\b(exit|exec|trap)\b|\bset +-\w*e)|^#!.* -\w*e")


@dataclass(frozen=True)
class Place:
    file: str
    """In ``tests``."""
    writer: PythonWriter | ShellWriter
    command: str = ""
    """For a file of its own, which ``test.sh`` must be told to run."""

    def add(self, patch: Patch, items: Sequence[Item], floors: Mapping[str, float]) -> None:
        name, is_python = f"tests/{self.file}", isinstance(self.writer, PythonWriter)
        text = patch.read(name) or (_RUNS_ITSELF if is_python else "")
        patch.write(name, self.writer.added_to(text, items))
        script = patch.read(TEST_SCRIPT)
        if self.command and self.file not in script:
            patch.write(TEST_SCRIPT, _wired(script, self.command, floors, self.writer.facts))


def places_for(facts: TaskFacts, report: Report, items: Sequence[Item]) -> Iterator[Place]:
    """Among the task's own tests, if a new one there would be run. Then a file of their own."""
    texts = {entry.path: formats.as_text(entry.data) or "" for entry in facts.tests}
    script = texts.get("test.sh", "")
    code = {path: text for path, text in texts.items() if path.endswith(".py")}
    suites = [
        path
        for path, text in code.items()
        if re.search(r"(?m)^\s*def test", text) and _OWN_FILE not in path
        if path.rpartition("/")[2] in script or re.search(r"(^|/)test_", path)
    ]
    names = {name for path in suites for name in re.findall(r"def (test\w+)", code[path])}
    picks_by_name = re.search(r"::| -k ", script) or any(
        re.search(rf"(?<!def )\b{name}\b(?!\.py)", facts.tests_text) for name in names
    )
    if suites and not picks_by_name:
        wanted = set(map(subject_of, items))
        best = max(suites, key=lambda p: (p in script, sum(name in code[p] for name in wanted)))
        is_unittest = "unittest.TestCase" in code[best] or "(TestCase)" in code[best]
        if is_unittest or "pytest" in script:
            yield Place(best, PythonWriter(facts, report, is_unittest))
    has_calls = any(isinstance(i, Choice) and isinstance(i.probe.use.form, Call) for i in items)
    may_use_python = "python3" in facts.survey.programs and not facts.task.verifier_environment()
    needs_a_parser = not all(map(ShellWriter(facts, report).can_write, items))
    if has_calls or code or "python" in script or (needs_a_parser and may_use_python):
        # Only a virtual environment of the task's own is worth naming.
        is_usual = re.match(r"/(usr|bin|tmp|root)/|.*/\.cache/", report.python)
        python = "python3" if is_usual else report.python
        command = f"{shlex.quote(python)} -B /tests/{_OWN_FILE}.py"
        yield Place(f"{_OWN_FILE}.py", PythonWriter(facts, report, is_unittest=True), command)
    else:
        yield Place(f"{_OWN_FILE}.sh", ShellWriter(facts, report), f"bash /tests/{_OWN_FILE}.sh")


def _wired(script: str, command: str, floors: Mapping[str, float], facts: TaskFacts) -> str:
    """The new tests run last, and can only take the reward away."""
    if _MAY_END_EARLY.search(script):
        first, _, rest = (
            script.partition("\n") if script[:2] == "#!" else ("#!/bin/bash", "", script)
        )
        first = re.sub(r" -\w*e\w*$", "", first)
        flags = re.match(r"#!\S+ (-\w*e\w*)\n", script)
        script = f"{first}\n(\n{f'set {flags[1]}{chr(10)}' if flags else ''}{rest.rstrip()}\n)"
    zeros = [f"    echo {floors.get('reward', 0):g} > /logs/verifier/reward.txt"]
    if "reward.json" in facts.tests_text or set(floors) != {"reward"}:
        both = zeros if "reward.txt" in facts.tests_text else []
        zeros = [*both, f"    echo {shlex.quote(json.dumps(floors))} > /logs/verifier/reward.json"]
    return "\n".join([script.rstrip(), "", f"if ! {command}; then", *zeros, "fi\n"])
