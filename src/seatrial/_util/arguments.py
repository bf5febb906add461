"""Arguments in the forms in which people give them, to a function or a command."""

import os
from collections.abc import Sequence
from pathlib import Path

StrPath = str | os.PathLike[str]
Names = str | Sequence[str]


def as_path(path: StrPath) -> Path:
    return Path(path).expanduser()


def listed(names: Names) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def split_names(names: Names | None) -> list[str]:
    """For names that hold no comma or space, so that either can separate them."""
    return " ".join(listed(names or ())).replace(",", " ").split()
