"""Copies of a large task's files, so that a file that has not changed is never read again."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from seatrial._util.hashes import hash_file, hash_text, is_settled, remember_hash, stamp_of
from seatrial._util.tree import Listed
from seatrial.task.contents import Contents

FOLDER = "task-files"
"""In the cache."""

_LARGE_BYTES = 16 << 20


def is_large(contents: Contents) -> bool:
    return sum(entry.status.st_size for entry in contents.files()) > _LARGE_BYTES


class FileStore:
    """A copy's name is its original's stamp and its hash. Snapshots hold hard links to them."""

    def __init__(self, cache_dir: Path, task_path: Path) -> None:
        self.path = cache_dir / FOLDER / hash_text(str(task_path))[:32]
        self._hashes: dict[str, str] = {}
        with suppress(OSError):
            self._hashes = dict(file.name.partition("=")[::2] for file in self.path.iterdir())

    def recall_hashes(self, contents: Contents) -> None:
        for entry in contents.files():
            if digest := self._hashes.get(stamp_of(entry.status)):
                remember_hash(entry.full, entry.status, digest)

    def copy(self, entry: Listed, target: Path) -> None:
        stamp = stamp_of(entry.status)
        if self._link(stamp, entry, target):
            digest = self._hashes[stamp]
        else:
            was_settled = is_settled(entry.status)
            shutil.copy2(entry.full, target)
            digest = hash_file(str(target), target.stat())
            if was_settled and stamp_of(os.lstat(entry.full)) == stamp:
                self._add(stamp, digest, target)
        remember_hash(str(target), target.stat(), digest)

    def keep_only(self, contents: Contents) -> None:
        for stamp in self._hashes.keys() - {stamp_of(entry.status) for entry in contents.files()}:
            self._file(stamp).unlink(missing_ok=True)

    def _file(self, stamp: str) -> Path:
        return self.path / f"{stamp}={self._hashes[stamp]}"

    def _link(self, stamp: str, entry: Listed, target: Path) -> bool:
        if stamp not in self._hashes:
            return False
        with suppress(OSError):  # Another process has removed it.
            if _looks(self._file(stamp).stat()) == _looks(entry.status):
                target.hardlink_to(self._file(stamp))
                return True
            self._file(stamp).unlink()
        return False

    def _add(self, stamp: str, digest: str, copy: Path) -> None:
        self._hashes[stamp] = digest
        with suppress(OSError):  # The snapshot is good, even where its files cannot be kept.
            self.path.mkdir(parents=True, exist_ok=True, mode=0o700)
            self._file(stamp).hardlink_to(copy)


def _looks(status: os.stat_result) -> tuple[int, int, int]:
    """What a copy shares with its original until it is damaged."""
    return status.st_size, status.st_mode, status.st_mtime_ns
