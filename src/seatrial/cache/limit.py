"""Keeping the cache within its size limit. What was used longest ago goes first."""

import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

from seatrial._util.errors import SeatrialError
from seatrial.cache.kept_work import CHECKS_FOLDER, spared_jobs
from seatrial.cache.owner import Owner
from seatrial.cache.usage import IMAGE_RECORDS, size_of, usage_lock
from seatrial.settings import Settings

# Each thing in these folders is used, and goes, as a whole. Model replies cost money, and stay.
_TRIMMED_FOLDERS = (
    "checks",
    "checks/by-content",
    "checks/patched",
    "cluster/folders",
    "inplace",
    "listings",
    "local/l",
    "local/names",
    "task-files",
)
_LOOK_EVERY_SECONDS = 300


class CacheEntry(NamedTuple):
    used: float
    size: int
    path: Path


def trim_now_and_then(settings: Settings, engine: object) -> None:
    """Measuring a large cache takes seconds, so most jobs leave it to a later one."""
    stamp = settings.cache_dir / "trimmed"
    with suppress(OSError, SeatrialError):  # The job's results are good, whatever happens here.
        if not stamp.exists() or abs(time.time() - stamp.stat().st_mtime) > _LOOK_EVERY_SECONDS:
            stamp.touch()
            trim(settings, engine)


def trim(settings: Settings, engine: object = None) -> int:
    """Return how many bytes went. Whatever was used since a live engine opened stays.

    An engine that keeps images in a daemon has a method ``discard_image``, which takes a tag.
    """
    cache = settings.cache_dir
    discard: Callable[[str], bool] | None = getattr(engine, "discard_image", None)
    items = sorted(_items(cache, with_images=discard is not None))
    excess, freed = sum(item.size for item in items) - (settings.cache_mb << 20), 0
    if excess <= 0:
        return 0
    with closing(Owner(cache)) as owner:
        # If this user cannot empty a layer, the local engine finds the rest here, as a dead run's.
        bin_folder = cache / "local" / "runs" / owner.name
        (cache / "local").mkdir(mode=0o700, exist_ok=True)
        bin_folder.mkdir(parents=True)
        cutoff = owner.earliest_live_start()
        for item in items:
            if freed < excess and _evict(cache, item.path, cutoff, bin_folder, discard):
                freed += item.size
        shutil.rmtree(bin_folder, ignore_errors=True)
    return freed


def clear_checks(cache: Path) -> list[Path]:
    """Remove the trials of checks. Return the jobs that stay for their labels or grades."""
    spared = spared_jobs(cache)
    if not spared:
        shutil.rmtree(cache / CHECKS_FOLDER)
    for path in set((cache / CHECKS_FOLDER).glob("*")) - spared:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
    return sorted(spared)


def _evict(
    cache: Path, path: Path, cutoff: float, bin_folder: Path, discard: Callable[[str], bool] | None
) -> bool:
    with suppress(OSError), usage_lock(cache):
        is_image = path.parent == cache / IMAGE_RECORDS
        if path.lstat().st_mtime >= cutoff:
            return False
        if is_image and not (discard and discard(unquote(path.name))):
            return False
        # Moved first, so that half of it is never taken for the whole.
        path.rename(bin_folder / secrets.token_hex(8))
        return True
    return False


def _items(cache: Path, *, with_images: bool) -> Iterator[CacheEntry]:
    folders = [cache / name for name in _TRIMMED_FOLDERS]
    staying = {*folders, *spared_jobs(cache)}
    for path in {path for folder in folders for path in folder.glob("*")} - staying:
        with suppress(OSError):  # Another process has just removed it.
            yield CacheEntry(path.lstat().st_mtime, size_of(path), path)
    for path in (cache / IMAGE_RECORDS).glob("*") if with_images else ():
        with suppress(OSError, ValueError):
            yield CacheEntry(path.stat().st_mtime, int(path.read_bytes()), path)
