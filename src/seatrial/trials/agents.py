"""Agents that are scripts: the reference solution, the author's own, and doing nothing."""

import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from seatrial.errors import SeatrialError
from seatrial.files import read_text
from seatrial.runs.records import AGENT_SCRIPT_FILE
from seatrial.task.folder import TaskFolder
from seatrial.tree import Entry, placed
from seatrial.trials.faults import Fault


@dataclass(frozen=True)
class Script:
    """Files to put in the container, one of which is then run."""

    files: tuple[Entry, ...]
    path: str
    output: str = "/logs/agent/output.txt"
    env: Mapping[str, str] = field(default_factory=dict)
    failing_is_an_error: bool = False

    @property
    def source(self) -> bytes:
        return next((entry.data for entry in self.files if entry.path == self.path), b"")

    @property
    def command(self) -> str:
        return f"({shlex.quote(self.path)}) > {shlex.quote(self.output)} 2>&1"


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    def script(self, task: TaskFolder) -> Script | None:
        """What to run for this task, or None to do nothing."""


class Nop:
    name = "nop"

    def script(self, task: TaskFolder) -> None:
        return None


class Oracle:
    name = "oracle"

    def script(self, task: TaskFolder) -> Script:
        files = placed(task.upload("solution"), "/solution")
        if not any(entry.path == "/solution/solve.sh" for entry in files):
            # Harbor's name for it. Harbor too goes on to run the tests.
            raise Fault(
                "FileNotFoundError",
                "solution/solve.sh is missing or ignored, so the oracle did nothing. "
                "Add a script that solves the task.",
            )
        env = {"DEBIAN_FRONTEND": "noninteractive", **task.config.solution.env}
        return Script(tuple(files), "/solution/solve.sh", "/logs/agent/oracle.txt", env)


@dataclass(frozen=True)
class TextAgent:
    """Runs some text. It lies in ``/logs/agent``, so each trial keeps what it ran."""

    name: str
    text: str
    failing_is_an_error: bool = False

    def script(self, task: TaskFolder) -> Script:
        entry = Entry(f"/logs/agent/{AGENT_SCRIPT_FILE}", data=self.text.encode(), mode=0o755)
        return Script((entry,), entry.path, failing_is_an_error=self.failing_is_an_error)


def script_agent(file: str) -> TextAgent:
    """The agent ``script:FILE``. Without a ``#!`` line, bash runs it, or Python a ``.py`` file."""
    if not file:
        raise SeatrialError("The script agent needs a file. Write it as script:FILE.")
    path = Path(file).expanduser()
    text = read_text(path)
    if path.suffix == ".py" and not text.startswith("#!"):
        text = f"#!/usr/bin/env python3\n{text}"
    return TextAgent(f"script:{path.name}", text, failing_is_an_error=True)
