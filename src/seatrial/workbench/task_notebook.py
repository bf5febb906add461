"""Giving a task a notebook of its own."""

import os
from pathlib import Path

from seatrial.task.edits import Edit, apply_edits

_ORIGINAL = Path(__file__).with_name("task.ipynb")


def ensure_notebook(task_path: Path) -> Path:
    """The task's notebook, made if it has none. It lies where no container will be given it."""
    path = task_path / f"{task_path.name}.ipynb"
    if not os.path.lexists(path):
        apply_edits([Edit(path, None, _ORIGINAL.read_bytes())])
    return path
