"""Files going in and out, and what has changed. Links here can lead only within the sandbox."""

import errno
import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress

from seatrial._util.tree import Entry, is_within, join, names_in, read_tree, walk
from seatrial.engines.served.inside.accounts import Account, find_owner

_MOUNTED = ("/proc", "/dev")
_NOBODY = 65534

Row = tuple[str, str, int]


def get(path: str) -> list[Entry]:
    try:
        return read_tree(path)
    except (FileNotFoundError, NotADirectoryError):
        return []


def get_exact(path: str) -> list[Entry]:
    """As a build copies it: with owners and hard links, less what the sandbox has mounted."""
    try:
        return read_tree(path, lambda below, _: is_mounted(join(path, below)), exact=True)
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_mounted(path: str) -> bool:
    return any(is_within(path, folder) for folder in _MOUNTED)


def find_clash(folders: list[str], others: list[str]) -> str | None:
    """A path where a folder would replace something else, or something else a folder."""
    for paths, is_folder in ((folders, True), (others, False)):
        for path in paths:
            with suppress(OSError):
                if stat.S_ISDIR(os.lstat(path).st_mode) != is_folder:
                    return path
    return None


def put(entries: list[Entry], owner: str | None) -> None:
    account = find_owner(owner) if owner else None
    sources: dict[str | None, str] = {}
    groups: dict[str, str | None] = {}
    for entry in entries:
        _make_folders(os.path.dirname(entry.path), account)
        if entry.path in groups:  # What is there is about to be replaced.
            sources.pop(groups.pop(entry.path), None)
        _write(entry, sources.get(entry.link_group))
        if entry.link_group:
            sources[entry.link_group], groups[entry.path] = entry.path, entry.link_group
        if account:
            os.lchown(entry.path, account.uid, account.gid)
        elif entry.owner:
            set_owner(entry.path, *entry.owner)
        if entry.kind != "link":
            os.chmod(entry.path, entry.mode)
        if entry.kind == "file" and entry.mtime:
            os.utime(entry.path, (entry.mtime, entry.mtime))


def set_owner(path: str, uid: int, gid: int) -> None:
    """An ID beyond those that the sandbox was given becomes nobody's."""
    for ids, instead in (((uid, -1), (_NOBODY, -1)), ((-1, gid), (-1, _NOBODY))):
        try:
            os.lchown(path, *ids)
        except OSError as error:
            if error.errno != errno.EINVAL:
                raise
            os.lchown(path, *instead)


def _make_folders(path: str, account: Account | None) -> None:
    if not os.path.isdir(path):
        _make_folders(os.path.dirname(path) or "/", account)
        os.mkdir(path)
        if account:
            os.chown(path, account.uid, account.gid)


def _write(entry: Entry, same_as: str | None) -> None:
    if entry.kind == "dir" and os.path.isdir(entry.path):
        return
    if os.path.lexists(entry.path):
        remove(entry.path)
    if entry.kind == "dir":
        os.mkdir(entry.path)
    elif entry.kind == "link":
        os.symlink(entry.data, entry.path)
    elif same_as:
        os.link(same_as, entry.path)
    else:
        with open(entry.path, "xb") as file:
            file.write(entry.data)


def remove(path: str) -> None:
    if not stat.S_ISDIR(os.lstat(path).st_mode):
        os.unlink(path)
        return
    for name in os.listdir(path):
        remove(f"{path}/{name}")
    os.rmdir(path)


class ChangeFinder:
    """Compares the sandbox with a read-only view of its image."""

    def __init__(self, untouched: dict[str, int], mounted_files: Collection[str]) -> None:
        self._untouched = untouched
        self._mounts = {*_MOUNTED, *untouched, *mounted_files}
        self._started = os.stat("/").st_ctime_ns

    def find(self) -> list[Row]:
        return sorted(row for top in self._untouched for row in self._find_below(top))

    def _find_below(self, top: str) -> Iterator[Row]:
        def skip(relative: str, _kind: str) -> bool:
            # On overlayfs a change also touches each folder above it.
            path = os.path.join(top, relative)
            with suppress(OSError):
                return path in self._mounts or os.lstat(path).st_ctime_ns < self._started
            return True

        image = self._untouched[top]
        for relative, _, kind, info in walk(top, skip):
            path = os.path.normpath(os.path.join(top, relative))
            if kind == "dir":
                gone = _names_in_image(relative, image) - set(names_in(path))
                yield from ((os.path.join(path, name), "deleted", 0) for name in gone)
            else:
                existed = os.access(relative, os.F_OK, dir_fd=image, follow_symlinks=False)
                yield path, "modified" if existed else "added", info.st_size


def _names_in_image(folder: str, image: int) -> set[str]:
    try:
        fd = os.open(folder, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=image)
    except OSError:
        return set()
    try:
        return set(os.listdir(fd))
    finally:
        os.close(fd)
