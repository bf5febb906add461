"""Zip and tar archives, and single compressed files. Nothing is unpacked to a disk."""

import bz2
import copy
import gzip
import io
import lzma
import tarfile
import zipfile
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from itertools import islice
from typing import Any

from seatrial.gate.deliverables.media.limits import MAX_MEMBERS, MAX_UNPACKED_BYTES, open_zip

Changes = Mapping[str, bytes | None]

_CODECS: dict[bytes, tuple[Any, Callable[[bytes], bytes]]] = {
    b"\x1f\x8b": (gzip.open, partial(gzip.compress, compresslevel=6, mtime=0)),
    b"BZ": (bz2.open, bz2.compress),
    b"\xfd7": (lzma.open, lzma.compress),
}
_OFFICE = ("[Content_Types].xml", "mimetype")


@dataclass(frozen=True, eq=False)
class Archive:
    files: Mapping[str, bytes]
    """A single compressed file has the empty name."""
    write: Callable[[Changes], bytes]
    """The archive with some files changed, or left out where the value is None."""


@lru_cache(maxsize=4)
def read(data: bytes) -> Archive | None:
    with suppress(Exception):  # A reader may raise anything on a damaged file.
        return _zip(data) if data.startswith(b"PK") else _stream(data)
    return None


def _zip(data: bytes) -> Archive | None:
    source = open_zip(data)
    members = [(member, source.read(member)) for member in source.infolist()]
    if any(member.filename in _OFFICE for member, _ in members):
        return None  # The parts of a document are its writer's, and not the answer.

    def write(changes: Changes) -> bytes:
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as target:
            for member, old in members:
                if (content := changes.get(member.filename, old)) is not None:
                    target.writestr(copy.copy(member), content)
        return buffer.getvalue()

    return Archive({m.filename: content for m, content in members if not m.is_dir()}, write)


def _stream(data: bytes) -> Archive | None:
    unpack, pack = _CODECS.get(data[:2], (lambda stream: stream, bytes))
    plain = unpack(io.BytesIO(data)).read(MAX_UNPACKED_BYTES + 1)
    if len(plain) > MAX_UNPACKED_BYTES:
        return None
    if plain[257:262] == b"ustar":
        return _tar(plain, pack)
    is_packed = data[:2] in _CODECS
    return Archive({"": plain}, lambda changes: pack(changes[""] or b"")) if is_packed else None


def _tar(plain: bytes, pack: Callable[[bytes], bytes]) -> Archive | None:
    with tarfile.open(fileobj=io.BytesIO(plain), mode="r:") as source:
        members = list(islice(source, MAX_MEMBERS + 1))
    if len(members) > MAX_MEMBERS or any(member.issparse() for member in members):
        return None
    files = {m.name: plain[m.offset_data : m.offset_data + m.size] for m in members if m.isfile()}

    def write(changes: Changes) -> bytes:
        buffer = io.BytesIO()
        with tarfile.open(fileobj=buffer, mode="w") as target:
            for member in map(copy.copy, members):
                content = changes.get(member.name, files.get(member.name, b""))
                if content is not None:
                    member.size = len(content)
                    target.addfile(member, io.BytesIO(content))
        return pack(buffer.getvalue())

    return Archive(files, write)
