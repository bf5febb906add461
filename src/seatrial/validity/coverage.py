"""Which statements of the solution's Python the tests run.

The program is delivered with a counter before each statement. That imports nothing, so it needs no
package in the image, and works however the tests start the program, in whichever container.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from seatrial._util import pysource
from seatrial.gate.checks.mutants.mutation import Lines
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.experiments.alterations import altered
from seatrial.gate.experiments.run import measure
from seatrial.gate.trials import TaskTrials
from seatrial.results.logs import read_log
from seatrial.validity.results import Coverage, FunctionCoverage

TOP_LEVEL = "the top level"

_LOG = "/tmp/.statements"
_MAX_LOG_BYTES = 32 << 20
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)
_BRANCHES = (ast.If, ast.IfExp, ast.For, ast.AsyncFor, ast.While, ast.ExceptHandler, ast.match_case)


@dataclass
class _Scope:
    file: str
    name: str
    line: int
    complexity: int = 1
    """McCabe's: one more than the number of choices."""
    lines: dict[int, int] = field(default_factory=dict)
    """By the number of each counter."""


@dataclass(frozen=True)
class NotMeasured:
    reason: str = ""


def measure_coverage(trials: TaskTrials) -> Coverage | NotMeasured:
    counters = Counters()
    programs = [file for file in trials.facts().programs if file.kind == "python"]
    writes = {file.path: data for file in programs if (data := counters.added_to(file))}
    scopes = [scope for scope in counters.scopes if scope.lines]
    if not scopes:
        return NotMeasured("Coverage is measured only for Python, and the solution writes none.")
    if trials.facts().works_in_services:
        return NotMeasured(
            "The solution works in a service, so its own run cannot be told from the tests'."
        )
    attempt = altered(trials.facts(), "probe:coverage", "Counts the statements run.", writes)
    if attempt is None:
        return NotMeasured(
            "The solution starts its program as a service, before counters could be added."
        )
    trial = measure(trials, attempt, keep=_LOG)
    if trials.share(trial) < 1:
        return NotMeasured(
            "With counters added, the solution fails. The tests may read its source, or time it."
        )
    ran = set(read_log(trial.path, "kept", _MAX_LOG_BYTES).split())
    if not ran:
        return NotMeasured(
            "No counter was reached. The tests may not run the program, or may hide /tmp from it."
        )
    functions, missed = [], {path: set[int]() for path in writes}
    for scope in scopes:
        unseen = [line for number, line in scope.lines.items() if str(number) not in ran]
        missed[scope.file].update(unseen)
        counts = len(scope.lines), len(scope.lines) - len(unseen)
        functions.append(
            FunctionCoverage(scope.file, scope.name, scope.line, scope.complexity, *counts)
        )
    lines = {path: tuple(sorted(own)) for path, own in missed.items() if own}
    return Coverage(tuple(functions), lines, trial)


def together(
    earlier: Coverage | NotMeasured, later: Coverage | NotMeasured
) -> Coverage | NotMeasured:
    """The coverage of two steps. Each counts the statements that its own solution wrote."""
    if not isinstance(later, Coverage):
        return later if earlier == NotMeasured() else earlier
    if not isinstance(earlier, Coverage):
        return later
    missed = {
        path: tuple(sorted({*earlier.missed.get(path, ()), *later.missed.get(path, ())}))
        for path in {**earlier.missed, **later.missed}
    }
    trial = (earlier if earlier.missed and not later.missed else later).trial
    return Coverage(earlier.functions + later.functions, missed, trial)


class Counters:
    def __init__(self) -> None:
        self.scopes: list[_Scope] = []
        self._count = 0

    def added_to(self, file: Deliverable) -> bytes | None:
        tree = formats.parse_python(file.text)
        if tree is None:
            return None
        self.scopes.append(_Scope(file.path, TOP_LEVEL, 1))
        first = next((n for n, node in enumerate(tree.body) if not _must_lead(node)), 0)
        self._visit(tree, self.scopes[-1], Lines(file).written)
        counter = Path(__file__).with_name("counter.py.in").read_text().replace("LOG", repr(_LOG))
        tree.body[first:first] = pysource.parse(counter).body
        shebang = file.text.partition("\n")[0] if file.text.startswith("#!") else ""
        return f"{shebang}\n{ast.unparse(tree)}\n".encode()

    def _visit(self, node: ast.AST, scope: _Scope, written: set[int]) -> None:
        if isinstance(node, _FUNCTIONS):
            scope = _Scope(scope.file, node.name, node.lineno)
            self.scopes.append(scope)
        scope.complexity += _choices(node)
        for child in ast.iter_child_nodes(node):
            self._visit(child, scope, written)
        for name in ("body", "orelse", "finalbody"):
            if isinstance(block := getattr(node, name, None), list):
                block[:] = self._counted(block, scope, written)

    def _counted(self, block: list[ast.stmt], scope: _Scope, own: set[int]) -> Iterator[ast.stmt]:
        """In a fix, only the statements that the solution wrote or changed count."""
        for node in block:
            inner = getattr(node, "body", None)  # A block's lines are not those of its header.
            end = inner[0].lineno - 1 if inner else node.end_lineno or 0
            lines = range(node.lineno - 1, max(end, node.lineno))
            if not _must_lead(node) and own.intersection(lines):
                number = self._count = self._count + 1
                scope.lines[number] = node.lineno
                counter = pysource.parse(f"{number} in _seen_ or _note_({number})").body[0]
                yield ast.copy_location(counter, node)
            yield node


def _must_lead(node: ast.stmt) -> bool:
    """A docstring, or an import that changes the language."""
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


def _choices(node: ast.AST) -> int:
    if isinstance(node, ast.BoolOp):
        return len(node.values) - 1
    if isinstance(node, ast.comprehension):
        return 1 + len(node.ifs)
    return 1 if isinstance(node, _BRANCHES) else 0
