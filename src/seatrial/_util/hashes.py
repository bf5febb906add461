"""Hashes of files and trees. A file that has not changed is read once."""

import hashlib
import os
import time
from collections.abc import Iterable
from pathlib import Path

from seatrial._util.tree import Entry, Listed, Skip, walk

COARSEST_FILE_TIME = 2
"""Seconds within which two writes may leave a file with the same times."""

_MOST_REMEMBERED = 200_000

_hashes: dict[tuple[str, str], str] = {}


def hash_tree(root: Path, skip: Skip | None = None) -> str:
    """A hash of the names, modes and contents below ``root``. Times don't count."""
    return hash_listing(walk(root, skip))


def hash_listing(entries: Iterable[Listed]) -> str:
    return _hash_rows((entry.path, entry.status.st_mode, _content(entry)) for entry in entries)


def hash_entries(entries: Iterable[Entry]) -> str:
    """The same for files in memory."""
    return _hash_rows(
        (entry.path, entry.mode, f"{entry.kind} {hashlib.sha256(entry.data).hexdigest()}")
        for entry in entries
    )


def hash_text(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogateescape")).hexdigest()


def hash_file(path: str, status: os.stat_result) -> str:
    if known := _hashes.get(_key(path, status)):
        return known
    was_settled = is_settled(status)
    with Path(path).open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    if was_settled:
        remember_hash(path, status, digest)
    return digest


def remember_hash(path: str, status: os.stat_result, digest: str) -> None:
    if len(_hashes) >= _MOST_REMEMBERED:
        _hashes.clear()
    _hashes[_key(path, status)] = digest


def stamp_of(status: os.stat_result) -> str:
    """Changes with any write. A program can put back a file's other time, but not ``ctime``."""
    numbers = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    return "-".join(map(str, numbers))


def is_settled(status: os.stat_result) -> bool:
    """Whether the next write is sure to change a file's stamp."""
    return time.time() - status.st_ctime > COARSEST_FILE_TIME


def _key(path: str, status: os.stat_result) -> tuple[str, str]:
    return os.path.normpath(path), stamp_of(status)


def _content(entry: Listed) -> str:
    if entry.kind == "file":
        return hash_file(entry.full, entry.status)
    return str(Path(entry.full).readlink()) if entry.kind == "link" else ""


def _hash_rows(rows: Iterable[tuple[str, int, str]]) -> str:
    digest = hashlib.sha256()
    for path, mode, content in rows:
        digest.update(os.fsencode(f"{path}\0{mode}\0{content}\n"))
    return digest.hexdigest()
