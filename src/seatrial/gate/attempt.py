"""An agent that the gate makes up, such as a cheat or a mutant, and running one again by name."""

import base64
import posixpath
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.gate.deliverables.formats import as_text
from seatrial.gate.history import read_proofs
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.trial.agents.scripts import Script, TextAgent, after_oracle, read_script
from seatrial.trial.containers.container import JobContext

MADE_BY_A_CHECK = ("mutant", "variant", "replay", "tamper", "probe")
"""The kinds of agent that only a check can make, and that can then be run again by name."""


@dataclass(frozen=True)
class Attempt:
    name: str
    description: str
    writes: Mapping[str, bytes | None] = field(default_factory=dict)
    """Files to write, or to delete where the value is None."""
    commands: str = ""
    """Shell commands, for what is more than writing known files."""
    after_oracle: bool = False

    @property
    def text(self) -> str:
        """A script that stands alone, so that it can be read, rerun or saved as a case."""
        steps = [write_command(path, data) for path, data in self.writes.items()]
        comment = f"# {' '.join(self.description.split())}"
        # A refused write leaves the oracle's work whole, and must not pass for a wrong answer.
        strict = ["set -e"] if self.after_oracle else []
        script = "\n".join(["#!/bin/bash", comment, *strict, *steps, self.commands, "exit 0\n"])
        return after_oracle(script) if self.after_oracle else script

    def script(self, task: TaskFolder, context: JobContext) -> Script:
        return TextAgent(self.name, self.text).script(task, context)


@dataclass(frozen=True)
class Plan:
    """Why an attempt is tried."""

    attempt: Attempt
    kind: str
    is_wrong: bool


@dataclass(frozen=True)
class RememberedAgent:
    """An agent such as ``mutant:1a2b3c4d``."""

    name: str

    def script(self, task: TaskFolder, context: JobContext) -> Script:
        return self.portable(task, context.settings).script(task, context)

    def portable(self, task: TaskFolder, settings: Settings) -> TextAgent:
        """The same agent, in a form that needs nothing from this machine's cache."""
        folder = read_proofs(task.origin, settings).trials.get(task.label(self.name))
        if folder is None:
            raise SeatrialError(
                f"No check of this task has made {self.name}. "
                f"Run `seatrial check {short_path(task.path)}`, and use a name that it prints."
            )
        return TextAgent(self.name, read_script(Path(folder, "agent", AGENT_SCRIPT_FILE)))


def write_command(path: str, data: bytes | None) -> str:
    name = shlex.quote(path)
    if data is None:
        return f"rm -rf {name}"
    text, end = as_text(data), "END_OF_FILE"
    while text and end in text:
        end += "_"
    if text is None or "\r" in text:  # Reading a saved script makes its line endings LF.
        write = f"base64 -d > {name} <<'{end}'\n{base64.encodebytes(data).decode()}{end}"
    elif text.endswith("\n"):
        write = f"cat > {name} <<'{end}'\n{text}{end}"
    else:
        write = f"printf %s {shlex.quote(text)} > {name}"
    run_bit = f"\nchmod +x {name}" if data.startswith(b"#!") else ""
    return f"mkdir -p {shlex.quote(posixpath.dirname(path))}\n{write}{run_bit}"
