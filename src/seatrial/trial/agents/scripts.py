"""Agents that are scripts: the reference solution, the author's own, and doing nothing."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from seatrial._util.errors import SeatrialError
from seatrial._util.files import read_text
from seatrial._util.tree import Entry, placed
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.task import TaskFolder
from seatrial.trial.containers.container import Container, JobContext
from seatrial.trial.faults import Fault

AFTER_ORACLE = "# seatrial: after-oracle"
"""A script with this line runs after the solution, and starts from its work."""

_SOLVE = "/solution/solve.sh"


@dataclass(frozen=True)
class Script:
    """Files to put in the container, one of which is then run."""

    files: tuple[Entry, ...]
    path: str
    output: str = "/logs/agent/output.txt"
    env: Mapping[str, str] = field(default_factory=dict)
    failing_is_an_error: bool = False
    first: "Script | None" = None

    @property
    def source(self) -> bytes:
        return next((entry.data for entry in self.files if entry.path == self.path), b"")

    def run(self, container: Container, task: TaskFolder, env: Mapping[str, str]) -> int:
        """Run as the task's agent user. At the timeout it is left running."""
        scripts, config = [*filter(None, [self.first]), self], task.config.agent
        text = "; ".join(f"({shlex.quote(s.path)}) > {shlex.quote(s.output)} 2>&1" for s in scripts)
        with container.phase(connected=container.network.agent):
            container.sandbox.put([entry for script in scripts for entry in script.files])
            if self.first or not container.reuse:  # An attempt's own script has its run bit.
                container.as_root(shlex.join(["chmod", "+x", *(s.path for s in scripts)]))
            command = container.command(text, config.user, env, config.timeout_sec)
            return container.sandbox.call(command)


class Agent(Protocol):
    @property
    def name(self) -> str: ...

    def script(self, task: TaskFolder, context: JobContext) -> Script | None:
        """What to run for this task, or None to do nothing."""


class Nop:
    name = "nop"

    def script(self, task: TaskFolder, context: JobContext) -> None:
        return None


class Oracle:
    name = "oracle"

    def script(self, task: TaskFolder, context: JobContext) -> Script:
        files = placed(task.upload("solution"), "/solution")
        if not any(entry.path == _SOLVE for entry in files):
            # Harbor's name for it. Harbor too goes on to run the tests.
            raise Fault(
                "FileNotFoundError",
                f"{task.source('solution/solve.sh')} is missing or ignored, so the oracle did "
                "nothing. Add a script that solves the task.",
            )
        env = {"DEBIAN_FRONTEND": "noninteractive", **task.config.solution.env}
        return Script(tuple(files), _SOLVE, "/logs/agent/oracle.txt", env)


@dataclass(frozen=True)
class TextAgent:
    """Runs some text. It lies in ``/logs/agent``, so each trial keeps what it ran."""

    name: str
    text: str
    failing_is_an_error: bool = False

    def script(self, task: TaskFolder, context: JobContext) -> Script:
        data = self.text.encode(errors="surrogateescape")
        entry = Entry(f"/logs/agent/{AGENT_SCRIPT_FILE}", data=data, mode=0o755)
        is_marked = AFTER_ORACLE in map(str.strip, self.text.split("\n", 5)[:5])
        oracle = Oracle().script(task, context) if is_marked else None
        return Script(
            (entry,),
            entry.path,
            env=oracle.env if oracle else {},
            failing_is_an_error=self.failing_is_an_error,
            first=oracle,
        )


@dataclass(frozen=True)
class AtStep:
    """The agent ``step:NAME:AGENT``, which tries one step after the oracle did the earlier ones."""

    step: str
    agent: Agent

    @property
    def name(self) -> str:
        return f"step:{self.step}:{self.agent.name}"

    def script(self, task: TaskFolder, context: JobContext) -> Script | None:
        return self.agent.script(task.at(self.step), context)


def step_agent(argument: str, make_agent: Callable[[str], Agent]) -> AtStep:
    step, _, spec = argument.partition(":")
    if not (step and spec) or spec.startswith("step:"):
        raise SeatrialError("Name one step and an agent, as in step:NAME:oracle.")
    return AtStep(step, make_agent(spec))


def after_oracle(text: str) -> str:
    """A script, marked to run after the solution."""
    shebang, _, rest = text.partition("\n") if text.startswith("#!") else ("#!/bin/bash", "", text)
    return f"{shebang}\n{AFTER_ORACLE}\n{rest}"


def read_script(path: Path) -> str:
    """Without a ``#!`` line, bash runs a script, or Python a ``.py`` file."""
    text = read_text(path)
    needs_python = path.suffix == ".py" and not text.startswith("#!")
    return f"#!/usr/bin/env python3\n{text}" if needs_python else text


def script_agent(file: str) -> TextAgent:
    """The agent ``script:FILE``."""
    if not file:
        raise SeatrialError("The script agent needs a file. Write it as script:FILE.")
    path = Path(file).expanduser()
    return TextAgent(f"script:{path.name}", read_script(path), failing_is_an_error=True)
