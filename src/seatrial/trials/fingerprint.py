"""Telling, quickly and often, whether a task's files have changed."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from seatrial.tree import Kind, walk

CHECKED_PARTS = (
    "cases",
    "environment",
    "instruction.md",
    "seatrial.toml",
    "solution",
    "steps",
    "task.toml",
    "tests",
)

_BY_PRODUCTS = ("__pycache__", ".ipynb_checkpoints", ".pytest_cache")
_LARGEST_READ = 1 << 20


def fingerprint(task_path: Path, parts: Sequence[str] = CHECKED_PARTS) -> str:
    """Small files count by content, so saving one unchanged is no change. Large ones go by time."""
    digest = hashlib.sha256()
    for name, full, kind, info in checked_files(task_path, parts):
        content = "" if kind == "dir" else _content(full, kind, info)
        digest.update(os.fsencode(f"{name}\0{info.st_mode}\0{content}\n"))
    return digest.hexdigest()[:32]


def checked_files(
    task_path: Path, parts: Sequence[str] = CHECKED_PARTS
) -> Iterator[tuple[str, str, Kind, os.stat_result]]:
    """What a check depends on, as `walk` gives it. What is missing or closed is left out."""
    for part in parts:
        with suppress(OSError):
            for relative, full, kind, info in walk(f"{task_path}/{part}", _is_by_product):
                yield f"{part}/{relative}", full, kind, info


def _is_by_product(relative: str, _kind: Kind) -> bool:
    name = relative.rpartition("/")[2]
    return name in _BY_PRODUCTS or name.startswith(".~")  # Jupyter's copy of a file being saved.


def _content(path: str, kind: Kind, info: os.stat_result) -> str:
    try:
        if kind == "file" and info.st_size <= _LARGEST_READ:
            return _hash_file(path, info.st_size, info.st_mtime_ns, info.st_ctime_ns)
        target = Path(path).stat()
        return f"{target.st_size} {target.st_mtime_ns}"
    except OSError:
        return "unreadable"


@lru_cache(maxsize=50_000)
def _hash_file(path: str, *_version: int) -> str:
    return hashlib.sha256(Path(path).read_bytes()).hexdigest()
