"""When each thing in the cache was last used, how large it is, and whether it is still whole."""

import os
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from filelock import FileLock

from seatrial._util.files import write_atomic

IMAGE_RECORDS = "images"
"""A file for each image that was built into a daemon, holding the bytes that it added."""


def usage_lock(cache_dir: Path) -> FileLock:
    """Held to claim or to remove, so that nothing goes between being claimed and being used."""
    return FileLock(cache_dir / "usage.lock")


def mark_used(cache_dir: Path, path: Path) -> None:
    """Call this before reading something of the cache. It then stays while the engine is open."""
    with suppress(OSError), usage_lock(cache_dir):  # It may not be there.
        os.utime(path)


def image_record(cache_dir: Path, tag: str) -> Path:
    return cache_dir / IMAGE_RECORDS / quote(tag, safe="")


def record_image(cache_dir: Path, tag: str, added_bytes: int) -> None:
    with suppress(OSError):
        (cache_dir / IMAGE_RECORDS).mkdir(exist_ok=True)
        write_atomic(image_record(cache_dir, tag), str(max(0, added_bytes)))


def size_of(path: Path) -> int:
    """With 4 kB at least for each file, which is what a small one takes."""
    # Hard links share one file, and some images have hundreds.
    files = {info.st_ino or name: info.st_size for name, info in _files_below(path)}
    sizes = [path.lstat().st_size, *files.values()]
    return sum(max(size, 4096) for size in sizes)


def seal_of(folder: Path) -> str:
    """Changes when a file is added, lost or written. It reads none, so it is quick."""
    rows = sorted((name, info.st_size, int(info.st_mtime)) for name, info in _files_below(folder))
    return f"{len(rows)}-{zlib.crc32(ascii(rows).encode())}"


def _files_below(folder: Path) -> Iterator[tuple[str, os.stat_result]]:
    pending = [str(folder)]
    while pending:
        # A layer may hold folders that are closed to this user.
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending.append(entry.path)
                else:
                    yield entry.path.removeprefix(str(folder)), entry.stat(follow_symlinks=False)
