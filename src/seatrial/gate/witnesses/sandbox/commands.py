"""Reading the command lines that were logged, with their input and files."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.witnesses.layouts import Layout, layout_of
from seatrial.gate.witnesses.uses import SCRATCH, Command, Launch, Step, Use, Words
from seatrial.results import bucket

BUILT = f"{SCRATCH}-build"

_TEMPORARY = ("/tmp/", "/var/tmp/", "/tests/")
_USUAL_VARIABLES = ("PATH", "HOME", "PWD", "SHELL", "USER", "TERM", "LANG", "TMPDIR", "SHLVL")
_MAX_STDIN = 256 << 10


@dataclass(frozen=True)
class Run:
    """As it was logged, but with the tests' temporary files in one lasting folder."""

    launch: Launch
    arguments: Words
    stdin: bytes
    files: Mapping[str, bytes]
    outputs: Words = ()

    def as_use(self) -> Use:
        """With nothing to vary."""
        raw = Layout("bytes")
        files = tuple((path, raw) for path in self.files)
        form = Command("", self.launch, self.arguments, raw, files, ())
        return Use((Step(form, (self.stdin, *self.files.values())),))


class Logs:
    def __init__(self, files: Mapping[str, bytes], facts: TaskFacts) -> None:
        self.files, self._facts = files, facts
        self.source = "\n".join(file.text for file in facts.programs)
        builds = [self.words(name) for name in sorted(files) if name.startswith("build-")]
        made = [b[n + 1] for b in builds for n, word in enumerate(b[:-1]) if word == "-o"]
        self._moved = {
            path: f"{BUILT}/{posixpath.basename(path)}" for path in made if path.startswith("/tmp/")
        }
        launches = (Launch(self.moved(words), folder) for folder, *words in filter(None, builds))
        self.builds = list(dict.fromkeys(launches))
        """The compilers' command lines, in order."""
        self._pythons: dict[str, str] = {}
        self._made = {posixpath.basename(path) for path in made}

    def words(self, name: str) -> list[str]:
        return os.fsdecode(self.files.get(name, b"")).split("\0")[:-1]

    def moved(self, words: Sequence[str]) -> Words:
        return tuple(self._moved.get(word, word) for word in words)

    def variables(self, name: str) -> tuple[tuple[str, str], ...]:
        """Those that the programs read."""
        pairs = (entry.partition("=") for entry in self.words(name))
        return tuple(
            (key, value)
            for key, _, value in sorted(pairs)
            if re.fullmatch(r"[A-Z][A-Z0-9_]+", key) and key not in _USUAL_VARIABLES
            if re.search(rf"\b{key}\b", self.source)
        )

    def program_in(self, words: Sequence[str]) -> int | None:
        """Which word names one of the solution's programs, or what was built from them."""
        stems = {posixpath.basename(file.path).partition(".")[0] for file in self._facts.programs}
        for number, word in enumerate(words):
            name = posixpath.basename(word)
            if name in self._made or (" " not in word and stems & set(re.split(r"[.:]", name))):
                return number
        return None

    def runs(self) -> Iterator[Run]:
        for name in sorted(name for name in self.files if re.fullmatch(r"run-[\d-]+/words", name)):
            log, (folder, *words) = name.partition("/")[0], self.words(name) or [""]
            stdin = self.files.get(f"{log}/stdin", b"")
            if words and len(stdin) <= _MAX_STDIN and not any(map(_is_undecodable, words)):
                yield self._run(log, folder, words, stdin)

    def _run(self, log: str, folder: str, words: list[str], stdin: bytes) -> Run:
        if re.search(r"/python[\d.]*$", words[0]):  # One Python has several names.
            words[0] = self._pythons.setdefault(posixpath.dirname(words[0]), words[0])
        start = (self.program_in(words) or 0) + 1
        words[start - 1] = self._original(words[start - 1], folder) or words[start - 1]
        if "--" in words[:5] or (words[1:2] == ["run"] and start == 1):
            start = words.index("--") + 1 if "--" in words[:5] else min(3, len(words))
        places = _Places(folder, self._facts.tests_text)
        arguments = tuple(map(places.lasting, words[start:]))
        variables = [
            (key, places.lasting(text)) for key, text in self.variables(f"{log}/variables")
        ]
        programs = {file.path for file in self._facts.programs}
        files = {
            places.lasting(path): self.files.get(f"{log}/before-{number}", b"")
            for number, path in enumerate(map(posixpath.normpath, self.words(f"{log}/before")))
            if not (path in programs or self._original(path, folder) or _is_undecodable(path))
        }
        launch = Launch(self.moved(words[:start]), places.lasting(folder), tuple(variables))
        return Run(launch, arguments, stdin, _used(files, arguments, self.source))

    def _original(self, word: str, folder: str) -> str | None:
        """Tests may run a copy of the program, from a folder that is gone once they end."""
        path, name = posixpath.join(folder, word), posixpath.basename(word)
        alike = (f.path for f in self._facts.programs if posixpath.basename(f.path) == name)
        return next(alike, None) if path.startswith(_TEMPORARY) else None


