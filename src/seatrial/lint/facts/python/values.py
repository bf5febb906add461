"""The stand-ins for values that the tests would hold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace

from seatrial.lint.facts.observations import HOLE, Fact, Origin
from seatrial.lint.facts.sources import Place

MAX_ITEMS = 60
MAX_NAMES = 1_000
MAX_TEXT = 20_000


class Value:
    """On its own, a value of which nothing is known."""

    __slots__ = ()


UNKNOWN = Value()


@dataclass(slots=True, eq=False)
class Text(Value):
    """A string, bytes or a path. It may have holes."""

    text: str
    place: Place
    is_path: bool = False


@dataclass(slots=True, eq=False)
class Number(Value):
    number: float
    place: Place


@dataclass(slots=True, eq=False)
class Claim(Value):
    """A truth value, and what the agent's work must have for it to come out each way."""

    if_true: tuple[Fact, ...] = ()
    if_false: tuple[Fact, ...] = ()

    def negated(self) -> "Claim":
        return Claim(self.if_false, self.if_true)


@dataclass(slots=True, eq=False)
class ListValue(Value):
    """A list, tuple or set."""

    items: list[Value]
    is_filled: Claim | None = None
    """For a filtered one, the claim that it is not empty."""


@dataclass(slots=True, eq=False)
class DictValue(Value):
    """A dictionary."""

    entries: dict[str, tuple[Text, Value]]
    rest: "Data | None" = None
    """Set once it is filled with keys that come from the agent's work."""
    held: Value = UNKNOWN
    """What it holds under keys that are not constants."""


@dataclass(slots=True, eq=False)
class Data(Value):
    """Something read from a file, a program or a service, or worked out from it."""

    origin: Origin
    form: str = "text"
    """text, parsed, keys, values (keyed by values), module, instance, number, and a few more."""
    keys: tuple[str, ...] = ()
    traits: frozenset[str] = frozenset()
    needs: Fact | None = None
    """The key that it was optionally got with, which it needs if it must have a value."""
    label: str = ""
    """The variable that holds it."""

    def picked(self) -> "Data":
        """One of its elements."""
        marks = {"element", "from sorted"} if "sorted" in self.traits else {"element"}
        return replace(self, traits=self.traits - {"sorted"} | marks)

    def at(self, key: str) -> "Data":
        """What it holds under a key."""
        traits = self.traits & {"neighbour", "from sorted"}
        form = "text" if self.form == "text" else "parsed"
        return Data(self.origin, form, (*self.keys, key), traits)

    def derived(self, form: str | None = None, trait: str | None = None) -> "Data":
        traits = self.traits | {trait} if trait else self.traits
        return Data(self.origin, form or self.form, self.keys, traits, self.needs, self.label)


@dataclass(slots=True, eq=False)
class Outside(Value):
    """A module or function from outside the task, by its dotted name."""

    name: str


@dataclass(slots=True, eq=False)
class Namespace(Value):
    """One of the tests' own modules, classes or objects."""

    names: dict[str, Value] = field(default_factory=dict)
    is_class: bool = False


@dataclass(slots=True, eq=False)
class Function(Value):
    run: Callable[[list[Value], dict[str, Value]], Value]
    takes_self: bool = False

    def bound_to(self, owner: Value) -> "Function":
        return Function(lambda arguments, keywords: self.run([owner, *arguments], keywords))


def raised_error() -> Data:
    return Data(Origin("code", "the exception"), traits=frozenset(["message"]))


def text_of(value: Value) -> str:
    """How a value reads inside a string."""
    if isinstance(value, Number):
        return f"{value.number:.15g}"
    return value.text if isinstance(value, Text) else HOLE


def leaves(value: Value, depth: int = 4) -> Iterator[Value]:
    """A value, or all that it holds."""
    if isinstance(value, ListValue) and depth:
        for item in value.items:
            yield from leaves(item, depth - 1)
    elif isinstance(value, DictValue) and depth:
        yield from [value.rest] if value.rest else ()
        for key, item in value.entries.values():
            yield key
            yield from leaves(item, depth - 1)
    else:
        yield value


def data_in(*values: Value) -> Data | None:
    """The first data among the values. The agent's comes before the tests' own."""
    found = [leaf for value in values for leaf in leaves(value, 2) if isinstance(leaf, Data)]
    return min(found, key=lambda data: data.origin.is_the_tests_own, default=None)


def followed(items: list[Value]) -> list[Value]:
    """Any text in a long list may be a name that the tests insist on. Other items are alike."""
    return items[: MAX_NAMES if all(isinstance(item, Text) for item in items) else MAX_ITEMS]


def elements(value: Value) -> list[Value]:
    """What a loop over a value goes through. One stand-in serves for data of any length."""
    if isinstance(value, ListValue):
        items = followed(value.items) or [UNKNOWN]
        return [v.picked() if isinstance(v, Data) and "sorted" in v.traits else v for v in items]
    if isinstance(value, DictValue):
        keys: list[Value] = [key for key, _ in value.entries.values()]
        return [value.rest.derived("text")] if value.rest else followed(keys) or [UNKNOWN]
    if isinstance(value, Data) and value.origin.kind == "listing" and value.form == "paths":
        return [Text(f"{value.origin.name}/{HOLE}", Place(""), is_path=True)]
    if isinstance(value, Data):
        form = {"keys": "text", "values": "parsed"}.get(value.form)
        return [value.derived(form).picked()]
    return [UNKNOWN]


def truth_of(value: Value) -> Claim:
    if isinstance(value, Claim):
        return value
    if isinstance(value, ListValue) and value.is_filled:
        return value.is_filled
    return Claim((value.needs,)) if isinstance(value, Data) and value.needs else Claim()


def all_of(claims: list[Claim]) -> Claim:
    if len(claims) == 1:
        return claims[0]
    return Claim(tuple(dict.fromkeys(fact for claim in claims for fact in claim.if_true)))


def any_of(claims: list[Claim]) -> Claim:
    return all_of([claim.negated() for claim in claims]).negated()


def most_telling(values: list[Value]) -> Value:
    """One stand-in for a value that may be any of these."""

    def rank(value: Value) -> int:
        if isinstance(value, ListValue):
            return 5 if data_in(value) else 3 if value.items else 1
        if isinstance(value, DictValue):
            return 5 if value.rest else 3 if value.entries else 1
        if isinstance(value, Text):
            return 3 if value.text else 1
        return _RANKS.get(type(value), 3)

    return max(values, key=rank, default=UNKNOWN)


_RANKS: dict[type, int] = {Value: 0, Number: 2, Claim: 4, Data: 5}
