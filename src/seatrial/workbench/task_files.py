"""The files of a task that its page offers to open, its notebook among them."""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path

from seatrial.task.contents import Contents
from seatrial.task.edits import Edit, apply_edits

_MOST_FOLDERS, _MOST_IN_A_FOLDER = 40, 20
_NOTEBOOK = Path(__file__).with_name("task.ipynb")


@dataclass(frozen=True)
class Listing:
    folders: dict[str, list[str]]
    """The names in each folder, the shallowest first. The task's own folder is the empty name."""
    left_out: int


def list_files(task_path: Path) -> Listing:
    found: dict[str, list[str]] = {}
    for path, _, kind, _ in Contents(task_path).files():
        if kind == "file":
            folder, name = posixpath.split(path)
            found.setdefault(folder, []).append(name)
    nearest = sorted(found, key=lambda folder: (folder.count("/"), folder))[:_MOST_FOLDERS]
    shown = {folder: found[folder][:_MOST_IN_A_FOLDER] for folder in nearest}
    return Listing(shown, sum(map(len, found.values())) - sum(map(len, shown.values())))


def ensure_notebook(task_path: Path) -> Path:
    """The task's notebook, made if it has none. It lies where no container will be given it."""
    path = task_path / f"{task_path.name}.ipynb"
    if not os.path.lexists(path):
        apply_edits([Edit(path, None, _NOTEBOOK.read_bytes())])
    return path
