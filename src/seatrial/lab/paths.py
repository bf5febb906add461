"""Keep the paths that a browser sends inside the server's root."""

import os
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.task import task_holding
from seatrial.task.contents import PARTS, Contents


def inside(root: Path, path: str | Path) -> Path:
    """Join `path` to `root`, refusing one that leads out of it, through links too."""
    joined = root / path
    try:
        contained = joined.resolve().is_relative_to(root.resolve())
    except (OSError, RuntimeError, ValueError) as error:  # A loop of links, or a null byte.
        raise SeatrialError(
            f"{str(path)!r} is not a usable path: {error}. Choose another one."
        ) from error
    if not contained or ".." in Path(path).parts:
        raise SeatrialError(
            f"{path} leads out of the folder that JupyterLab serves. "
            "Choose a path inside it, or start JupyterLab there."
        )
    return joined


def owning_task(root: Path, folder: Path) -> Path | None:
    """The task that a folder is or lies in, unless that task begins above `root`."""
    task = task_holding(folder)
    return task if task and task.is_relative_to(root) else None


def require_no_way_out(root: Path, task_path: Path) -> None:
    """Refuse a task with a link out of `root`, since its pages quote and edit its files."""
    _require_targets_inside(root, [task_path / part for part in PARTS])
    contents = Contents(task_path)
    below = [task_path / entry.path for entry in contents.files() if entry.kind == "link"]
    _require_targets_inside(root, [*contents.links, *below])


def _require_targets_inside(root: Path, links: list[Path]) -> None:
    for link in links:
        if not Path(os.path.realpath(link)).is_relative_to(root):
            raise SeatrialError(
                f"{link.relative_to(root)} leads out of the folder that JupyterLab serves. "
                "Put a copy of its target there, or start JupyterLab above both."
            )
