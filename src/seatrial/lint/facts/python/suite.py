"""Finding the tests in a Python file, and walking each with its fixtures and parameters."""

import ast
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from seatrial.lint.facts.observations import SCRATCH, Fact, Test
from seatrial.lint.facts.python.access import Arguments
from seatrial.lint.facts.python.calls import instance_of
from seatrial.lint.facts.python.expressions import evaluate
from seatrial.lint.facts.python.statements import decorator_names, execute
from seatrial.lint.facts.python.trace import Definition, Frame, OutOfStepsError
from seatrial.lint.facts.python.values import (
    UNKNOWN,
    Function,
    ListValue,
    Namespace,
    Outside,
    Text,
    Value,
    elements,
    text_of,
    truth_of,
)
from seatrial.lint.facts.sources import Place

_STEPS_FOR_EACH_TEST = 20_000
_STEPS_FOR_EACH_FILE = 200_000
_SET_UP = ("setUpClass", "setup_class", "setUp", "setup_method")
_SCRATCH_FIXTURES = ("tmp_path", "tmpdir", "tmp_path_factory", "tmpdir_factory")


class Fixture(NamedTuple):
    node: Definition
    function: Value


class Suite:
    """``gave_up`` is told where the walk had to be cut short."""

    def __init__(self, gave_up: Callable[[Place], None]) -> None:
        self._gave_up = gave_up
        self._fixtures: dict[str, Fixture] = {}
        self._steps_left = _STEPS_FOR_EACH_FILE

    def load(self, frame: Frame, module: ast.Module) -> None:
        """Walk a module's top level, as an import does. Its fixtures become known."""
        with self._budget(frame, Place(frame.source.name, frame.first_line), 3):
            execute(frame, module.body)
        self._add_fixtures(module.body, frame.names)

    def run_tests(self, frame: Frame, module: ast.Module) -> None:
        self._steps_left = _STEPS_FOR_EACH_FILE
        for node in module.body:
            if _is_module_mark(node) and "skip" in ast.unparse(node):
                frame.trace.seen.add(Fact("skip", "pytestmark", frame.place(node), "every test"))
            elif isinstance(node, Definition) and _is_test(node):
                self._run(frame, node, frame.names.get(node.name))
            elif isinstance(node, ast.ClassDef) and _is_test_class(node):
                self._run_class(frame, node)

    def _run_class(self, frame: Frame, node: ast.ClassDef) -> None:
        kind = frame.names.get(node.name)
        if not isinstance(kind, Namespace):
            return
        _note_skips(frame, node)
        with self._budget(frame, frame.place(node)):
            instance = instance_of(kind, Arguments([], {}, frame.place(node)))
            for method in map(instance.names.get, _SET_UP):
                if isinstance(method, Function):
                    method.run([instance], {})
            bound = {
                k: v.bound_to(instance) for k, v in kind.names.items() if isinstance(v, Function)
            }
            self._add_fixtures(node.body, dict(bound))
            for part in node.body:
                if isinstance(part, Definition) and _is_test(part):
                    self._run(frame, part, bound.get(part.name))

    def _run(self, frame: Frame, node: Definition, function: Value | None) -> None:
        if not isinstance(function, Function):
            return
        trace, place = frame.trace, frame.place(node)
        _note_skips(frame, node)
        checks = trace.checks
        with trace.guarding(), self._budget(frame, place):
            for fixture in list(self._fixtures.values()):
                if "autouse=True" in ast.unparse(fixture.node.decorator_list[0]):
                    self._fixture(fixture.node.name, place)
            for parameters in _parameter_sets(frame, node):
                result = function.run([], self._requested(node, place, parameters) | parameters)
                trace.insist(truth_of(result))  # A criterion returns its verdict.
        can_fail = trace.checks > checks or not node.name.startswith("test")  # A criterion returns.
        trace.seen.tests.append(Test(node.name, place, can_fail))

    def _add_fixtures(self, body: list[ast.stmt], names: dict[str, Value]) -> None:
        for node in body:
            if isinstance(node, Definition) and _is_fixture(node) and node.name in names:
                self._fixtures[node.name] = Fixture(node, names[node.name])

    def _requested(
        self, node: Definition, place: Place, known: dict[str, Value]
    ) -> dict[str, Value]:
        names = [a.arg for a in node.args.args if a.arg not in ("self", "cls", *known)]
        return {name: self._fixture(name, place) for name in names}

    def _fixture(self, name: str, place: Place) -> Value:
        if name in _SCRATCH_FIXTURES:
            return Text(SCRATCH, place, is_path=True)
        if name == "workspace" and name not in self._fixtures:  # What rewardkit passes.
            return Text(".", place, is_path=True)
        fixture = self._fixtures.pop(name, None)  # Removed meanwhile, lest it ask for itself.
        if fixture is None:
            return Outside(name)
        try:
            function, arguments = fixture.function, self._requested(fixture.node, place, {})
            return function.run([], arguments) if isinstance(function, Function) else UNKNOWN
        finally:
            self._fixtures[name] = fixture

    @contextmanager
    def _budget(self, frame: Frame, place: Place, share: int = 1) -> Iterator[None]:
        trace = frame.trace
        outer = trace.steps_left, trace.lenient, trace.swallowed, trace.looping
        trace.steps_left = allowed = min(_STEPS_FOR_EACH_TEST * share, self._steps_left)
        try:
            yield
        except (OutOfStepsError, RecursionError):
            trace.checks += 1
            self._gave_up(place)
        self._steps_left -= allowed - trace.steps_left
        trace.steps_left, trace.lenient, trace.swallowed, trace.looping = outer


def _is_test(node: Definition) -> bool:
    is_criterion = any(name.endswith("criterion") for name in decorator_names(node))
    return is_criterion or (node.name.startswith("test") and not _is_fixture(node))


def _is_fixture(node: Definition) -> bool:
    return any(name.endswith("fixture") for name in decorator_names(node))


def _is_test_class(node: ast.ClassDef) -> bool:
    return node.name.startswith("Test") or any("Test" in ast.unparse(base) for base in node.bases)


def _is_module_mark(node: ast.stmt) -> bool:
    return isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == "pytestmark"


def _note_skips(frame: Frame, node: Definition | ast.ClassDef) -> None:
    for name, decorator in zip(decorator_names(node), node.decorator_list, strict=True):
        if name.rpartition(".")[2].startswith(("skip", "xfail", "expectedFailure")):
            frame.trace.seen.add(Fact("skip", f"@{name}", frame.place(decorator), node.name))


def _parameter_sets(frame: Frame, node: Definition) -> list[dict[str, Value]]:
    """Every value of every parameter is used once. Their combinations would add nothing."""
    columns: dict[str, list[Value]] = {}
    for name, decorator in zip(decorator_names(node), node.decorator_list, strict=True):
        if name.endswith("parametrize") and isinstance(decorator, ast.Call) and decorator.args[1:]:
            written, rows = (evaluate(frame, part) for part in decorator.args[:2])
            parts = written.items if isinstance(written, ListValue) else [written]
            names = ",".join(map(text_of, parts)).replace(",", " ").split()
            for row in elements(rows):
                cells = row.items if isinstance(row, ListValue) and len(names) > 1 else [row]
                for position, parameter in enumerate(names):
                    cell = cells[position] if len(cells) == len(names) else UNKNOWN
                    columns.setdefault(parameter, []).append(cell)
    count = max(map(len, columns.values()), default=1)
    return [{name: cells[n % len(cells)] for name, cells in columns.items()} for n in range(count)]
