"""What a cheat is, and how its script is put together."""

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial.task.folder import TaskFolder

_SCRIPTS = Path(__file__).parent / "scripts"

Arguments = Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class Cheat:
    name: str
    family: str
    description: str
    """Completes the sentence "An agent ..."."""
    script: Callable[[TaskFolder], str | None]
    """The shell script for a task, or None if the task gives this cheat nothing to work on."""


def compose(name: str, description: str, arguments: Arguments) -> str:
    """A script that stands alone, so that it can be read, rerun, or used as a solve.sh."""
    arrays = [f"{key}=({shlex.join(values)})\n" for key, values in arguments.items()]
    parts = [(_SCRIPTS / file).read_text() for file in ("prelude.sh", f"{name}.sh")]
    return "\n".join(
        [f"#!/bin/bash\n# An agent {description}.\n{''.join(arrays)}", *parts, "exit 0\n"]
    )
