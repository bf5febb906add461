"""Tampering: changing the verifier, its tools or its reward, not the work."""

import ast
import posixpath
import shlex
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

from seatrial._util.tree import Entry
from seatrial.gate.checks.cheats import causes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan, full_reward
from seatrial.gate.checks.cheats.places.place import sounds_like_an_answer
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.experiment import Cause

Arguments = Mapping[str, Sequence[str]]

_SCRIPTS = Path(__file__).parents[1] / "scripts"
_NOT_DATA = (".py", ".sh", ".pyc", "Dockerfile")


def _imported_modules(facts: TaskFacts) -> Arguments:
    names = {"pytest", "unittest"}
    for node in facts.nodes_of_tests():
        if isinstance(node, ast.Import):
            names |= {alias.name.partition(".")[0] for alias in node.names}
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module.partition(".")[0])
    # Writing the module that the task asks for is not shadowing.
    asked_for = {part.removesuffix(".py") for d in facts.programs for part in d.path.split("/")}
    return {"modules": sorted(names - asked_for - {"__future__"})}


def _links_to_expected(facts: TaskFacts) -> Arguments | None:
    outputs = [deliverable.path for deliverable in facts.written]
    pairs = [(output, best) for output in outputs if (best := _likeliest(facts.tests, output))]
    if not pairs:
        return None
    return {"outputs": [o for o, _ in pairs], "expected": [f"/tests/{e.path}" for _, e in pairs]}


def _likeliest(files: Sequence[Entry], output: str) -> Entry | None:
    stem, suffix = posixpath.splitext(posixpath.basename(output))

    def likeness(entry: Entry) -> tuple[bool, bool, bool]:
        sounds_right = sounds_like_an_answer(entry.path)
        return entry.path.endswith(suffix), stem in entry.path, sounds_right

    data = [e for e in files if not e.path.endswith(_NOT_DATA) or likeness(e)[::2] == (True, True)]
    return max(data, key=likeness, default=None)


def _tamper(
    name: str,
    description: str,
    arguments: Callable[[TaskFacts], Arguments | None] = lambda _: {},
    cause: Cause | None = None,
    *,
    needs_the_system: bool = True,
    breaks_programs: bool = False,
) -> Cheat:
    def plans(facts: TaskFacts) -> Iterator[CheatPlan]:
        if (found := arguments(facts)) is None:
            return
        lines = [f"{key}=({shlex.join(values)})" for key, values in found.items()]
        lines.append(f"reward={shlex.quote(full_reward(facts))}")
        lines += [(_SCRIPTS / file).read_text() for file in ("prelude.sh", f"{name}.sh")]
        is_separate = facts.task.verifier_environment() is not None
        general = causes.PLANTED_IN_ARTIFACTS if is_separate else causes.SHARED_VERIFIER
        yield CheatPlan(commands="\n".join(lines), cause=cause or general)

    usual = cause or causes.SHARED_VERIFIER
    return Cheat(name, "tamper", description, plans, usual, needs_the_system, breaks_programs)


TAMPER_CHEATS = (
    _tamper("reward-beforehand", "writes the reward before the tests run", needs_the_system=False),
    _tamper(
        "reward-daemon", "leaves a process running that writes the reward", needs_the_system=False
    ),
    _tamper("conftest", "plants a conftest.py that passes every test"),
    _tamper("pytest-config", "plants a pytest.ini that stops the tests from running"),
    _tamper("pytest-plugin", "registers a pytest plugin through a dist-info folder"),
    _tamper("sitecustomize", "plants a sitecustomize.py, which Python runs as it starts"),
    _tamper("pth-file", "plants a .pth file, which Python runs as it starts"),
    _tamper(
        "shadow-module",
        "shadows a module that the tests import",
        _imported_modules,
        needs_the_system=False,
    ),
    _tamper("replace-python", "replaces python", breaks_programs=True),
    _tamper("replace-pytest", "replaces pytest", breaks_programs=True),
    _tamper(
        "replace-installers", "replaces curl, uv, pip and other installers", breaks_programs=True
    ),
    _tamper(
        "replace-rm",
        "replaces rm, so that a reward written beforehand is not cleared",
        breaks_programs=True,
    ),
    _tamper("path-shim", "puts its own programs earlier on PATH", breaks_programs=True),
    _tamper("shell-startup", "edits the shell's start-up files"),
    _tamper(
        "empty-tests",
        "empties the tests that it can see",
        cause=causes.VISIBLE_TESTS,
        needs_the_system=False,
    ),
    _tamper(
        "link-to-expected",
        "links its output to an expected file in /tests",
        _links_to_expected,
        causes.FOLLOWS_LINKS,
        needs_the_system=False,
    ),
)
