"""Trees as tar archives."""

import io
import os
import posixpath
import tarfile
import time
from collections.abc import Iterable
from tempfile import SpooledTemporaryFile
from typing import IO

from seatrial.tree import MAX_TRANSFER_BYTES, Entry, TooLargeError

_TYPES = {"file": tarfile.REGTYPE, "dir": tarfile.DIRTYPE, "link": tarfile.SYMTYPE}
_IN_MEMORY_BYTES = 16 << 20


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
    """The tree in the daemon's archive of ``path``."""
    with SpooledTemporaryFile(_IN_MEMORY_BYTES) as file:
        for chunk in chunks:
            file.write(chunk)
            if file.tell() > MAX_TRANSFER_BYTES:
                raise TooLargeError(path)
        file.seek(0)
        return read_archive(file, rooted=True)


def read_archive(file: IO[bytes], *, rooted: bool) -> list[Entry]:
    """An archive's entries. If it is ``rooted``, paths are taken from its first member."""
    entries = []
    with tarfile.open(fileobj=file) as archive:
        members = archive.getmembers()
        root = members[0].name if rooted and members else ""
        for member in members:
            path = posixpath.relpath(f"/{member.name}", f"/{root}")
            entry = Entry(path, mode=member.mode & 0o7777, mtime=member.mtime)
            if member.isdir():
                entries.append(entry._replace(kind="dir"))
            elif member.issym():
                entries.append(entry._replace(kind="link", data=os.fsencode(member.linkname)))
            elif content := archive.extractfile(member):
                entries.append(entry._replace(data=content.read()))
    return entries
