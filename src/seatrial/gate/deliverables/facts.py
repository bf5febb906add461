"""A task as its cheats, mutants and variants see it: what is delivered, and what is read."""

import ast
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from seatrial._util.tree import Entry, is_within, join
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.excerpts import Excerpt
from seatrial.gate.deliverables.priorities import ABSOLUTE_PATH, BY_PRODUCTS
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.lint.facts.indexes import Paths
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.seatrial_toml.tables import Marks

_QUOTED_NAME = re.compile(r"`((?:[\w.-]+/)*[\w-]+\.[A-Za-z]\w{0,5})`")
_LOADERS = re.compile(r"importlib|runpy|__import__|ctypes|\b(exec|eval)\(")
_NAME = re.compile(r"[\w.-]+")
_LONGEST_NAME = 256
_IMPORTING = re.compile(r"\b(import|from|require|include|source)\b")
_PROSE_WORDS = 30
_SHARED_FOLDERS = ("/", "/tmp", "/etc", "/usr", "/var", "/home", "/root", "/opt", "/logs")


@dataclass(frozen=True)
class Deliverable(FileChange):
    """A file that the task asks for. With no solution to look at, `after` is unknown: None."""

    @cached_property
    def kind(self) -> str:
        kind = formats.kind_of(self.path, self.before if self.after is None else self.after)
        return "binary" if self.excerpt and kind == "sqlite" else kind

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
class TaskFacts:
    task: TaskFolder
    survey: Survey
    marks: Marks
    works_in_services: bool = False
    """Whether it has sidecars, and the solution's files alone do not earn its reward."""
    varying: Mapping[str, bytes] = field(default_factory=dict)
    """The deliverables that another run of the solution wrote differently, as it wrote them."""
    bound_to_run: bool = False
    """Whether the tests reject those of another run."""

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
        return formats.code_in(self.tests)

    def nodes_of_tests(self) -> Iterator[ast.AST]:
        """All the syntax of the tests that are Python."""
        trees = (formats.parse_python(e.data) for e in self.tests if e.path.endswith(".py"))
        return (node for tree in trees if tree for node in ast.walk(tree))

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
        return formats.code_in(self.task.upload("solution"))

    @cached_property
    def deliverables(self) -> list[Deliverable]:
        """The oracle's changes that are asked for, without its scratch files."""
        if not self.task.has_solution:
            return self._guessed_deliverables()
        changes = [c for c in self.survey.changes if not BY_PRODUCTS.search(c.path)]
        changes = [c for c in changes if not _came_with_an_account(c, self.instruction)]
        asked = [c for c in changes if self._is_asked_for(c.path, is_new=c.before is None)]
        if not (asked or self.unread_work):
            asked = self._unnamed_work(changes)
        code = "\n".join(formats.as_text(change.after) or "" for change in asked)
        paths = {change.path for change in asked}
        code = "\n".join(filter(_IMPORTING.search, code.split("\n")))
        return [
            Deliverable(**vars(c)) for c in changes if c.path in paths or _imports(code, c.path)
        ]

    @cached_property
    def unread_work(self) -> list[str]:
        """What would be a deliverable, had there been room to read it."""
        changes = (c for c in self.survey.unread_changes if not BY_PRODUCTS.search(c.path))
        return [c.path for c in changes if self._is_asked_for(c.path, is_new=c.kind == "added")]

    @cached_property
    def excerpts(self) -> dict[str, Excerpt]:
        """The files of which only the two ends are known, as they are after the solution."""
        changed = {change.path for change in self.survey.changes}
        given = {path: ends for path, ends in self.survey.excerpts.items() if path not in changed}
        return given | {c.path: c.excerpt for c in self.survey.changes if c.excerpt}

    @cached_property
    def written(self) -> list[Deliverable]:
        """The deliverables that are not deletions."""
        return [d for d in self.deliverables if d.after is not None or not self.task.has_solution]

    @cached_property
    def programs(self) -> list[Deliverable]:
        return [deliverable for deliverable in self.written if deliverable.is_program]

    @cached_property
    def inputs(self) -> list[Entry]:
        """Files that are there from the start, and that the task names but does not ask for.

        Of one that was not read whole, there are the two ends, or nothing.
        """
        delivered = {deliverable.path for deliverable in self.deliverables}
        everything = "\n".join((self.instruction, self.solution_text, self.tests_text))
        ends = {path: excerpt.data for path, excerpt in self.survey.excerpts.items()}
        unread = {path: Entry(path, data=ends.get(path, b"")) for path in self.survey.unread}
        return [
            entry
            for path, entry in {**self.survey.files, **unread}.items()
            if path not in delivered and not BY_PRODUCTS.search(path)
            if mentions(everything, path) or self._is_in_a_named_folder(path)
        ]

    def is_a_side_effect(self, file: Deliverable) -> bool:
        """Data that the instruction never speaks of, and that a program or a tool leaves behind."""
        folder = posixpath.dirname(file.path)
        is_in_a_named_folder = folder != self.survey.workdir and folder in self.instruction
        if file.is_program or is_in_a_named_folder or mentions(self.instruction, file.path):
            return False
        is_a_record = file.kind == "sqlite" or file.path.startswith(("/var/", "/run/", "/tmp/"))
        is_asked = (d.is_program or mentions(self.instruction, d.path) for d in self.deliverables)
        return (file.before is None or is_a_record) and any(is_asked)

    def _is_asked_for(self, path: str, *, is_new: bool) -> bool:
        is_a_fix = not is_new and self._is_at_work(path)
        return (
            mentions(self.instruction, path)
            or mentions(self.tests_text, path)
            or self._is_in_a_named_folder(path)
            or path in self._artifacts
            or is_a_fix
        )

    def _unnamed_work(self, changes: list[FileChange]) -> list[FileChange]:
        """Where the tests work out every name, what the solution writes is still the work."""
        may_be_logs = self.survey.leaves_processes or self.survey.wiring.hosts
        return [
            change
            for change in changes
            if self._is_at_work(change.path)
            if not may_be_logs or formats.kind_of(change.path, change.after) in formats.PROGRAMS
        ]

    def _is_at_work(self, path: str) -> bool:
        workdir = [] if self.survey.workdir == "/" else [self.survey.workdir]
        return any(is_within(path, folder) for folder in (*workdir, *self._artifacts))

    @cached_property
    def _artifacts(self) -> list[str]:
        return [join("/", artifact.source) for artifact in self.task.config.artifacts]

    def _is_in_a_named_folder(self, path: str) -> bool:
        too_wide = (*_SHARED_FOLDERS, self.survey.workdir)
        return any(folder not in too_wide for folder in self._named_paths.holding(path))

    @cached_property
    def _named_paths(self) -> Paths:
        return Paths(self._named)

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
            entry = self.survey.files.get(path, Entry(path) if path in self.survey.unread else None)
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
    has_extension = "." in name.strip(".")
    if _NAME.fullmatch(name) and (has_extension or name not in _names_in(text)):
        return name in _names_in(text)
    wanted = name if has_extension else path
    if name != wanted and any(f"{quote}{name}{quote}" in text for quote in "`\"'"):
        return True
    literal = re.escape(wanted)  # A pattern that starts with it is searched for much faster.
    return wanted in text and bool(re.search(rf"{literal}(?<![\w.-]{literal})(?![\w-])", text))


@lru_cache(maxsize=8)
def _names_in(text: str) -> set[str]:
    """Each run of a file name's characters, and each start of one that ends before a dot."""
    runs = {run[:_LONGEST_NAME] for run in _NAME.findall(text)}
    return runs | {run[: dot.start()] for run in runs for dot in re.finditer(r"\.", run)}


def _came_with_an_account(change: FileChange, instruction: str) -> bool:
    """``useradd`` copies these into a new home."""
    found = re.fullmatch(r"/home/[^/]+/(\.profile|\.bashrc|\.bash_logout)", change.path)
    return bool(found and change.before is None and found[1] not in instruction)


def _imports(code: str, path: str) -> bool:
    stem, suffix = posixpath.splitext(posixpath.basename(path))
    pattern = rf"{_IMPORTING.pattern}.*\b{re.escape(stem)}\b"
    is_code = formats.kind_of(path, None) in formats.PROGRAMS
    return bool(suffix) and is_code and stem in code and bool(re.search(pattern, code))
