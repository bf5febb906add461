"""Reading a stage's tests, from ``test.sh`` down through all that it runs or imports."""

import posixpath
import re
import sys
from collections.abc import Callable
from functools import cached_property
from itertools import pairwise
from textwrap import dedent

from seatrial._util import pysource
from seatrial.lint.facts.commands import script_of, unwrapped
from seatrial.lint.facts.expected_files import keys_of_expected_file
from seatrial.lint.facts.observations import HOLE, Fact, Observations, Origin, resolve
from seatrial.lint.facts.other_languages import LANGUAGES, RUNNERS, read_other
from seatrial.lint.facts.python.suite import Suite
from seatrial.lint.facts.python.trace import Frame, Trace
from seatrial.lint.facts.python.values import UNKNOWN, Data, Namespace, Outside, Text, Value
from seatrial.lint.facts.shell.bash import bash_error
from seatrial.lint.facts.shell.checks import ScriptReader
from seatrial.lint.facts.shell.parser import ShellScript, parse_script
from seatrial.lint.facts.shell.syntax import ShellCommand
from seatrial.lint.facts.sources import Place, Source, Sources
from seatrial.task.problems import Problem

ENTRY = "/tests/test.sh"

_TEST_FILE = re.compile(r"(.*/)?(test_[^/]*|[^/]*_test)\.py")
_RUNS_ITS_TESTS = re.compile(r"(unittest|pytest)\.main\(|Runner|globals\(\)|__main__")
_OTHER_TEST_FILE = re.compile(r"(?i)/tests/.*(test|spec|check|verif).*")
# What Python 3.12 added, and the task's Python may therefore accept.
_NEWER_SYNTAX = re.compile(r"""(?m)f-string|^\s*type \w+|(def|class) \w+\[|\bfr?["'].*\{.*["']""")

ModuleFinder = Callable[[str, list[str]], str | None]
"""From a module's name and the folders added to the search path, its file, if it is the agent's."""


