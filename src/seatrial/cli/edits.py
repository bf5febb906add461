"""Changing an author's files, with the diff shown first."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from seatrial._util.errors import SeatrialError
from seatrial.cli import output

if TYPE_CHECKING:
    from seatrial.task.edits import Edit


def show_and_apply(edits: "Sequence[Edit]") -> None:
    from seatrial.task.edits import apply_edits
    from seatrial.views.terminal import diff_lines

    output.print_lines(diff_lines("".join(edit.diff for edit in edits)))
    apply_edits(edits)


def write_new(file: Path, text: str) -> None:
    from seatrial.task.edits import Edit

    if os.path.lexists(file):
        raise SeatrialError(f"{file} already exists. Remove it, or name a new file with -o.")
    show_and_apply([Edit.of(file, text.encode(errors="replace"))])
    output.tell(f"Wrote {file}.")
