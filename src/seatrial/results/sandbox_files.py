"""Writing what came out of a sandbox, so that nothing in it can reach beyond its folder."""

import errno
import os
import posixpath
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from seatrial._util.tree import Entry, join


def safe_entries(entries: Iterable[Entry]) -> tuple[list[Entry], list[str]]:
    """Split a tree into what is safe to write anywhere, and the paths of the rest.

    What is kept has only real folders above it. Each kept link is rewritten to go up through
    those and then down, never out of the tree. Modes are as Harbor leaves them on the host.
    """
    kept, refused, folders, seen = [], [], {""}, set()
    for entry in entries:
        parent, name = posixpath.split(entry.path)
        target = _inner_target(entry) if entry.kind == "link" else entry.data
        is_plain = name not in ("", "..") and (name != "." or not parent) and _is_portable(name)
        if not is_plain or parent not in folders or entry.path in seen or target is None:
            refused.append(entry.path)
            continue
        seen.add(entry.path)
        if entry.kind == "dir":
            folders.add(entry.path)
        kept.append(entry._replace(data=target, mode=_tame_mode(entry)))
    return kept, refused


def save_tree(entries: Iterable[Entry], root: Path) -> list[str]:
    """Write a tree at ``root``. Return the paths that were unsafe or could not be written."""
    kept, refused = safe_entries(entries)
    root.parent.mkdir(parents=True, exist_ok=True)
    # Links go last, so that nothing is written through one, even where names ignore case.
    for entry in sorted(kept, key=lambda entry: entry.kind == "link"):
        target = root / entry.path
        try:
            _write(entry, target, root)
        except OSError as error:
            if error.errno == errno.ENOSPC:  # A full disk is not the entry's fault.
                raise
            refused.append(entry.path)
    return refused


def _write(entry: Entry, target: Path, root: Path) -> None:
    if any(path.is_symlink() for path in (target, *target.parents) if path.is_relative_to(root)):
        raise FileExistsError
    if entry.kind == "dir":
        target.mkdir(exist_ok=True)
    elif entry.kind == "link":
        target.symlink_to(os.fsdecode(entry.data))
    else:
        target.write_bytes(entry.data)
        target.chmod(entry.mode)
        if entry.mtime:
            with suppress(OverflowError):
                os.utime(target, (entry.mtime, entry.mtime))


def _inner_target(link: Entry) -> bytes | None:
    target, parent = os.fsdecode(link.data), posixpath.dirname(link.path) or "."
    resolved = join(parent, target)
    if link.path == "." or resolved.partition("/")[0] in ("", "..") or not _is_portable(target):
        return None
    return os.fsencode(posixpath.relpath(f"/{resolved}", f"/{parent}"))


def _is_portable(name: str) -> bool:
    return sys.platform != "win32" or not any(sign in name for sign in "\\:")


def _tame_mode(entry: Entry) -> int:
    if entry.kind != "file":
        return 0o755
    return entry.mode & (0o755 if entry.mode & 0o100 else 0o644) | 0o600
