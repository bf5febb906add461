"""Which files a container has changed. The daemon's own diff takes a second, so it comes last."""

import gzip
import os
import posixpath
import threading
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from seatrial._util.files import write_atomic
from seatrial.engines.docker.exec_helper import records
from seatrial.engines.protocol import Change

Listing = dict[str, set[str]]
"""For each folder of an image, the names in it."""

_MADE_BY_THE_ENGINE = {"/.dockerenv", "/etc/hostname", "/etc/hosts", "/etc/resolv.conf"}
_MOUNTED = {"/dev", "/proc", "/sys"}
_LISTINGS_IN_MEMORY = 4


class Listings:
    """What each image holds, read once from a fresh container and then kept on disk."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._recent: dict[str, Listing] = {}
        self._lock = threading.Lock()

    def record(self, image_id: str, list_all: Callable[[], bytes | None]) -> None:
        file = self._file(image_id)
        if not file.exists() and (reply := list_all()):
            self.folder.mkdir(parents=True, exist_ok=True)
            write_atomic(file, gzip.compress(reply, compresslevel=1))

    def get(self, image_id: str) -> Listing | None:
        with self._lock:
            listing = self._recent.pop(image_id, None) or self._read(self._file(image_id))
            if listing:
                self._recent[image_id] = listing
            if len(self._recent) > _LISTINGS_IN_MEMORY:
                del self._recent[next(iter(self._recent))]
            return listing

    def _file(self, image_id: str) -> Path:
        return self.folder / f"{image_id.rpartition(':')[2]}.gz"

    @staticmethod
    def _read(file: Path) -> Listing | None:
        try:
            reply = gzip.decompress(file.read_bytes())
        except (OSError, EOFError, zlib.error):
            file.unlink(missing_ok=True)
            return None
        return _by_folder(os.fsdecode(path) for _, path in records(reply, 2))


def changes_from_scan(reply: bytes, before: Listing) -> list[Change]:
    """Compare the helper's ``st_list_changed`` with the image's listing."""
    rows = [(age, kind, size, os.fsdecode(path)) for age, kind, size, path in records(reply, 4)]
    now = _by_folder(path for *_, path in rows)
    changes = []
    for age, kind, size, path in rows:
        if age != b"new" or path in _MADE_BY_THE_ENGINE or path in _MOUNTED:
            continue
        if kind == b"d":
            gone = before.get(path, set()) - now.get(path, set())
            changes += [Change(posixpath.join(path, name), "deleted") for name in gone]
        elif kind in (b"f", b"l"):
            folder, name = posixpath.split(path)
            existed = name in before.get(folder, ())
            changes.append(Change(path, "modified" if existed else "added", int(size)))
    return sorted(set(changes), key=lambda change: change.path)


def changes_from_diff(diff: list[dict[str, Any]] | None) -> list[Change]:
    """Read the daemon's diff. It has no sizes, and shows a folder only by what is in it."""
    rows = sorted((row["Path"], row["Kind"]) for row in diff or [])
    folders = {posixpath.dirname(path) for path, _ in rows}
    return [
        Change(path, ("modified", "added", "deleted")[kind])
        for path, kind in rows
        if path not in folders
    ]


def _by_folder(paths: Iterable[str]) -> Listing:
    listing: Listing = {}
    for path in paths:
        folder, _, name = path.rpartition("/")
        if name:
            listing.setdefault(folder or "/", set()).add(name)
    return listing
