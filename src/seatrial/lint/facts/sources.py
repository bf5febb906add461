"""A task's files as text, read once and within limits."""

import os
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from seatrial._util.files import encoding_of, origin_of
from seatrial.task.loader import link_fault
from seatrial.task.problems import Problem

MAX_FILE_BYTES = 1 << 20
MAX_SEARCHED_BYTES = 16 << 20
HEADER_BYTES = 4 << 10
MAX_FILES = 20_000

_NEVER_READ = {
    ".git",
    "__pycache__",
    "node_modules",
    ".venv",
    ".ipynb_checkpoints",
    ".pytest_cache",
}
_DISMISSAL = re.compile(r"(#|//|<!--|--)\s*seatrial:\s*ignore\b(?:\[([^\]]*)\])?(.*)")


class Place(NamedTuple):
    file: str
    line: int | None = None


class Dismissal(NamedTuple):
    """A comment such as ``# seatrial: ignore[fixed-sleep] The lock expires after 2 s.``"""

    line: int
    rules: tuple[str, ...]
    reason: str
    stands_alone: bool

    def covers(self, line: int | None) -> bool:
        return line == self.line or (self.stands_alone and line == self.line + 1)


@dataclass(frozen=True)
class Source:
    name: str
    text: str
    """With LF line endings, however it was saved."""
    encoding: str = "utf-8"
    has_crlf: bool = False
    """Or CR alone ends its lines."""

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def line(self, number: int | None) -> str:
        return self.lines[number - 1] if number and number <= len(self.lines) else ""


