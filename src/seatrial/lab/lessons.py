"""Give a folder its own copy of the course."""

import os
from pathlib import Path
from typing import NamedTuple

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.tree import read_tree
from seatrial.lab.tour import shipped, write_new

# What running the lessons in a checkout leaves behind.
_LEFTOVERS = {"work", "jobs", "__pycache__", ".ipynb_checkpoints", ".ruff_cache"}


class Copy(NamedTuple):
    written: list[str]
    kept: list[str]


def copy_course(folder: Path) -> Copy:
    """Write the files that ``folder`` lacks. One that is there may hold answers, and is kept."""
    copy = Copy([], [])
    entries = read_tree(shipped("course"), lambda path, _: Path(path).name in _LEFTOVERS)
    try:
        for entry in entries:
            target = folder / entry.path
            if entry.kind == "dir":
                target.mkdir(parents=True, exist_ok=True)
            elif os.path.lexists(target):
                copy.kept.append(entry.path)
            else:
                write_new(target, entry.data)
                copy.written.append(entry.path)
    except OSError as error:
        raise SeatrialError(
            f"Could not copy the course. {describe_os_error(error)} Choose another folder."
        ) from error
    return copy
