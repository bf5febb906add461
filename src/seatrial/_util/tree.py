"""Files in memory, as they travel between the host and a sandbox."""

import os
import posixpath
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

Kind = Literal["file", "dir", "link"]
Skip = Callable[[str, Kind], bool]
"""Given a relative path and its kind, whether to leave it out, with all below it."""

MAX_TRANSFER_BYTES = 1 << 30
MAX_ENTRIES = 500_000
MAX_DEPTH = 100


class Entry(NamedTuple):
    """A file, folder or symbolic link. In a tree, paths are relative and the root's is ``.``."""

    path: str
    kind: Kind = "file"
    data: bytes = b""
    """A file's contents, or a link's target."""
    mode: int = 0o644
    mtime: float | None = None
    owner: tuple[int, int] | None = None
    """Its user and group, which only a build keeps."""
    link_group: str | None = None
    """In a build, what the hard links to one file have in common."""


class Listed(NamedTuple):
    """An entry on a disk, as `walk` finds it."""

    path: str
    full: str
    kind: Kind
    status: os.stat_result


class TooLargeError(Exception):
    """A tree is past one of the limits. ``excess`` says which, if it is not that on bytes."""

    def __init__(self, path: str, excess: str = "") -> None:
        self.path = path
        self.excess = excess or f"holds more than the limit of {MAX_TRANSFER_BYTES >> 20} MB"
        super().__init__(path, self.excess)

    def __str__(self) -> str:
        return f"{self.path} {self.excess}."


class Tally:
    """Counts a tree as it is listed, so that one past a limit is refused before it is read."""

    def __init__(self, root: str) -> None:
        self._root, self._entries, self._bytes = root, 0, 0

    def add(self, relative: str, size: int) -> None:
        self._entries += 1
        self._bytes += size
        if self._bytes > MAX_TRANSFER_BYTES:
            raise TooLargeError(self._root)
        if self._entries > MAX_ENTRIES:
            raise TooLargeError(self._root, f"holds more than the limit of {MAX_ENTRIES:,} files")
        if relative.count("/") >= MAX_DEPTH:
            raise TooLargeError(
                self._root, f"is nested deeper than the limit of {MAX_DEPTH} levels"
            )


def kind_of(mode: int) -> Kind | None:
    """The kind for a file mode. Devices, pipes and sockets have none, and never travel."""
    kinds: dict[int, Kind] = {stat.S_IFREG: "file", stat.S_IFDIR: "dir", stat.S_IFLNK: "link"}
    return kinds.get(stat.S_IFMT(mode))


def join(parent: str, path: str) -> str:
    return posixpath.normpath(posixpath.join(parent, path))


def is_within(path: str, folder: str) -> bool:
    """Whether a POSIX path is ``folder`` or lies below it, by name alone."""
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def placed(entries: Iterable[Entry], root: str) -> list[Entry]:
    """A tree moved to ``root``. A folder that is already there keeps its own mode."""
    return [
        entry._replace(path=join(root, entry.path))
        for entry in entries
        if (entry.path, entry.kind) != (".", "dir")
    ]


def read_tree(
    root: str | os.PathLike[str], skip: Skip | None = None, *, exact: bool = False
) -> list[Entry]:
    """Read a file or folder, parents first. Only a link from ``root`` to a folder is followed.

    An ``exact`` tree keeps owners and hard links.
    """
    entries, found, tally = [], [], Tally(os.fspath(root))
    groups: dict[tuple[int, int], str] = {}
    for listed in walk(root, skip):
        info, group = listed.status, None
        if exact and listed.kind == "file" and info.st_nlink > 1:
            group = groups.setdefault((info.st_dev, info.st_ino), listed.full)
        is_new = listed.kind == "file" and group in (None, listed.full)
        tally.add(listed.path, info.st_size if is_new else 0)
        found.append((listed, group))
    contents: dict[str | None, bytes] = {}
    for (relative, full, kind, info), group in found:
        with suppress(FileNotFoundError):  # A running process removed it.
            data = contents[full] = contents.get(group) or _read_data(full, kind, info.st_size)
            mode, owner = stat.S_IMODE(info.st_mode), (info.st_uid, info.st_gid) if exact else None
            entries.append(Entry(relative, kind, data, mode, info.st_mtime, owner, group))
    return entries


def without_repeats(entries: Iterable[Entry]) -> Iterator[Entry]:
    """Of the hard links to one file, only the first keeps its data."""
    seen = set()
    for entry in entries:
        yield entry._replace(data=b"") if entry.link_group in seen else entry
        if entry.link_group:
            seen.add(entry.link_group)


def walk(root: str | os.PathLike[str], skip: Skip | None = None) -> Iterator[Listed]:
    """Each entry, with its path from ``root``, in a fixed order."""
    top = os.fspath(root)
    pending = [(".", os.path.join(top, ".") if os.path.isdir(top) else top)]
    while pending:
        relative, full = pending.pop()
        try:
            info = os.lstat(full)
        except FileNotFoundError:
            if relative == ".":
                raise
            continue  # A running process removed it.
        kind = kind_of(info.st_mode)
        if kind is None or (skip and relative != "." and skip(relative, kind)):
            continue
        yield Listed(relative, full, kind, info)
        if kind == "dir":
            names = sorted(names_in(full), reverse=True)
            pending += [(join(relative, name), os.path.join(full, name)) for name in names]


def names_in(folder: str) -> list[str]:
    """What a folder holds: nothing, if a running process has just removed it."""
    try:
        return os.listdir(folder)
    except FileNotFoundError:
        return []


def _read_data(path: str, kind: Kind, size: int) -> bytes:
    if kind != "file":
        return os.fsencode(os.readlink(path)) if kind == "link" else b""

    # A running process may grow the file, or swap it for a pipe that would block.
    def opener(name: str, flags: int) -> int:
        return os.open(name, flags | getattr(os, "O_NONBLOCK", 0))

    with open(path, "rb", opener=opener) as file:
        return file.read(size) or b""
