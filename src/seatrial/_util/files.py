"""Reading and writing files on the host."""

import codecs
import json
import os
import re
import secrets
import tomllib
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from seatrial._util.errors import SeatrialError
from seatrial._util.tree import Entry

MAX_TEXT_BYTES = 256 << 20

_SNAPSHOT = "seatrial-snapshot-of-"

# UTF-32's little-endian mark begins with UTF-16's, so it comes first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


class UnreadableError(SeatrialError):
    """A file that cannot be read as text."""

    def __init__(self, path: Path, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = path, cause, line

    def __str__(self) -> str:
        return f"{short_path(self.path)}{f':{self.line}' if self.line else ''}: {self.cause}"


def encoding_of(data: bytes) -> str:
    """The encoding that a byte-order mark declares, else UTF-8."""
    return next((name for mark, name in _BYTE_ORDER_MARKS if data.startswith(mark)), "utf-8")


def read_text(path: Path) -> str:
    """A text file as a person saved it: any byte-order mark, any line endings."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            limit = f"the limit of {MAX_TEXT_BYTES >> 20} MB for a text file"
            raise UnreadableError(path, f"This is larger than {limit}. Make it smaller.")
        data = path.read_bytes()
        text = data.decode(encoding_of(data))
    except OSError as error:
        raise UnreadableError(path, f"{error.strerror}. Check the path and its mode.") from error
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UnreadableError(path, "This is not UTF-8 text. Save it as UTF-8.", line) from error
    if "\0" in text:
        raise UnreadableError(path, "This is binary data or UTF-16 text. Save it as UTF-8.")
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        cause = f"This is not valid TOML: {error}.{look_alike(text, str(error))} Correct it."
        raise UnreadableError(path, cause) from error


def look_alike(text: str, report: str) -> str:
    """A sentence on the character where a TOML error lies, if it only passes for a plain one."""
    place = re.search(r"\(at line (\d+), column (\d+)\)$", report)
    found = text.split("\n")[int(place[1]) - 1][int(place[2]) - 1 :][:1] if place else ""
    if found.isascii():
        return ""
    return f" It has a {unicodedata.name(found, 'special character').lower()} there."


def require_version(path: Path, found: object, newest: int) -> None:
    """Refuse one of our own files when a later Seatrial wrote it."""
    if not isinstance(found, int):
        raise SeatrialError(
            f"{path}: its format version is {found!r}, which is not a whole number. "
            f"Write it as {newest}."
        )
    if found > newest:
        raise SeatrialError(
            f"{path}: its format version is {found!r}, and this Seatrial reads up to {newest}. "
            "Upgrade Seatrial."
        )


def write_atomic(path: Path, data: str | bytes) -> None:
    """Replace a file in one step, so that a reader or a crash never meets half of it."""
    with _naming(path), drafted(path, data) as draft:
        draft.replace(path)


@contextmanager
def drafted(path: Path, data: str | bytes) -> Iterator[Path]:
    """A hidden file beside ``path``, to rename into its place. Otherwise it is removed."""
    draft = path.with_name(f".{secrets.token_hex(6)}.tmp")
    try:
        draft.write_bytes(data.encode(errors="replace") if isinstance(data, str) else data)
        yield draft
    finally:
        with suppress(OSError):
            draft.unlink()


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    """The system's error for a failed write names no file, or only a draft."""
    try:
        yield
    except OSError as error:
        raise OSError(error.errno, error.strerror, short_path(path)) from error


def write_json(path: Path, value: object) -> None:
    write_atomic(path, json.dumps(value, indent=2) + "\n")


def absolute(path: Path) -> Path:
    """An absolute path with no ``..``. Links stay, since a link's name may be the task's."""
    return Path(os.path.normpath(path.absolute()))


def is_inside(path: Path, folder: Path) -> bool:
    """Whether a path is ``folder`` or lies below it, once all links are followed."""
    return Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder))


def in_snapshot(root: Path, path: Path) -> Path:
    """Where a snapshot in the folder ``root`` keeps its copy of an absolute path."""
    return root.joinpath(_SNAPSHOT + quote(path.anchor, safe=""), *path.parts[1:])


def origin_of(path: Path) -> Path:
    """What a path in a snapshot is a copy of. Any other path is its own origin."""
    for number, part in enumerate(path.parts):
        if part.startswith(_SNAPSHOT):
            return Path(unquote(part.removeprefix(_SNAPSHOT)), *path.parts[number + 1 :])
    return path


def with_origins(text: str, copy: Path) -> str:
    """Text that quotes paths in the snapshot that holds ``copy``, with their origins instead."""
    root = next((folder for folder in copy.parents if folder.name.startswith(_SNAPSHOT)), None)
    if root is None:
        return text
    return text.replace(str(root.resolve()), "").replace(str(root), "")


def short_path(path: Path) -> str:
    """A path as a user would type it: relative when it is below the working folder."""
    path = origin_of(path)
    try:
        return path.absolute().relative_to(Path.cwd()).as_posix()
    except (ValueError, OSError):  # The working folder may have been removed.
        return str(path)


def append_lines(file: Path, lines: Iterable[str]) -> None:
    """In one unbuffered write, so that two writers cannot mix. A cut-off line is ended first."""
    is_cut_off = file.exists() and file.read_bytes()[-1:] not in (b"", b"\n")
    data = "".join(f"{line}\n" for line in (["", *lines] if is_cut_off else lines)).encode()
    with _naming(file), file.open("ab", buffering=0) as stream:
        written = stream.write(data)
        try:
            while written < len(data):  # A disk that fills takes a part, and refuses the rest.
                written += stream.write(data[written:])
        except OSError:
            stream.truncate(stream.tell() - written)
            raise


def create_tree(root: Path, entries: Iterable[Entry]) -> None:
    """Write new files below ``root``: all of them, or none. Folders that exist keep their modes."""
    with removed_on_failure() as made:
        make_folders(root, made)
        for entry in entries:
            with _naming(root / entry.path):
                _create(root / entry.path, entry, made)


def _create(target: Path, entry: Entry, made: list[Path]) -> None:
    if entry.kind == "link":
        target.symlink_to(os.fsdecode(entry.data))
        made.append(target)
    elif entry.kind == "file":
        with target.open("xb") as file:
            made.append(target)
            file.write(entry.data)
        target.chmod(entry.mode)
    elif not target.is_dir():
        make_folders(target, made)
        target.chmod(entry.mode | 0o700)


def make_folders(folder: Path, made: list[Path]) -> None:
    """Make a folder and those above it, and add the new ones to ``made``."""
    for one in (*reversed(folder.parents), folder):
        if not one.is_dir():
            one.mkdir(exist_ok=True)
            made.append(one)


@contextmanager
def removed_on_failure() -> Iterator[list[Path]]:
    """A list for the files and folders that the block makes, which go again if it fails."""
    made: list[Path] = []
    try:
        yield made
    except BaseException:
        for path in reversed(made):
            with suppress(OSError):
                (os.rmdir if path.is_dir() and not path.is_symlink() else os.unlink)(path)
        raise
