"""Keeping other users out of the cache, which holds tasks, trials and models' replies."""

import os
import stat
from contextlib import suppress
from pathlib import Path

_FOLDERS = """
    checks cluster images inplace listings local owners replies-1 scratch task-files
""".split()
_FILES = ("trimmed", "usage.lock")


def make_private(cache_dir: Path) -> None:
    """Make the cache, or close one that is open. Raises `OSError` if it cannot be made."""
    cache_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not _is_open(cache_dir):
        return
    has_only_ours = {path.name for path in cache_dir.iterdir()} <= {*_FOLDERS, *_FILES}
    is_for_everyone = cache_dir.stat().st_mode & stat.S_ISVTX
    if not is_for_everyone and (has_only_ours or cache_dir.name == "seatrial"):
        _close(cache_dir)
    # Closing a folder such as /tmp would break its other uses, so each part is closed instead.
    for name in _FOLDERS if _is_open(cache_dir) else ():
        (cache_dir / name).mkdir(exist_ok=True, mode=0o700)
        _close(cache_dir / name)


def _is_open(folder: Path) -> bool:
    return os.name == "posix" and bool(folder.stat().st_mode & 0o077)


def _close(folder: Path) -> None:
    with suppress(PermissionError):  # It is another user's, who chose to share it.
        folder.chmod(0o700)
