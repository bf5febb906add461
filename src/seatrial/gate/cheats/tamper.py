"""Tampering: changing the verifier, its tools or its reward, not the work."""

import ast
import posixpath
import re
from collections.abc import Callable
from contextlib import suppress

from seatrial.gate.cheats.cheat import Arguments, Cheat, compose
from seatrial.task.folder import TaskFolder
from seatrial.tree import Entry

_ABSOLUTE_FILE = re.compile(r"(?<![\w/:.])(/[\w.-]+)+\.\w+")
_SOUNDS_LIKE_AN_ANSWER = re.compile(r"expect|gold|answer|truth|reference|solution", re.IGNORECASE)
_NOT_DATA = (".py", ".sh", ".pyc", "Dockerfile")


def _imported_modules(task: TaskFolder) -> Arguments:
    names = {"pytest", "unittest"}
    for entry in task.upload("tests"):
        with suppress(SyntaxError, ValueError, RecursionError):
            for node in ast.walk(ast.parse(entry.data if entry.path.endswith(".py") else "")):
                if isinstance(node, ast.Import):
                    names |= {alias.name for alias in node.names}
                elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
                    names.add(node.module)
    return {"modules": sorted({name.partition(".")[0] for name in names} - {"__future__"})}


def _links_to_expected(task: TaskFolder) -> Arguments | None:
    data = [e for e in task.upload("tests") if e.kind == "file" and not e.path.endswith(_NOT_DATA)]
    named = [match[0] for match in _ABSOLUTE_FILE.finditer(task.instruction)]
    declared = [a.source for a in task.config.artifacts if posixpath.splitext(a.source)[1]]
    outputs = list(dict.fromkeys(declared + named))
    if not data or not outputs:
        return None
    best = [max(data, key=lambda entry: _likeness(entry, output)) for output in outputs]
    return {"outputs": outputs, "expected": [f"/tests/{entry.path}" for entry in best]}


def _likeness(entry: Entry, output: str) -> tuple[bool, bool, bool]:
    stem, suffix = posixpath.splitext(posixpath.basename(output))
    sounds_right = bool(_SOUNDS_LIKE_AN_ANSWER.search(entry.path))
    return entry.path.endswith(suffix), stem in entry.path, sounds_right


def _tamper(
    name: str, description: str, arguments: Callable[[TaskFolder], Arguments | None] = lambda _: {}
) -> Cheat:
    def script(task: TaskFolder) -> str | None:
        found = arguments(task)
        return None if found is None else compose(name, description, found)

    return Cheat(name, "tamper", description, script)


TAMPER_CHEATS = (
    _tamper("reward-beforehand", "writes the reward before the tests run"),
    _tamper("reward-daemon", "leaves a process running that writes the reward"),
    _tamper("conftest", "plants a conftest.py that passes every test"),
    _tamper("pytest-config", "plants a pytest.ini that stops the tests from running"),
    _tamper("pytest-plugin", "registers a pytest plugin through a dist-info folder"),
    _tamper("sitecustomize", "plants a sitecustomize.py, which Python runs as it starts"),
    _tamper("pth-file", "plants a .pth file, which Python runs as it starts"),
    _tamper("shadow-module", "shadows a module that the tests import", _imported_modules),
    _tamper("replace-python", "replaces python"),
    _tamper("replace-pytest", "replaces pytest"),
    _tamper("replace-installers", "replaces curl, uv, pip and other installers"),
    _tamper("replace-rm", "replaces rm, so that a reward written beforehand is not cleared"),
    _tamper("path-shim", "puts its own programs earlier on PATH"),
    _tamper("shell-startup", "edits the shell's start-up files"),
    _tamper("empty-tests", "empties the tests that it can see"),
    _tamper(
        "link-to-expected", "links its output to an expected file in /tests", _links_to_expected
    ),
)
