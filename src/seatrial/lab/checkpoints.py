"""Keeping Jupyter's checkpoints out of a task's containers.

Opening a file puts a copy of it in ``.ipynb_checkpoints`` beside it. In ``environment`` or
``tests`` that copy would be built into an image, where an agent could read an old draft.
"""

import os
from pathlib import Path

from jupyter_server.services.contents.filecheckpoints import AsyncFileCheckpoints

from seatrial.lab.paths import owning_task


class TaskCheckpoints(AsyncFileCheckpoints):
    """All the checkpoints of a task go below its top folder. Other files keep theirs as ever."""

    def checkpoint_path(self, checkpoint_id: str, path: str) -> str:
        root = Path(self.root_dir).absolute()
        file = root / path.strip("/")
        task = None if ".." in file.parts else owning_task(root, file.parent)
        if task is None or task == file.parent or not os.access(task, os.W_OK):
            return str(super().checkpoint_path(checkpoint_id, path))  # type: ignore[no-untyped-call]
        folder = task / self.checkpoint_dir / file.parent.relative_to(task)
        with self.perm_to_403():
            folder.mkdir(parents=True, exist_ok=True)
        return str(folder / f"{file.stem}-{checkpoint_id}{file.suffix}")