class Tests:
    def __init__(
        self,
        sources: Sources,
        files: dict[str, str],
        folder: str,
        variables: dict[str, str],
        find_module: ModuleFinder,
    ) -> None:
        self.files = files
        """The task's files, by their paths in the verifier."""
        self.seen = Observations()
        self.scripts: dict[str, ShellScript] = {}
        """By the name of the task's file."""
        self.syntax_errors: list[Problem] = []
        self.collected: list[str] = []
        """The files in which a test runner is told to look for tests."""
        self.never_run: list[str] = []
        """Those that define tests, but are run as programs that call none."""
        self.is_whole = True
        """False if some of what the tests do could not be followed."""
        self._sources, self._folder, self._find_module = sources, folder, find_module
        self._trace = Trace(self.seen, folder, variables, self._import, self._run_command_line)
        self._suite = Suite(self._gave_up)
        self._modules: dict[str, Value] = {}
        self._read_all()

    @property
    def entry(self) -> ShellScript | None:
        return self.scripts.get(self.files.get(ENTRY, ""))

    @cached_property
    def texts(self) -> dict[str, str]:
        """Every file that the verifier has, as far as it is text."""
        return self._sources.searchable(list(self.files.values()))

    @cached_property
    def text(self) -> str:
        return "\n".join(self.texts.values())

    def _read_all(self) -> None:
        self._read_file(ENTRY, self._folder)
        # Beside Python tests that run no such tool, files in other languages are only samples.
        programs = {posixpath.basename(call.words[0]) for call in self.seen.calls}
        runs_others = not self.collected or programs & RUNNERS
        for path in self.files:
            is_other = path.rpartition(".")[2] in LANGUAGES and _OTHER_TEST_FILE.fullmatch(path)
            if ENTRY not in self.files and _TEST_FILE.fullmatch(path):  # The image brings its own.
                self._collect(path)
            elif runs_others and is_other:
                self._read_file(path, self._folder)
        self.is_whole &= bool(self.seen.assertions)
        for fact in self.seen.of("comparison"):
            if fact.how == "whole" and (name := self.files.get(fact.value)):
                for key in keys_of_expected_file(fact, name, self.texts.get(name, "")):
                    self.seen.add(key)

    def _read_file(self, path: str, folder: str) -> None:
        """Follow a file of the tests that is run as a program."""
        if path in self._modules or path not in self.files:
            return
        self._modules[path] = UNKNOWN
        suffix = path.rpartition(".")[2]
        source = self._sources.read(self.files[path])
        if source is None:
            self.is_whole = False
        elif suffix == "py" or re.match("#!.*python", source.line(1)):
            self._read_python(source, source.text, path, is_script=True)
        elif suffix in LANGUAGES:
            read_other(source, folder, self.seen)
            message = (
                f"Lint reads only the paths, addresses and literals of {LANGUAGES[suffix]} tests."
            )
            self._unanalysed(Place(source.name, 1), message)
        else:
            self._read_script(source, path, folder)

    def _read_script(self, source: Source, path: str, folder: str) -> None:
        script = parse_script(source.text, folder, {**self._trace.variables, "0": path})
        self.scripts[source.name] = script
        if script.error_line and not source.has_crlf and (error := bash_error(source.text)):
            self.is_whole = False
            message = f"Bash cannot parse this: {error.cause}. Correct it, or the script will stop."
            self.syntax_errors.append(Problem(source.name, message, error.line))
        elif script.error_line:
            message = "Lint could not follow the shell script from this line on."
            self._unanalysed(Place(source.name, script.error_line), message)
        for fact, firm in self._shell_facts(script, source.name):
            self.seen.add(fact, firm=firm)

    def _shell_facts(self, script: ShellScript, file: str) -> list[tuple[Fact, bool]]:
        reader = ScriptReader(file, self.seen, lambda command: self._follow(command, file))
        reader.read(script.body)
        return reader.facts

    def _run_command_line(self, line: str, place: Place, folder: str) -> list[Fact]:
        script = parse_script(line, folder, self._trace.variables, place.line or 1)
        return [fact for fact, firm in self._shell_facts(script, place.file) if firm]

    def _follow(self, command: ShellCommand, file: str) -> None:
        """Read the tests' own code that a command runs."""
        words = unwrapped(command.words)
        if "install" in words or command.program in ("echo", "printf"):
            return
        programs = [posixpath.basename(word) for word in words]
        outer, self._trace.folder = self._trace.folder, command.folder
        if {"pytest", "py.test", "unittest"} & set(programs):
            self._collect_all(words[1:], command.folder)
        elif "rewardkit" in programs:
            self._read_rewardkit(words)
        elif script := script_of(words):
            self._read_file(resolve(script[0], command.folder), command.folder)
        elif programs[0].startswith("python") and (source := self._sources.read(file)):
            inline = next((code for flag, code in pairwise(words) if flag == "-c"), "")
            code, line = command.heredoc or (inline, command.line)
            code = dedent(code).replace(HOLE, "UNKNOWN")
            self._read_python(source, code, ENTRY, line, is_script=True)
        self._trace.folder = outer

    def _collect_all(self, arguments: list[str], folder: str) -> None:
        names = [word.partition("::")[0] for word in arguments]
        names = [name for name in names if name.endswith(".py")]
        # A script may copy the tests elsewhere before it runs them.
        paths = [resolve(name, folder) for name in names]
        paths += [f"/tests/{posixpath.basename(name)}" for name in names]
        named = [path for path in paths if path in self.files]
        for path in named or filter(_TEST_FILE.fullmatch, self.files):
            self._collect(path)

    def _collect(self, path: str) -> None:
        self._load(posixpath.join(posixpath.dirname(path), "conftest.py"))
        source = self._sources.read(self.files[path])
        if source and source.name not in self.collected:
            self.collected.append(source.name)
            self._read_python(source, source.text, path, has_tests=True)

    def _read_rewardkit(self, words: list[str]) -> None:
        workspace = [value for flag, value in pairwise(words) if flag == "--workspace"]
        self._trace.folder = workspace[0] if workspace else "/app"
        for path, name in self.files.items():
            if path.endswith(".py") and (source := self._sources.read(name)):
                self._read_python(source, source.text, path, has_tests=True)
            elif path.endswith(".toml") and "[judge]" in self.texts.get(name, ""):
                message = "Lint does not read what a model is asked to judge."
                self._unanalysed(Place(name, 1), message)

    def _read_python(
        self,
        source: Source,
        code: str,
        path: str,
        first_line: int = 1,
        *,
        is_script: bool = False,
        has_tests: bool = False,
    ) -> Frame | None:
        try:
            module = pysource.parse(code)
        except SyntaxError as error:
            place = Place(source.name, first_line + (error.lineno or 1) - 1)
            is_embedded = code is not source.text
            self._syntax_error(place, error.msg, source.line(place.line), is_embedded=is_embedded)
            return None
        frame = Frame(self._trace, source, first_line)
        frame.names["__file__"] = Text(path, Place(source.name, first_line), is_path=True)
        if is_script:
            frame.names["__is_script__"] = UNKNOWN
        outer, self._trace.is_script = self._trace.is_script, is_script or self._trace.is_script
        checks = self._trace.checks
        self._suite.load(frame, module)
        self._trace.is_script = outer
        defines_tests = is_script and re.search(r"(?m)^\s*def test", code)
        if defines_tests and self._trace.checks == checks and not _RUNS_ITS_TESTS.search(code):
            self.never_run.append(source.name)
        if has_tests or defines_tests:
            self._suite.run_tests(frame, module)
        return frame

    def _load(self, path: str) -> Value:
        if path not in self._modules and (source := self._sources.read(self.files.get(path, ""))):
            self._modules[path] = UNKNOWN  # In case it imports its importer.
            frame = self._read_python(source, source.text, path)
            self._modules[path] = Namespace(frame.names) if frame else UNKNOWN
        return self._modules.get(path, UNKNOWN)

    def _import(self, name: str, place: Place) -> Value:
        if name.partition(".")[0] in sys.stdlib_module_names:
            return Outside(name)
        stem = "/" + name.removeprefix("tests.").replace(".", "/")
        own = [path for path in self.files if path.endswith((f"{stem}.py", f"{stem}/__init__.py"))]
        if file := self._find_module(name, self._trace.search_path) if not own else None:
            self._trace.demand(Fact("import", file, place, name))
            self._trace.demand(Fact("path", file, place, "import"))
            return Data(Origin("code", file), "module")
        return self._load(own[0]) if own else Outside(name)

    def _syntax_error(self, place: Place, cause: str, line: str, *, is_embedded: bool) -> None:
        # The shell may fill in parts of embedded code.
        if is_embedded or (sys.version_info < (3, 12) and _NEWER_SYNTAX.search(f"{cause}\n{line}")):
            self._unanalysed(place, f"Lint could not parse this Python: {cause}.")
        else:
            self.is_whole = False
            message = f"This is not valid Python: {cause}. Correct it, or no test will run."
            self.syntax_errors.append(Problem(place.file, message, place.line))

    def _gave_up(self, place: Place) -> None:
        self._unanalysed(place, "The code from here on is too long for lint to follow to its end.")

    def _unanalysed(self, place: Place, message: str) -> None:
        self.is_whole = False
        self._sources.unanalysed.setdefault(place.file, Problem(place.file, message, place.line))
