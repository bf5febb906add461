"""Working out, from listings of a container's folders, how to undo what was done in it."""

import os
import posixpath
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from seatrial._util.tree import is_within

_MAX_KEPT_BYTES, _MAX_KEPT_FILES = 24 << 20, 3_000
"""The copies lie in /dev, which has 64 MB, and count as the container's memory."""
_OF_THE_DAEMON = ("/etc/hostname", "/etc/hosts", "/etc/resolv.conf")
"""Docker sets their owner again whenever it copies a file in or out."""


class Row(NamedTuple):
    """What ``find`` says of one path."""

    kind: str
    mode: str
    owner: str
    links: int
    size: int
    modified: float
    changed: float


Listing = Mapping[str, Mapping[str, Row]]
"""For each folder that was listed, all that it holds, by path."""


@dataclass
class Undo:
    remove: list[str] = field(default_factory=list)
    put_back: list[str] = field(default_factory=list)
    folders: set[str] = field(default_factory=set)
    """Those to be given their old mode, owner and time."""
    unknown: list[str] = field(default_factory=list)
    """What changed, and was not listed or copied beforehand."""


def read_listing(text: bytes) -> Listing:
    """Raises `ValueError` or `KeyError` for a name that holds a line break."""
    listing: dict[str, dict[str, Row]] = {}
    for line in os.fsdecode(text).split("\n")[:-1]:
        if line.startswith("in /"):
            listing[line[3:]] = {}
            continue
        kind, mode, owner, links, size, modified, changed, path = line.split(" ", 7)
        row = Row(kind, mode, owner, int(links), int(size), float(modified), float(changed))
        listing[path[: path.rindex("/")] or "/"][path] = row
    return listing


@dataclass(frozen=True)
class Baseline:
    listing: Listing
    kept: Collection[str]
    """The files and trees of which there is a copy."""

    @classmethod
    def keeping(cls, listing: Listing, wanted: Iterable[str]) -> "Baseline":
        """With copies of as many of ``wanted`` as fit, in that order."""
        kept, size, count = list[str](), 0, 0
        for path in wanted:
            rows = list(_tree(listing, path))
            if not rows or None in rows or any(is_within(path, other) for other in kept):
                continue
            more = sum(row.size for row in rows if row)
            if size + more <= _MAX_KEPT_BYTES and count + len(rows) <= _MAX_KEPT_FILES:
                kept = [*(other for other in kept if not is_within(other, path)), path]
                size, count = size + more, count + len(rows)
        return cls(listing, kept)

    def can_undo(self, path: str) -> bool:
        """Whether a write to this path could be undone."""
        if self._is_kept(path):
            return True
        while (folder := posixpath.dirname(path)) not in self.listing:
            path = folder
        return path not in self.listing[folder]

    def undo(self, now: Listing) -> Undo:
        undo, listed_at = Undo(), self.listing["/"]["/.seatrial-listing"].changed
        for folder in sorted(now):
            if any(is_within(folder, path) for path in undo.remove):
                continue
            if folder in self.listing:
                self._compare(self.listing[folder], now[folder], undo)
            elif _has_changed(now, folder, listed_at):
                undo.unknown.append(folder)
        undo.folders |= {posixpath.dirname(path) for path in (*undo.remove, *undo.put_back)}
        # A mount such as /dev/shm has no row of its own.
        undo.folders = {f for f in undo.folders if f in self.listing.get(posixpath.dirname(f), ())}
        # Bytecode is kept between attempts, and tells sources apart only by second and size.
        sources = (path for path in undo.remove if path.endswith(".py"))
        undo.remove += {
            f"{posixpath.dirname(p)}/__pycache__" for p in sources if "/lib/python" in p
        }
        return undo

    def _compare(self, before: Mapping[str, Row], now: Mapping[str, Row], undo: Undo) -> None:
        for path in sorted({*before, *now}):
            old, new = before.get(path), now.get(path)
            if old == new or path in ("/proc", "/sys", "/dev"):
                continue
            if old and new and path in _OF_THE_DAEMON and old[:-1] == new[:-1]:
                continue
            if old and new and old.kind == new.kind == "d":
                if (old.mode, old.owner, old.modified) != (new.mode, new.owner, new.modified):
                    undo.folders.add(path)
                continue
            if new:
                undo.remove.append(path)
            if old and path != "/.seatrial-listing":
                is_linked = any(
                    r and r.kind != "d" and r.links > 1 for r in _tree(self.listing, path)
                )
                can_copy = self._is_kept(path) and not is_linked
                (undo.put_back if can_copy else undo.unknown).append(path)

    def _is_kept(self, path: str) -> bool:
        return any(is_within(path, top) for top in self.kept)


def _tree(listing: Listing, path: str) -> Iterator[Row | None]:
    """None stands for a folder that was not listed."""
    if row := listing.get(posixpath.dirname(path), {}).get(path):
        yield row
        if row.kind == "d" and path not in listing:
            yield None
        for child in listing.get(path, ()):
            yield from _tree(listing, child)


def _has_changed(now: Listing, folder: str, since: float) -> bool:
    """For one with no earlier listing. Overlayfs touches a folder for any change below it."""
    if any(row.changed > since and row.kind != "d" for row in now[folder].values()):
        return True
    own = now.get(posixpath.dirname(folder), {}).get(folder)
    # In Python's library, the name that it gained is that of a folder of bytecode.
    return own is not None and own.modified > since and "/lib/python" not in folder
