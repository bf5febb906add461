"""What a task's tests were seen to do, in whichever language they are written."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from seatrial._util.tree import is_within, join
from seatrial.lint.facts.sources import Place

HOLE = "\0"
"""Stands in a string for a part that is known only when the tests run."""
SCRATCH = f"/tmp/{HOLE}"
"""Any temporary folder or file."""

Kind = Literal[
    # What the tests demand of the agent's work.
    "path",
    "key",
    "name",
    "flag",
    "port",
    "route",
    "variable",
    "text",
    "ban",
    "answer",
    "bound",
    "tolerance",
    "deadline",
    "order",
    "checksum",
    "listing",
    "comparison",
    "mode",
    "owner",
    # What else they do.
    "import",
    "sleep",
    "random",
    "clock",
    "url",
    "skip",
    "exit",
]


class Origin(NamedTuple):
    """Where a value that the tests look at comes from."""

    kind: Literal["file", "output", "response", "code", "listing", "clock", "mode"]
    name: str = ""
    host: str = ""
    """Of a response."""

    @property
    def is_the_tests_own(self) -> bool:
        return self.kind in ("file", "listing") and is_within(self.name, "/tests")

    def __str__(self) -> str:
        name = "" if self.name.startswith(SCRATCH) else self.name.replace(HOLE, "*")
        if self.kind == "output":
            return f"the output of {name or 'a program'}"
        if self.kind == "response":
            return f"the response from {name or 'the service'}"
        return name or "the agent's output"


class Fact(NamedTuple):
    kind: Kind
    value: str
    place: Place
    """Where the value is written, which may be a constant far from its use."""
    how: str = ""
    """For a path: exists, read, run, list or given. For a port or a route: its host. For others:
    an operator, or a like detail."""
    origin: Origin | None = None
    keys: tuple[str, ...] = ()
    """The keys that lead from the origin to the value in question."""

    @property
    def file(self) -> str | None:
        """The file that it is about, if its origin is one."""
        return self.origin.name if self.origin and self.origin.kind == "file" else None


@dataclass
class Assertion:
    place: Place
    text: str
    test: str
    about: str = ""
    """The prose around it: its message, and its test's docstring."""
    terms: set[str] = field(default_factory=set)
    """The paths, keys, names and literals that flow into it."""


class Test(NamedTuple):
    name: str
    place: Place
    can_fail: bool


class Call(NamedTuple):
    """A command that is run."""

    words: tuple[str, ...]
    place: Place


@dataclass
class Observations:
    facts: dict[Fact, bool] = field(default_factory=dict)
    """Each with whether it is firm: the tests fail without it, and accept no alternative."""
    assertions: dict[Place, Assertion] = field(default_factory=dict)
    tests: list[Test] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)
    made: set[str] = field(default_factory=set)
    """The paths that the tests write themselves."""
    given: set[str] = field(default_factory=set)
    """The text that the tests hand to the agent's program."""
    awaited: set[str] = field(default_factory=set)
    """The paths that the tests use before they have made them or named them to a program."""
    passed_on: set[str] = field(default_factory=set)
    """The paths that are handed to a function which lint does not know."""
    inspected: set[Origin] = field(default_factory=set)
    """The origins that are parsed or compared, not just searched."""
    seeded: bool = False
    _of: dict[object, Sequence[Fact]] = field(default_factory=dict)
    _paths: dict[object, frozenset[str]] = field(default_factory=dict)

    @property
    def runs_a_program(self) -> bool:
        """Whether the tests run, import or call anything, which may use files unseen."""
        ran = self.paths("run")
        is_called = self.of("import", "port", "route", firm=False)
        is_from_python = any(call.place.file.endswith(".py") for call in self.calls)
        return bool(is_called or is_from_python or any(not is_within(p, "/tests") for p in ran))

    def add(self, fact: Fact, *, firm: bool = True) -> None:
        self.facts[fact] = firm or self.facts.get(fact, False)
        self._of.clear()
        self._paths.clear()
        if fact.kind != "path" or fact.value in self.awaited:
            return
        if fact.how == "given":
            self.given.add(fact.value)
        elif (firm or fact.how != "exists") and not self._is_own(fact.value):
            self.awaited.add(fact.value)

    def of(self, *kinds: Kind, firm: bool = True) -> Sequence[Fact]:
        """Facts of these kinds: the firm ones, or all."""
        if (kinds, firm) not in self._of:
            wanted = (fact for fact, is_firm in self.facts.items() if is_firm or not firm)
            self._of[kinds, firm] = [fact for fact in wanted if fact.kind in kinds]
        return self._of[kinds, firm]

    def paths(self, *hows: str) -> frozenset[str]:
        """Those that the tests use, firmly or not: in these ways, or in any."""
        if hows not in self._paths:
            facts = self.of("path", firm=False)
            self._paths[hows] = frozenset(f.value for f in facts if not hows or f.how in hows)
        return self._paths[hows]

    def _is_own(self, path: str) -> bool:
        above = (path[:end] for end, mark in enumerate(path) if mark == "/")
        folders = (f"{folder}{end}" for folder in above for end in ("", "/"))
        places = (path, *(folder for folder in folders if folder.startswith("/tmp/")))
        is_made = any(place in self.made for place in places if place != SCRATCH)
        is_given = path.rpartition("/")[2] in self.given or any(path in text for text in self.given)
        return is_made or is_given

    def assertion(self, place: Place, text: str, test: str, about: str = "") -> Assertion:
        return self.assertions.setdefault(place, Assertion(place, text, test, about))


def resolve(path: str, folder: str) -> str:
    """An absolute path, unless it starts with a part that is unknown."""
    return path if path.startswith((HOLE, "~")) else join(folder, path).replace("//", "/")


def shown(text: str) -> str:
    return text.replace(HOLE, "*")


def longest_known(text: str) -> str:
    """The longest stretch that has no hole."""
    return max(text.split(HOLE), key=len).strip()
