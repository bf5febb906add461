"""A mutation of the middle of a file that is too large to read, made in the container."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.formats import as_text

_SCRIPT = Path(__file__).with_suffix(".sh")


@mutator("middle")
def change_middles(facts: TaskFacts) -> Iterator[Mutation]:
    for file in facts.written:
        if file.excerpt and not file.is_program and as_text(file.after) is not None:
            yield Mutation(
                "wrong middle",
                file.path,
                "the values in 4 kB at its middle are wrong",
                make=lambda: None,
                key="",
                parts=frozenset(["the middle"]),
                command=f"file={shlex.quote(file.path)}\n{_SCRIPT.read_text()}",
            )
