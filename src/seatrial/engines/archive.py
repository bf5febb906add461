"""Trees as tar archives."""

import io
import os
import posixpath
import tarfile
import time
from collections.abc import Iterable, Iterator
from typing import Any

from seatrial._util.tree import Entry, Tally

_TYPES = {"file": tarfile.REGTYPE, "dir": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}
_BLOCK_BYTES = 64 << 10


def pack(entries: Iterable[Entry]) -> bytes:
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for entry in entries:
            info = tarfile.TarInfo(entry.path.lstrip("/"))
            info.type, info.mode = _TYPES[entry.kind], entry.mode
            info.mtime = int(entry.mtime or time.time())
            if entry.kind == "link":
                info.linkname = os.fsdecode(entry.data)
            elif entry.kind == "file":
                info.size = len(entry.data)
            archive.addfile(info, io.BytesIO(entry.data))
    return buffer.getvalue()


def unpack(chunks: Iterable[bytes], path: str) -> list[Entry]:
    """The tree in the daemon's archive of ``path``. Past a limit, the rest is not fetched."""
    stream = io.BufferedReader(_Joined(iter(chunks)))
    with tarfile.open(fileobj=stream, mode="r|", bufsize=_BLOCK_BYTES) as archive:
        entries = _entries(archive, Tally(path), rooted=True)
    stream.read()  # The connection can be used again only once its reply has ended.
    return entries


def read_archive(data: bytes, *, owners: bool = False) -> list[Entry]:
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return _entries(archive, Tally("The archive"), rooted=False, owners=owners)


def _entries(
    archive: tarfile.TarFile, tally: Tally, *, rooted: bool, owners: bool = False
) -> list[Entry]:
    """If the archive is ``rooted``, paths are taken from its first member."""
    entries: list[Entry] = []
    contents: dict[str, bytes] = {}
    root = ""
    for member in archive:
        root = member.name if rooted and not entries else root
        path = posixpath.relpath(f"/{member.name}", f"/{root}")
        owner = (member.uid, member.gid) if owners else None
        entry = Entry(path, mode=member.mode & 0o7777, mtime=member.mtime, owner=owner)
        linked = contents.get(posixpath.normpath(member.linkname)) if member.islnk() else None
        tally.add(path, member.size + len(linked or b""))
        if member.isdir():
            entries.append(entry._replace(kind="dir"))
        elif member.issym():
            entries.append(entry._replace(kind="link", data=os.fsencode(member.linkname)))
        elif linked is not None or member.isreg():
            file = archive.extractfile(member) if member.isreg() else None
            data = file.read() if file else linked or b""
            contents[posixpath.normpath(member.name)] = data
            entries.append(entry._replace(data=data))
    return entries


class _Joined(io.RawIOBase):
    """Chunks as one file, fetched only as they are read."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks, self._rest = filter(None, chunks), memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        count = min(len(buffer), len(self._rest))
        buffer[:count], self._rest = self._rest[:count], self._rest[count:]
        return count
