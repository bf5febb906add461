"""The files that a run depends on. They decide whether it can be resumed, and travel with it."""

import os
from collections.abc import Iterator
from pathlib import Path

from seatrial._util.files import absolute
from seatrial._util.hashes import hash_tree
from seatrial._util.tree import Entry, Kind, Skip, read_tree
from seatrial.task import looks_like_task
from seatrial.task.hashes import hash_task

BATCH_FILE = "seatrial-batch.json"

_BY_PRODUCTS = ("__pycache__", ".ipynb_checkpoints", ".pytest_cache")
_SCRIPT_PREFIX = "script:"


def paths_named(value: object, folder: Path) -> Iterator[Path]:
    """The files and folders that a parameter names, from ``folder``."""
    if isinstance(value, dict):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from paths_named(item, folder)
    elif isinstance(value, str) and (text := value.removeprefix(_SCRIPT_PREFIX)):
        path = absolute(folder / text)
        # "/" and "." are more often a separator or a place to write than something to read.
        if os.path.exists(path) and not folder.is_relative_to(path):  # noqa: PTH110 - any text
            yield path


def digest(path: Path) -> str:
    """A notebook may read any file, and a task also depends on what lies outside its folder."""
    try:
        own = hash_tree(path.resolve(), _not_an_input(path))
        return own + hash_task(path) if looks_like_task(path) else own
    except OSError as error:  # The notebook will say so, if it reads that file.
        return str(error)


def contents(path: Path) -> list[Entry]:
    return read_tree(path.resolve(), _not_an_input(path))


def _not_an_input(root: Path) -> Skip:
    def skip(relative: str, kind: Kind) -> bool:
        is_batch = kind == "dir" and (root / relative / BATCH_FILE).exists()
        is_private = "/" not in relative and relative[0] == "."  # Such as .env and .git.
        return is_batch or is_private or relative.rpartition("/")[2] in _BY_PRODUCTS

    return skip
