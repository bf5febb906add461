"""Running tests that may be stopped before their limit, but only while they are busy."""

import shlex
from dataclasses import replace
from pathlib import Path

from seatrial.engines.protocol import Command, TimedOutError
from seatrial.results import Trial
from seatrial.trial.containers.container import Container
from seatrial.trial.faults import Fault

_STOPPED = "The tests were stopped before their limit, since this was still busy: "
_BUSY = 3


def call_patiently(
    container: Container, command: Command, patience: float, notes: list[str]
) -> int | None:
    """Run a command up to its own limit. Its exit code is None if it outlasts ``patience``."""
    if command.timeout is None or patience >= command.timeout:
        return container.sandbox.call(command)
    # With a command after it, the shell stays, and can be found by its text.
    text = f"{command.text}; exit $?"
    try:
        return container.sandbox.call(replace(command, text=text, timeout=patience))
    except TimedOutError:
        script = (Path(__file__).parent / "watch_tests.sh").read_text()
    watch = f"set -- {shlex.quote(text)}\n{script}"
    done = container.sandbox.run(container.command(watch, "root", None, command.timeout - patience))
    if done.code == _BUSY:
        notes.append(f"{_STOPPED}{done.output.strip():.300}")
        raise Fault("VerifierTimeoutError", f"{notes[-1]}\nRerun it to give them the whole limit.")
    return None


def busy_command(trial: Trial) -> str | None:
    """The command for which a trial was stopped early, if it was."""
    notes = (note for part in trial.parts for note in part.notes if note.startswith(_STOPPED))
    return next((note.removeprefix(_STOPPED) for note in notes), None)
