"""A task as its cheats, mutants and variants see it: what is delivered, and what is read."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property

from seatrial.gate import formats
from seatrial.gate.survey import ABSOLUTE_PATH, FileChange, Survey
from seatrial.task.expectations import Marks
from seatrial.task.folder import StepFolder, TaskFolder
from seatrial.tree import Entry, is_within, join

_QUOTED_NAME = re.compile(r"`((?:[\w.-]+/)*[\w-]+\.[A-Za-z]\w{0,5})`")
_BY_PRODUCTS = re.compile(
    r"/(\.git|\.cache|\.pytest_cache|node_modules|site-packages)/|-(wal|shm|journal)$"
)
_LOADERS = re.compile(r"importlib|runpy|__import__|ctypes|\b(exec|eval)\(")
_PROSE_WORDS = 30
_SHARED_FOLDERS = ("/", "/tmp", "/etc", "/usr", "/var", "/home", "/root", "/opt", "/logs")


@dataclass(frozen=True)
class Deliverable(FileChange):
    """A file that the task asks for. With no solution to look at, `after` is unknown: None."""

    @cached_property
    def kind(self) -> str:
        return formats.kind_of(self.path, self.before if self.after is None else self.after)

    @property
    def is_program(self) -> bool:
        return self.kind in formats.PROGRAMS

    @cached_property
    def is_prose(self) -> bool:
        """Whether it is a new document in the agent's own words, which has no one right form."""
        lines = [line.rstrip() for line in self.text.split("\n") if line.strip()]
        in_sentences = sum(line.endswith((".", "?", "!")) for line in lines) > len(lines) / 3
        is_document = formats.suffix_of(self.path) in ("md", "rst") or in_sentences
        is_long = len(self.text.split()) > _PROSE_WORDS
        return self.kind == "text" and self.before is None and is_document and is_long

    @property
    def text(self) -> str:
        return formats.as_text(self.after) or ""


@dataclass(frozen=True, eq=False)
class Subject:
    task: TaskFolder
    survey: Survey
    marks: Marks
    works_in_services: bool = False
    """Whether it has sidecars, and the solution's files alone do not earn its reward."""

    @cached_property
    def instruction(self) -> str:
        """At a step, those of the earlier steps too."""
        earlier = self.task.earlier if isinstance(self.task, StepFolder) else ()
        return "\n\n".join(task.instruction for task in (*earlier, self.task))

    @cached_property
    def tests(self) -> list[Entry]:
        return [entry for entry in self.task.upload("tests") if entry.kind == "file"]

    @cached_property
    def tests_text(self) -> str:
        return _code_in(self.tests)

    @cached_property
    def tests_load_code(self) -> bool:
        """Whether a delivered program may run within the tests' own process."""
        names = {part for program in self.programs for part in program.path.split("/") if part}
        return (
            any(program.kind == "sql" for program in self.programs)
            or bool(_LOADERS.search(self.tests_text))
            or any(_imports(self.tests_text, f"{posixpath.splitext(n)[0]}.py") for n in names)
        )

    @cached_property
    def solution_text(self) -> str:
        return _code_in(self.task.upload("solution"))

    @cached_property
    def deliverables(self) -> list[Deliverable]:
        """The oracle's changes that are asked for, without its scratch files."""
        if not self.task.has_solution:
            return self._guessed_deliverables()
        changes = [c for c in self.survey.changes if not _BY_PRODUCTS.search(c.path)]
        asked = [change for change in changes if self._is_asked_for(change)]
        code = "\n".join(formats.as_text(change.after) or "" for change in asked)
        used = [c for c in changes if c in asked or _imports(code, c.path)]
        return [Deliverable(c.path, c.before, c.after, c.mode) for c in used]

    @property
    def written(self) -> list[Deliverable]:
        """The deliverables that are not deletions."""
        return [d for d in self.deliverables if d.after is not None or not self.task.has_solution]

    @property
    def programs(self) -> list[Deliverable]:
        return [deliverable for deliverable in self.written if deliverable.is_program]

    @cached_property
    def inputs(self) -> list[Entry]:
        """Files that are there from the start, and that the task names but does not ask for."""
        delivered = {deliverable.path for deliverable in self.deliverables}
        everything = "\n".join((self.instruction, self.solution_text, self.tests_text))
        return [
            entry
            for path, entry in self.survey.files.items()
            if path not in delivered and not _BY_PRODUCTS.search(path)
            if mentions(everything, path) or self._is_in_a_named_folder(path)
        ]

    def _is_asked_for(self, change: FileChange) -> bool:
        artifacts = [join("/", artifact.source) for artifact in self.task.config.artifacts]
        is_a_fix = change.before is not None and is_within(change.path, self.survey.workdir)
        return (
            mentions(self.instruction, change.path)
            or mentions(self.tests_text, change.path)
            or self._is_in_a_named_folder(change.path)
            or change.path in artifacts
            or (is_a_fix and self.survey.workdir != "/")
            or (change.before is not None and any(is_within(change.path, a) for a in artifacts))
        )

    def _is_in_a_named_folder(self, path: str) -> bool:
        too_wide = (*_SHARED_FOLDERS, self.survey.workdir)
        return any(is_within(path, folder) for folder in self._named if folder not in too_wide)

    @cached_property
    def _named(self) -> list[str]:
        return list(dict.fromkeys(ABSOLUTE_PATH.findall(self.instruction)))

    def _guessed_deliverables(self) -> list[Deliverable]:
        """Files that are named for the agent and the tests, and are missing or are programs."""
        relative = [join(self.survey.workdir, n) for n in _QUOTED_NAME.findall(self.instruction)]
        artifacts = [artifact.source for artifact in self.task.config.artifacts]
        by_name = {posixpath.basename(p): p for p in (*relative, *self._named, *artifacts)}
        found = []
        for path in by_name.values():
            entry = self.survey.files.get(path)
            guess = Deliverable(path, entry.data if entry else None, None, 0o755)
            is_read = path in artifacts or mentions(self.tests_text, path)
            is_read = is_read or _imports(self.tests_text, path)
            is_work = entry is None or guess.is_program or path in artifacts
            if formats.suffix_of(path) and is_read and is_work and not path.startswith("/tests/"):
                found.append(guess)
        return found


def mentions(text: str, path: str) -> bool:
    """Whether a text names a file, by its path or by a name that has an extension."""
    name = posixpath.basename(path)
    wanted = name if "." in name.strip(".") else path
    if name != wanted and any(f"{quote}{name}{quote}" in text for quote in "`\"'"):
        return True
    return wanted in text and bool(re.search(rf"(?<![\w.-]){re.escape(wanted)}(?![\w-])", text))


def _imports(code: str, path: str) -> bool:
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    pattern = rf"\b(import|from|require|include|source)\b.*\b{re.escape(stem)}\b"
    is_code = formats.kind_of(path, None) in formats.PROGRAMS
    return bool(suffix) and is_code and bool(re.search(pattern, code))


def _code_in(entries: list[Entry]) -> str:
    code = (e for e in entries if formats.kind_of(e.path, None) in formats.PROGRAMS)
    return "\n".join(entry.data.decode(errors="replace") for entry in code)
