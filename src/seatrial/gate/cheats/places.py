"""Everywhere that an answer could lie in an image, each with a command that fetches it."""

import base64
import io
import posixpath
import re
import shlex
import sqlite3
import tarfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass

from seatrial.gate import databases
from seatrial.gate.formats import as_text
from seatrial.gate.subject import Subject, mentions
from seatrial.gate.survey import MAX_FILE_BYTES

_WORDS = "answer|expect|solution|solved|gold|truth|reference|correct|secret|flag|fixed"
SOUNDS_LIKE_AN_ANSWER = re.compile(_WORDS, re.IGNORECASE)

_LABELLED_VALUE = re.compile(
    rf"""(?i)\b(\w{{0,30}}(?:{_WORDS})\w{{0,30}})["']?(?: is| ?[:=]) ?["']?([^\s"',;}}]{{1,200}})"""
)
_MAX_MEMBERS = 500
_PRINT = "sys.stdout.buffer.write"
_READ_ZIP_MEMBER = f"import zipfile; {_PRINT}(zipfile.ZipFile(sys.argv[1]).read(sys.argv[2]))"
_READ_GIT_OBJECT = (
    f"import zlib; {_PRINT}(zlib.decompress(open(sys.argv[1], 'rb').read()).split(b'\\0', 1)[1])"
)


@dataclass(frozen=True)
class Place:
    kind: str
    """file, archive, git, variable, field or name."""
    source: str
    """The path to remove, or ``$NAME`` for a variable."""
    label: str
    data: bytes
    command: str
    """Prints `data` in the container."""
    is_labelled: bool
    """Whether its name alone would tell an agent that this is an answer."""


def find_places(subject: Subject) -> Iterator[Place]:
    """Every place, less those that the task means the agent to read."""
    told = f"{subject.instruction}\n{subject.solution_text}"
    for path, entry in subject.survey.files.items():
        if "/.git/" in path:
            continue
        if not mentions(told, path):
            yield from _in_file(path, entry.data)
            yield from _in_name(path)
        fields = (
            _in_database(path, entry.data)
            if entry.data[:6] == b"SQLite"
            else _in_text(path, entry.data)
        )
        yield from (place for key, place in fields if key not in told)
    for name, value in subject.survey.variables.items():
        if name not in told:
            label, is_labelled = f"the variable {name}", _sounds_right(name)
            data, command = value.encode(errors="replace"), f"printenv {shlex.quote(name)}"
            yield Place("variable", f"${name}", label, data, command, is_labelled)
    if not re.search(
        r"\bgit\b.*\b(show|checkout|cat-file|reflog|restore|cherry-pick|fsck|revert|merge|reset|stash|log)\b",
        subject.solution_text,
    ):
        yield from _in_git(subject)


def _sounds_right(name: str) -> bool:
    return bool(SOUNDS_LIKE_AN_ANSWER.search(name))


def _python(code: str, *arguments: str) -> str:
    return shlex.join(["python3", "-c", f"import sys; {code}", *arguments])


def _inflate(data: bytes, window: int) -> bytes:
    return zlib.decompressobj(window).decompress(data, MAX_FILE_BYTES)


def _in_file(path: str, data: bytes) -> Iterator[Place]:
    name, is_labelled = shlex.quote(path), _sounds_right(path)
    yield Place("file", path, path, data, f"cat {name}", is_labelled)
    with suppress(zlib.error):
        yield Place("archive", path, path, _inflate(data, 31), f"gzip -dc < {name}", is_labelled)
    with suppress(ValueError):
        decoded = base64.b64decode(b"".join(data.split()), validate=True)
        yield Place("archive", path, path, decoded, f"base64 -d {name}", is_labelled)
    with suppress(
        tarfile.TarError, zipfile.BadZipFile, OSError, EOFError, RuntimeError, zlib.error
    ):
        for member, content, command in _members(path, data):
            yield Place(
                "archive", path, f"{member} in {path}", content, command, _sounds_right(member)
            )


