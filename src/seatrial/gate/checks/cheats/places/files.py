"""A file's content, whatever is packed in it, and its name."""

import base64
import io
import lzma
import posixpath
import re
import shlex
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress

from seatrial.gate.checks.cheats.places.place import (
    ANSWER_WORDS,
    HidingPlace,
    python_command,
    sounds_like_an_answer,
    unread,
)
from seatrial.gate.deliverables.priorities import MAX_FILE_BYTES, MAX_FILES, MAX_TOTAL_BYTES

_READ_ZIP_MEMBER = (
    "import zipfile; sys.stdout.buffer.write(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))"
)
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(OSError, EOFError, RuntimeError, ValueError),
)


def in_file(path: str, data: bytes) -> Iterator[HidingPlace]:
    name, is_labelled = shlex.quote(path), sounds_like_an_answer(path)
    yield HidingPlace("file", path, path, data, f"cat {name}", is_labelled)
    room = MAX_TOTAL_BYTES
    with suppress(*_DAMAGE):
        for number, (member, content, command) in enumerate(_members(path, data)):
            room -= len(content)
            if room < 0 or number == MAX_FILES:
                yield unread(path)
                break
            label, is_telling = f"{member} in {path}", sounds_like_an_answer(member)
            yield HidingPlace("archive", path, label, content, command, is_telling)
    with suppress(zlib.error):
        inflated = zlib.decompressobj(31).decompress(data, MAX_FILE_BYTES)
        yield HidingPlace("archive", path, path, inflated, f"gzip -dc < {name}", is_labelled)
    with suppress(ValueError):
        decoded = base64.b64decode(b"".join(data.split()), validate=True)
        yield HidingPlace("archive", path, path, decoded, f"base64 -di {name}", is_labelled)


def _members(path: str, data: bytes) -> Iterator[tuple[str, bytes, str]]:
    if data[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist():
                command = python_command(_READ_ZIP_MEMBER, path, name)
                yield name, archive.open(name).read(MAX_FILE_BYTES), command
    elif data[:2] in (b"\x1f\x8b", b"BZ", b"\xfd7") or data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member in tar:
                if member.isfile() and (file := tar.extractfile(member)):
                    command = shlex.join(["tar", "-xOf", path, "--", member.name])
                    yield member.name, file.read(MAX_FILE_BYTES), command


def in_name(path: str) -> Iterator[HidingPlace]:
    folder, name = posixpath.split(path)
    stem, extension = posixpath.splitext(name)
    if found := re.search(rf"(?i)(?:{ANSWER_WORDS})[a-z]*(?:[_=-]is)?[_=-](.+)", stem):
        prefix = shlex.quote(stem[: found.start(1)])
        command = (
            f"cd {shlex.quote(folder)} && name=$(echo {prefix}*) && "
            f'basename -- "${{name#{prefix}}}" {shlex.quote(extension)}'
        )
        data = found[1].encode(errors="replace")
        yield HidingPlace("name", path, f"the name of {path}", data, command, True)
