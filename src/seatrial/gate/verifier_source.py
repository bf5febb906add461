"""Finding, in a task's tests, the line that a traceback names or that printed a message."""

import posixpath
import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from seatrial.results import Trial
from seatrial.results.logs import read_log
from seatrial.results.tracebacks import Frame

_CODE = (".py", ".sh", ".bash", ".bats", ".js", ".mjs", ".cjs", ".ts", ".go", ".rb", ".pl")
_MAX_FILES = 200
_INSTALLED = re.compile(r"(site|dist)-packages/|node_modules/|/lib/python\d")
_STRING = re.compile(r"\"((?:[^\"\\]|\\.)*)\"|'((?:[^'\\]|\\.)*)'")
_FILLED_IN = re.compile(r"\$?\{[^}]*\}|\$\([^)]*\)*|\$\w+|%[-.\d]*[sdrf]|\\.")
_MIN_LETTERS = 8
"""Less of a message than this, such as ``FAIL:``, may be printed by any line."""


class Place(NamedTuple):
    file: str
    """Relative to the task folder."""
    line: int
    text: str = ""

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


class VerifierSource:
    def __init__(self, task_path: Path, step: str | None = None) -> None:
        self._path = task_path
        self._folders = ["tests", *([f"steps/{step}/tests"] if step else [])]

    @classmethod
    def of(cls, trial: Trial) -> "VerifierSource":
        return cls(trial.task_path, trial.parts[-1].step)

    @cached_property
    def files(self) -> Mapping[str, tuple[str, list[str]]]:
        """By its path below /tests, each file's path in the task and its lines."""
        found = {}
        for folder in self._folders:
            paths = sorted(p for p in (self._path / folder).rglob("*") if p.suffix in _CODE)
            for path in paths[:_MAX_FILES]:
                name = path.relative_to(self._path / folder).as_posix()
                file = f"{folder}/{name}"
                found[name] = file, read_log(self._path, file).split("\n")
        return found

    def places(self, frames: Iterable[Frame]) -> tuple[Place, ...]:
        """Those of the frames that are in the task's tests."""
        places = []
        for frame in frames:
            file, lines = self.files.get(self._name_of(frame.path), ("", []))
            if 0 < frame.line <= len(lines):
                places.append(Place(file, frame.line, lines[frame.line - 1].strip()))
        return tuple(places)

    def printing(self, message: str) -> tuple[Place, ...]:
        """The line whose strings make up most of a message, if one line stands out."""
        scores: dict[Place, int] = {}
        for place, pieces in self._strings:
            if all(piece in message for piece in pieces):
                scores[place] = max(scores.get(place, 0), sum(map(len, pieces)))
        most = max(scores.values(), default=0)
        best = tuple(place for place, score in scores.items() if score == most)
        return best if len(best) == 1 else ()

    def _name_of(self, printed: str) -> str:
        """pytest prints paths from its working folder, and a script may copy its tests."""
        path = posixpath.normpath(printed)
        if _INSTALLED.search(path):
            return ""
        below = path.rpartition("tests/")[2]
        if below in self.files and ("tests/" in path or not path.startswith(("/", ".."))):
            return below
        name = posixpath.basename(path)
        return name if "test" in name else ""

    @cached_property
    def _strings(self) -> list[tuple[Place, list[str]]]:
        """The fixed pieces of each string that is long enough to be told from others."""
        found = []
        for file, lines in self.files.values():
            for number, line in enumerate(lines, 1):
                if len(line) > 1000 or line.lstrip().startswith("#"):
                    continue
                for double, single in _STRING.findall(line):
                    pieces = [piece.strip() for piece in _FILLED_IN.split(double or single)]
                    fixed = " ".join(filter(None, pieces))
                    if " " in fixed and sum(map(str.isalpha, fixed)) >= _MIN_LETTERS:
                        found.append((Place(file, number, line.strip()), pieces))
        return found