class _Places:
    """Gives each temporary path of one run a name that is the same in every run."""

    def __init__(self, folder: str, tests: str) -> None:
        self._tests = tests
        self._known = {folder: SCRATCH} if folder.startswith(_TEMPORARY) else {}

    def lasting(self, word: str) -> str:
        option, path = word.split("=", 1) if re.match(r"-[\w-]+=/", word) else ("", word)
        if not path.startswith(_TEMPORARY):
            return word
        return f"{option}={self._path(path)}" if option else self._path(path)

    def _path(self, path: str) -> str:
        for old, new in self._known.items():
            if path == old or path.startswith(f"{old}/"):
                return new + path.removeprefix(old)
        name = posixpath.basename(path)
        if not name or name not in self._tests or f"{SCRATCH}/{name}" in self._known.values():
            name = f"file{len(self._known) + 1}{posixpath.splitext(name)[1]}"
        return self._known.setdefault(path, f"{SCRATCH}/{name}")


def _used(files: Mapping[str, bytes], arguments: Words, source: str) -> dict[str, bytes]:
    """A command that names its files has no use for the rest of the tests' folder."""
    words = [posixpath.normpath(word.rpartition("=")[2]) for word in arguments]
    named = [path for path in files if any(f"/{path}".endswith(f"/{word}") for word in words)]
    texts = "\n".join([source, *arguments, *(files[p].decode(errors="replace") for p in named)])
    has_a_folder = any(f"/{word}/" in f"/{path}" or word == "." for path in files for word in words)
    return {
        path: data
        for path, data in sorted(files.items())
        if not named
        or has_a_folder
        or not path.startswith(SCRATCH)
        or path in named
        or re.search(rf"""[\s"'/=]{re.escape(posixpath.basename(path))}(["'\n]|$)""", texts)
    }


def skeleton(run: Run, source: str) -> tuple[Launch, tuple[str | None, ...], Words]:
    """What runs must share to be varied together. None stands for an argument that is data."""
    fixed = tuple(word if _is_fixed(word, run, source) else None for word in run.arguments)
    return run.launch, fixed, tuple(run.files)


def with_outputs(run: Run, written: Sequence[str]) -> Run:
    """Outside the tests' own folder, a file that it writes was only left by an earlier run."""
    stale = [path for path in written if not path.startswith(SCRATCH)]
    files = {path: data for path, data in run.files.items() if path not in stale}
    return replace(run, files=files, outputs=tuple(written))


def command_uses(runs: Sequence[Run], logs: Logs, *, prints: bool) -> Iterator[Use]:
    """Without ``prints``, what a program that writes files also prints is no part of its result."""
    for (launch, fixed, paths), alike in bucket(runs, lambda r: skeleton(r, logs.source)).items():
        columns = [
            [
                [run.arguments[n].encode() for run in alike]
                for n, w in enumerate(fixed)
                if w is None
            ],
            [[run.stdin for run in alike]] if any(run.stdin for run in alike) else [],
            [[run.files[path] for run in alike] for path in paths],
        ]
        words = [layout_of(column, is_a_word=True) for column in columns[0]]
        stdin, files = ([layout_of(column) for column in part] for part in columns[1:])
        written = sorted({path for run in alike for path in run.outputs})
        left = iter(words)
        form = Command(
            posixpath.basename(launch.words[logs.program_in(launch.words) or 0]),
            launch,
            tuple(next(left) if word is None else word for word in fixed),
            stdin[0] if stdin else None,
            tuple(zip(paths, files, strict=True)),
            ("stdout", *written) if prints or not written else tuple(written),
        )
        pairs = list(zip(words + stdin + files, columns[0] + columns[1] + columns[2], strict=True))
        for number in range(len(alike)):
            yield Use((Step(form, tuple(one.read(column[number]) for one, column in pairs)),))


def _is_fixed(word: str, run: Run, source: str) -> bool:
    is_a_name = re.fullmatch(r"[A-Za-z][\w-]+", word) and re.search(
        rf"""["'|]{word}["'|]|(?m:^\s*{word}\))""", source
    )
    is_a_file = any(path.endswith(f"/{word}") for path in run.files)
    is_a_path = re.match(r"\.{0,2}/\w|[\w-]+\.[a-z]{2,5}$", word)
    return bool(is_a_name or is_a_file or is_a_path or re.match(r"-(-|[A-Za-z]|$)", word))


def _is_undecodable(text: str) -> bool:
    return bool(re.search("[\ud800-\udfff]", text))
