"""Whether a case adds anything to the solution, as far as its script's text can tell."""

import re
from contextlib import suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import read_text
from seatrial.task.seatrial_toml.tables import Case
from seatrial.trial.agents.scripts import AFTER_ORACLE

_DOES_NOTHING = re.compile(r"(#.*|set [-+].*|true|:|exit( 0)?)?")


def steps_of(task_path: Path, case: Case) -> tuple[str, ...]:
    """The lines of its script that do something. There are none if it only repeats a solution."""
    own = _lines_of(task_path / case.file)
    solutions = [task_path / "solution/solve.sh", *task_path.glob("steps/*/solution/solve.sh")]
    return () if own in map(_lines_of, solutions) else own


def is_a_second_solution(task_path: Path, case: Case) -> bool:
    """Whether it does the work by itself, and in its own way."""
    follows = case.after_oracle or AFTER_ORACLE in _text_of(task_path / case.file)
    return not follows and bool(steps_of(task_path, case))


def _lines_of(script: Path) -> tuple[str, ...]:
    lines = (" ".join(line.split()) for line in _text_of(script).splitlines())
    return tuple(line for line in lines if not _DOES_NOTHING.fullmatch(line))


def _text_of(script: Path) -> str:
    with suppress(SeatrialError, OSError):  # The `cases` check says what is wrong with it.
        return read_text(script)
    return ""
