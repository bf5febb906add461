"""Running a script in a fresh container, and recording the state that it leaves."""

import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from seatrial.engines.protocol import Command, EngineError, Sandbox, Services, TimedOutError
from seatrial.gate.attempt import Attempt
from seatrial.gate.state import databases
from seatrial.gate.state.facts import State, read_state
from seatrial.task import TaskFolder
from seatrial.trial.containers.container import BETWEEN_PHASES_SECONDS, JobContext
from seatrial.trial.step_start import agents_container

_MARK = "/dev/.seatrial-state"
_SECONDS = 120


@dataclass(frozen=True)
class Sought:
    """What is looked at even if the script left it alone."""

    trees: Sequence[str]
    files: Sequence[str]

    @property
    def script(self) -> str:
        known = shlex.quote("\n".join(self.files))
        settings = f"mark={_MARK} known={known}\nset -- {shlex.join(self.trees)}\n"
        return settings + Path(__file__).with_name("snapshot.sh").read_text()


def state_after(
    context: JobContext, task: TaskFolder, attempt: Attempt, sought: Sought
) -> State | None:
    """With that of each sidecar. None if it could not be read."""
    with agents_container(context, task, []) as container:
        main = container.sandbox
        places: dict[str, Sandbox] = {"": main}
        if isinstance(main, Services):
            places |= {name: one for name in main.wiring().hosts if (one := main.sidecar(name))}
        # A file's time is only as fine as the kernel's tick.
        places = {
            n: one for n, one in places.items() if _run(one, f": > {_MARK}; sleep 0.02; echo end")
        }
        container.expect_running_processes()
        script = attempt.script(task, context)
        with suppress(TimedOutError):
            script.run(container, task, context.variables.fill(script.env, []))
        container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
        states = {name: _state_of(sandbox, name, sought) for name, sandbox in places.items()}
    if states.get("") is None:
        return None
    return {fact: value for state in states.values() for fact, value in (state or {}).items()}


def _state_of(sandbox: Sandbox, place: str, sought: Sought) -> State | None:
    if (output := _run(sandbox, sought.script)) is None:
        return None
    rows = [line.split("\t") for line in output.split("\n")]
    for path in [row[1] for row in rows if row[0] == "sqlite"]:
        for entry in sandbox.get(path) or []:
            log = sandbox.get(f"{path}-wal") or []
            rows += databases.rows_of_sqlite(path, entry.data, log[0].data if log else b"")
    return read_state(rows, place)


def _run(sandbox: Sandbox, text: str) -> str | None:
    """A sidecar may have ended, or have no shell."""
    with suppress(EngineError, TimedOutError):
        output = sandbox.run(Command(text, "0", "/", timeout=_SECONDS)).output
        return output if output.rstrip().endswith("end") else None
    return None