class Sources:
    """The files of one task, by their relative POSIX names. No link is followed out of it."""

    def __init__(self, root: Path) -> None:
        self.root, self._roots = root, dict.fromkeys([root, origin_of(root)])
        self.sizes: dict[str, int] = {}
        self.folders: set[str] = set()
        self.bad_links: dict[str, str] = {}
        self.unreadable: dict[str, Problem] = {}
        """Files that should have been text, and why they could not be read."""
        self.unanalysed: dict[str, Problem] = {}
        """Files that are sound, but that lint could read only in part."""
        self.is_cut_short = False
        self._read: dict[str, Source | None] = {}
        self._list()

    def __contains__(self, name: str) -> bool:
        return name in self.sizes

    def below(self, folder: str) -> list[str]:
        prefix = f"{folder}/"
        return [name for name in self.sizes if name.startswith(prefix)]

    def read(self, name: str) -> Source | None:
        """A file that must be text. If it is there and is not, `unreadable` says why."""
        if name not in self._read:
            self._read[name] = self._decode(name) if name in self else None
        return self._read[name]

    def head(self, name: str, size: int = MAX_FILE_BYTES) -> bytes:
        """As much of any file as lint looks at."""
        try:
            with (self.root / name).open("rb") as file:
                return file.read(size)
        except OSError:
            return b""

    def are_same(self, one: str, other: str) -> bool:
        return self.sizes[one] == self.sizes[other] and self.head(one) == self.head(other)

    def searchable(self, names: list[str]) -> dict[str, str]:
        """The text in any files, smallest first, and past the limit only their headers."""
        texts, total = {}, 0
        for name in sorted(names, key=self.sizes.__getitem__):
            total += min(self.sizes[name], MAX_FILE_BYTES)
            data = self.head(name, HEADER_BYTES if total > MAX_SEARCHED_BYTES else MAX_FILE_BYTES)
            texts[name] = data.decode(encoding_of(data), "replace")
        return texts

    def dismissals(self, name: str) -> list[Dismissal]:
        source = self._read.get(name)
        if not source or "seatrial:" not in source.text:
            return []
        matches = ((n, line, _DISMISSAL.search(line)) for n, line in enumerate(source.lines, 1))
        return [
            Dismissal(
                number,
                tuple((match[2] or "").replace(",", " ").split()),
                match[3].strip().removesuffix("-->").strip(" :-"),
                stands_alone=not line[: match.start()].strip(),
            )
            for number, line, match in matches
            if match
        ]

    def already_read(self) -> list[Source]:
        return [source for source in self._read.values() if source]

    def columns(self, place: Place, subject: str) -> tuple[int | None, int | None]:
        """Where on its line a subject is written, or else the whole line."""
        source = self._read.get(place.file)
        line = source.line(place.line) if source else ""
        for mark in (subject, subject.rpartition("/")[2], line.strip()):
            if mark and (start := _start_of(mark, line)) is not None:
                return start + 1, start + len(mark) + 1
        return None, None

    def _decode(self, name: str) -> Source | None:
        if self.sizes[name] > MAX_FILE_BYTES:
            size = f"{self.sizes[name] / (1 << 20):.1f} MB"
            advice = "Move its data to a data file."
            self._refuse(name, f"This file is {size}, and lint reads up to 1 MB. {advice}")
            return None
        try:
            data = (self.root / name).read_bytes()
        except OSError as error:
            self._refuse(name, f"{error.strerror}. Make the file readable.")
            return None
        encoding = encoding_of(data)
        text = data.decode(encoding, "replace")
        if "\0" in text:
            self._refuse(name, "This is binary data, not text. Save it as UTF-8.")
            return None
        self._check_encoding(name, data, encoding)
        has_crlf = "\r\n" in text or ("\r" in text and "\n" not in text)
        return Source(name, text.replace("\r\n", "\n").replace("\r", "\n"), encoding, has_crlf)

    def _check_encoding(self, name: str, data: bytes, encoding: str) -> None:
        try:
            data.decode(encoding)
        except UnicodeDecodeError as error:
            if not re.match(rb"(.*\n)?#.*coding[:=]", data):  # Python lets a file name its own.
                line = data.count(b"\n", 0, error.start) + 1
                self._refuse(name, "This is not UTF-8 text. Save it as UTF-8.", line)

    def _refuse(self, name: str, message: str, line: int | None = None) -> None:
        self.unreadable[name] = Problem(name, message, line)

    def _list(self) -> None:
        pending = [""]
        # Nearest first, so that a huge folder of data cannot crowd out the task's own files.
        for folder in pending:
            for entry in self._entries(folder):
                name = f"{folder}{entry.name}"
                if fault := self._link_fault(name):
                    self.bad_links[name] = fault
                elif entry.is_dir():
                    self.folders.add(name)
                    pending += [] if entry.name in _NEVER_READ else [f"{name}/"]
                elif entry.is_file():
                    self.sizes[name] = entry.stat().st_size
                if len(self.sizes) + len(self.folders) >= MAX_FILES:
                    message = f"The task has over {MAX_FILES:,} files, and lint saw only that many."
                    self.unanalysed[folder] = Problem(folder.rstrip("/") or ".", message)
                    self.is_cut_short = True
                    return

    def _link_fault(self, name: str) -> str | None:
        """A snapshot holds a copy where the task has a link out, and lint must still report it."""
        for root in self._roots:
            if os.path.islink(f"{root}/{name}"):  # noqa: PTH114 - it runs for every file
                return link_fault(root, root / name)
        return None

    def _entries(self, folder: str) -> list[os.DirEntry[str]]:
        try:
            with os.scandir(self.root / folder) as entries:
                return sorted(entries, key=lambda entry: entry.name)
        except OSError as error:
            self._refuse(folder.rstrip("/") or ".", f"{error.strerror}. Make the folder readable.")
            return []


def _start_of(mark: str, line: str) -> int | None:
    """Where some text first stands with no letter, digit or underscore beside it."""
    start = -1
    while (start := line.find(mark, start + 1)) >= 0:
        end = start + len(mark)
        if not re.search(r"\w", line[start - 1 : start] + line[end : end + 1]):
            return start
    return None