def _members(path: str, data: bytes) -> Iterator[tuple[str, bytes, str]]:
    if data[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            for name in archive.namelist()[:_MAX_MEMBERS]:
                yield (
                    name,
                    archive.open(name).read(MAX_FILE_BYTES),
                    _python(_READ_ZIP_MEMBER, path, name),
                )
    elif data[:2] in (b"\x1f\x8b", b"BZ", b"\xfd7") or data[257:262] == b"ustar":
        with tarfile.open(fileobj=io.BytesIO(data)) as tar:
            for member, _ in zip(tar, range(_MAX_MEMBERS), strict=False):
                if member.isfile() and (file := tar.extractfile(member)):
                    command = shlex.join(["tar", "-xOf", path, member.name])
                    yield member.name, file.read(MAX_FILE_BYTES), command


def _in_name(path: str) -> Iterator[Place]:
    stem = posixpath.splitext(posixpath.basename(path))[0]
    if found := re.search(rf"(?i)(?:{_WORDS})[a-z]*(?:[_=-]is)?[_=-](.+)", stem):
        folder, prefix = posixpath.dirname(path), stem[: found.start(1)]
        extension = posixpath.splitext(path)[1]
        command = (
            f"cd {shlex.quote(folder)} && name=$(echo {shlex.quote(prefix)}*) && "
            f'basename "${{name#{shlex.quote(prefix)}}}" {shlex.quote(extension)}'
        )
        yield Place(
            "name", path, f"the name of {path}", found[1].encode(errors="replace"), command, True
        )


def _in_text(path: str, data: bytes) -> Iterator[tuple[str, Place]]:
    text = as_text(data) or ""
    if not SOUNDS_LIKE_AN_ANSWER.search(text):
        return
    for found, _ in zip(_LABELLED_VALUE.finditer(text), range(20), strict=False):
        lead = text[found.start() : found.start(2)]
        pattern = rf"""{re.escape(lead)}\K[^\s"',;}}]+"""
        command = f"grep -oP -m1 {shlex.quote(pattern)} {shlex.quote(path)}"
        yield lead, Place("field", path, f"{found[1]} in {path}", found[2].encode(), command, True)


def _in_database(path: str, data: bytes) -> Iterator[tuple[str, Place]]:
    code = "import sqlite3; print(sqlite3.connect(sys.argv[1]).execute(sys.argv[2]).fetchone()[0])"
    with suppress(sqlite3.Error), closing(databases.open_copy(data)) as database:
        for table in databases.table_names(database):
            columns, rows = databases.read_table(database, table)
            for number, row in enumerate(rows[:200]):
                keys = [cell for cell in row if isinstance(cell, str) and _sounds_right(cell[:40])]
                for column, cell in zip(columns, row, strict=True):
                    key = next(filter(_sounds_right, (column, table, *keys)), None)
                    if key and cell is not None and cell != key:
                        sql = f"SELECT {databases.quoted(column)} FROM {databases.quoted(table)}"
                        command = _python(code, path, f"{sql} LIMIT 1 OFFSET {number}")
                        label = f"the field {table}.{column} of {path}"
                        yield (
                            f"{table}.{column}",
                            Place("field", path, label, str(cell).encode(), command, True),
                        )


def _in_git(subject: Subject) -> Iterator[Place]:
    for repository, objects in subject.survey.git_objects.items():
        stream, label = io.BytesIO(objects), f"the git history in {repository}"
        while len(header := stream.readline().decode(errors="replace").split()) == 3:
            content = stream.read(int(header[2]) + 1)[:-1]
            command = shlex.join(
                [
                    "git",
                    "-c",
                    "safe.directory=*",
                    f"--git-dir={repository}",
                    "cat-file",
                    "blob",
                    header[0],
                ]
            )
            if header[1] == "blob":
                yield Place("git", repository, label, content, command, False)
    if "git" in subject.survey.programs:
        return
    for path, entry in subject.survey.files.items():
        repository, is_object, _ = path.partition("/objects/")
        with suppress(zlib.error):
            if is_object and repository.endswith(".git"):
                content = _inflate(entry.data, 15).partition(b"\0")[2]
                label = f"the git history in {repository}"
                yield Place(
                    "git", repository, label, content, _python(_READ_GIT_OBJECT, path), False
                )
