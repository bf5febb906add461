"""``seatrial course``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.OTHER
_DEFAULT = Path("course")


def course(
    folder: Annotated[Path, typer.Argument(metavar="[DIR]", help="Where to put it.")] = _DEFAULT,
    as_json: options.Json = False,
) -> None:
    """Copy out the course: six lessons on evaluation. No file is ever overwritten."""
    from seatrial._util.files import short_path
    from seatrial.lab.lessons import copy_course

    with output.json_on_error(as_json):
        copy = copy_course(folder)
    if as_json:
        output.print_json({"path": str(folder), "written": copy.written, "kept": copy.kept})
        return
    shown = short_path(folder)
    output.print_lines(
        [
            f"The course is in {shown}.",
            f"Files written: {len(copy.written)}. Already there, and kept: {len(copy.kept)}.",
            f"Run this, and open 1-anatomy.ipynb: {output.command_line('lab', shown)}",
        ]
    )
