"""Folders that travel to workers, and are kept there under a hash of their content."""

import os
import tempfile
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, is_inside, short_path
from seatrial._util.hashes import hash_text, hash_tree
from seatrial._util.tree import Entry, Kind, join, read_tree
from seatrial.cache.usage import mark_used
from seatrial.task.contents import PARTS


@dataclass(frozen=True)
class SentFolder:
    """A folder on the client. What is hidden at its top, such as ``.env``, stays there."""

    path: Path
    digest: str
    """Of exactly what is sent. `hash_task` leaves out files that only a notebook reads."""
    followed: tuple[str, ...] = ()
    """Links at its top that travel as what they lead to."""

    @classmethod
    def of(cls, path: Path, follow: Collection[str] = PARTS) -> "SentFolder":
        path = absolute(path)
        followed = tuple(name for name in follow if _leads_out(path / name))
        hashes = [hash_tree(path, _stays), *(hash_tree((path / n).resolve()) for n in followed)]
        digest = hash_text(ascii((path.name, hashes)))[:32]
        return cls(path, digest, followed)

    def read(self) -> list[Entry]:
        entries = [e for e in read_tree(self.path, _stays) if e.path not in self.followed]
        for name in self.followed:
            tree = read_tree((self.path / name).resolve())
            entries += [entry._replace(path=join(name, entry.path)) for entry in tree]
        if SentFolder.of(self.path, self.followed) != self:
            raise SeatrialError(
                f"{short_path(self.path)} changed before it was sent to a worker. Run it again."
            )
        return entries


class FolderStore:
    """A worker's copies. Several workers may share one."""

    def __init__(self, cache_dir: Path, scratch: Path) -> None:
        self._cache_dir, self._scratch = cache_dir, scratch
        self._home = cache_dir / "cluster" / "folders"
        self._home.mkdir(parents=True, exist_ok=True, mode=0o700)

    def path(self, folder: SentFolder) -> Path:
        return self._home / folder.digest / folder.path.name

    def has(self, folder: SentFolder) -> bool:
        mark_used(self._cache_dir, self.path(folder).parent)
        return self.path(folder).is_dir()

    def add(self, folder: SentFolder, entries: Sequence[Entry]) -> None:
        draft = Path(tempfile.mkdtemp(dir=self._scratch))
        _write_exactly(entries, draft / folder.path.name)
        try:
            draft.rename(self.path(folder).parent)
        except OSError:
            if not self.has(folder):  # Else another worker was quicker.
                raise


def _stays(relative: str, kind: Kind) -> bool:
    return "/" not in relative and (relative[0] == "." or (relative, kind) == ("jobs", "dir"))


def _leads_out(link: Path) -> bool:
    return link.is_symlink() and link.exists() and not is_inside(link, link.parent)


def _write_exactly(entries: Sequence[Entry], root: Path) -> None:
    """Modes and links are kept as they are, so that a task has one checksum everywhere."""
    for entry in entries:
        if entry.kind == "dir":
            (root / entry.path).mkdir()
        elif entry.kind == "file":
            (root / entry.path).write_bytes(entry.data)
        else:
            (root / entry.path).symlink_to(os.fsdecode(entry.data))
    for entry in reversed(entries):
        if entry.kind != "link":
            (root / entry.path).chmod(entry.mode)
            os.utime(root / entry.path, (entry.mtime or 0, entry.mtime or 0))
