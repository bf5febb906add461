"""The state of a walk through the tests: the variables, and how firmly things are demanded."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from seatrial.lint.facts.observations import Fact, Observations, resolve
from seatrial.lint.facts.python.values import Claim, Data, Text, Value, leaves, text_of
from seatrial.lint.facts.sources import Place, Source

Definition = ast.FunctionDef | ast.AsyncFunctionDef


class OutOfStepsError(Exception):
    """The code is too long to follow to its end."""


@dataclass
class Trace:
    """Shared by all the code of one file and the modules that it imports."""

    seen: Observations
    folder: str
    variables: dict[str, str]
    import_module: Callable[[str, Place], Value]
    run_shell: Callable[[str, Place, str], list[Fact]]
    """Reads a command line that is run in a folder, and returns what it demands."""
    search_path: list[str] = field(default_factory=list)
    is_script: bool = False
    """Whether this is a program that keeps its own score, and not a test runner's file."""
    steps_left: int = 0
    lenient: bool = False
    """Whether a failure is caught here, or an alternative is on offer."""
    swallowed: bool = False
    """Whether even a failed assertion is caught here."""
    looping: bool = False
    checks: int = 0
    """How many things that can fail a test have been passed."""
    optional: set[str] = field(default_factory=set)
    """What this test has asked about without insisting on it."""
    asked: list[Fact] = field(default_factory=list)
    terms: set[str] = field(default_factory=set)

    def demand(self, fact: Fact) -> None:
        """Record something that the code fails without."""
        if not (fact.origin and fact.origin.is_the_tests_own):
            is_optional = self.lenient or fact.value in self.optional
            self.seen.add(fact, firm=not is_optional)
            self.terms.add(fact.value)

    def ask(self, *facts: Fact) -> Claim:
        """Record things that the code only asks about. Asserting the claim makes them firm."""
        facts = tuple(fact for fact in facts if not (fact.origin and fact.origin.is_the_tests_own))
        for fact in facts:
            self.seen.add(fact, firm=False)
            self.terms.add(fact.value)
        self.asked += facts
        return Claim(facts)

    def insist(self, claim: Claim) -> None:
        for fact in claim.if_true:
            self.demand(fact)

    def tolerate(self, claim: Claim) -> None:
        self.optional.update(fact.value for fact in claim.if_true + claim.if_false)

    def count_check(self) -> None:
        """Record something that can fail the test, unless its failure is caught."""
        if not self.swallowed:
            self.checks += 1

    def leave(self, place: Place) -> None:
        """Record that a script can exit here, if it has not yet written a reward."""
        if self.is_script and not any("reward" in path for path in self.seen.made):
            self.seen.add(Fact("exit", "", place))

    def path_fact(self, path: Text, how: str) -> Fact:
        return Fact("path", resolve(path.text, self.folder), path.place, how)

    def give(self, values: Iterable[Value]) -> None:
        self.seen.given.update(text_of(leaf) for value in values for leaf in leaves(value))

    def inspect(self, data: Data, form: str | None = None, trait: str | None = None) -> Data:
        """Data that has been taken apart or worked on, where a mere search would not."""
        self.seen.inspected.add(data.origin)
        return data.derived(form, trait)

    @contextmanager
    def guarding(self) -> Iterator[None]:
        """What is tolerated inside the block may be insisted on after it."""
        outer = set(self.optional)
        yield
        self.optional = outer

    @contextmanager
    def leniently(self, wanted: bool = True) -> Iterator[None]:
        outer, self.lenient = self.lenient, self.lenient or wanted
        try:
            yield
        finally:
            self.lenient = outer


@dataclass
class Frame:
    """The variables of one module or call."""

    trace: Trace
    source: Source
    first_line: int = 1
    """Of code that is embedded in a script."""
    outer: "Frame | None" = None
    function: Definition | None = None
    names: dict[str, Value] = field(default_factory=dict)
    results: list[Value] = field(default_factory=list)
    branching: int = 0

    def child(self, function: Definition | None = None) -> "Frame":
        return Frame(self.trace, self.source, self.first_line, self, function or self.function)

    def place(self, node: ast.expr | ast.stmt | ast.alias) -> Place:
        return Place(self.source.name, node.lineno + self.first_line - 1)

    def lookup(self, name: str) -> Value | None:
        frame: Frame | None = self
        while frame and name not in frame.names:
            frame = frame.outer
        return frame.names[name] if frame else None

    @contextmanager
    def asserting(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        """Record an assertion, with all that is looked at inside the block."""
        trace, place = self.trace, self.place(node)
        outer, trace.terms = trace.terms, set()
        yield
        trace.count_check()
        if place not in trace.seen.assertions:
            test = self.function.name if self.function else ""
            trace.seen.assertion(place, self._written(node), test, self._prose_about(node))
        trace.seen.assertions[place].terms |= trace.terms
        trace.terms = outer

    def _written(self, node: ast.expr | ast.stmt) -> str:
        """An assertion as its author wrote it, less its message or its body."""
        last = node.test if isinstance(node, ast.Assert | ast.If) else node
        first, end = self.place(node).line or 1, (last.end_lineno or 1) + self.first_line - 1
        lines = self.source.lines[first - 1 : end]
        if self.first_line == 1 and lines:
            lines[-1] = lines[-1].encode()[: last.end_col_offset].decode(errors="ignore")
        text = " ".join(" ".join(lines).split())
        return text[:300] + ")" * max(0, text.count("(") - text.count(")"))

    def _prose_about(self, node: ast.expr | ast.stmt) -> str:
        first, end = self.place(node).line or 1, (node.end_lineno or 1) + self.first_line - 1
        docstring = ast.get_docstring(self.function, clean=False) if self.function else ""
        return " ".join([docstring or "", *self.source.lines[first - 1 : min(end, first + 5)]])
