"""Writing an attempt that runs a changed copy of the solution, in place of the solution."""

import re
import shlex
from collections.abc import Mapping

from seatrial._util.tree import join
from seatrial.gate.attempt import Attempt, write_command
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.formats import as_text

SOLVE = "solve.sh"

_COPY = "/tmp/.solution"
"""Where a changed solution is put. The agent may not be allowed to write to /solution."""
_HOME = re.compile(rb"(?<![\w./])/solution(?![\w.-])")


def solution_files(facts: TaskFacts) -> dict[str, bytes]:
    """By their paths within the solution's folder, such as ``solve.sh``."""
    return {e.path: e.data for e in facts.task.upload("solution") if e.kind == "file"}


def solved_afresh(
    facts: TaskFacts,
    name: str,
    description: str,
    sources: Mapping[str, bytes],
    *,
    must_succeed: bool = False,
    seconds: int | None = None,
) -> Attempt:
    """An attempt that runs the solution with ``sources`` in place of its files of those names.

    With ``must_succeed``, a copy that exits with an error is an experiment with "no effect".
    After ``seconds``, it is stopped.
    """
    steps = solving(facts, sources, seconds)
    if must_succeed:
        steps[-1] += " || exit"
    return Attempt(name, description, commands="\n".join(steps))


def solving(
    facts: TaskFacts, sources: Mapping[str, bytes], seconds: int | None = None
) -> list[str]:
    """Commands that run a copy of the solution, with some of its files replaced."""
    given = solution_files(facts)
    files = {path: _relocated(path, data) for path, data in (given | dict(sources)).items()}
    # A variable that comes from the host must not be written into a script.
    env = {"DEBIAN_FRONTEND": "noninteractive", **facts.task.config.solution.env}
    settings = [f"{name}={value}" for name, value in env.items() if "${" not in value]
    modes = {e.path: e.mode for e in facts.task.upload("solution")} | {SOLVE: 0o755}
    limit = f"$(type -P timeout >/dev/null && echo timeout -k 2 {seconds}) " if seconds else ""
    return [
        *(write_command(join(_COPY, path), data) for path, data in files.items()),
        *(f"chmod {modes.get(p, 0o755) & 0o777:o} {shlex.quote(join(_COPY, p))}" for p in files),
        f"(export {shlex.join(settings)}; {limit}{_COPY}/{SOLVE})",
    ]


def _relocated(path: str, data: bytes) -> bytes:
    is_a_script = path.endswith((".sh", ".py")) and as_text(data) is not None
    return _HOME.sub(_COPY.encode(), data) if is_a_script else data
