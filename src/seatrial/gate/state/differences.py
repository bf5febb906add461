"""How one state differs from the solution's, less what differs by chance."""

import difflib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from seatrial.gate.results import Witness
from seatrial.gate.state.facts import THERE, Fact, State

_ORDER = "user group member package port process file acl ref commit repository".split()
_ORDER += ["past file", "schema", "table", "column", "key", "line"]
_MEMBERS = {
    "member": "the user {subject} in the group {aspect}",
    "acl": "the entry {aspect} of the ACL of {subject}",
    "commit": 'the commit "{aspect}" in {subject}',
    "past file": "{aspect} in the history of {subject}",
    "column": "the column {aspect} in {subject}",
}
_TEXTS = {"line": "a line of {subject}", "schema": "the schema of {subject}"}
_NOUNS = {"file": "", "ref": "", "port": "a listener on port "}
_MAX_PAIRED = 50


@dataclass(frozen=True)
class Difference:
    fact: Fact
    expected: str | None
    """None if the solution leaves no such thing."""
    got: str | None

    @property
    def title(self) -> str:
        fact = self.fact
        if template := _MEMBERS.get(fact.kind) or _TEXTS.get(fact.kind):
            text = template.format(**fact._asdict())
        else:
            text = _NOUNS.get(fact.kind, f"the {fact.kind} ") + fact.subject
            text = f"the {fact.aspect} of {text}" if fact.aspect else text
        return f"{text} in the service {fact.place}" if fact.place else text

    @property
    def witness(self) -> Witness:
        return Witness(self.title, *(f"{v or 'missing':.200}" for v in (self.expected, self.got)))

    def __str__(self) -> str:
        if {self.expected, self.got} == {THERE, None}:
            return f"{self.title} is {'missing' if self.got is None else 'there'}"
        if self.fact.kind in _TEXTS and not (self.expected and self.got):
            verb = "lacks" if self.expected else "also has"
            return f"{self.fact.subject} {verb} `{self.expected or self.got:.200}`"
        got, expected = (f"`{v:.200}`" if v else "nothing" for v in (self.got, self.expected))
        return f"{self.title} is {got}, and not {expected}"


def differences(first: State, second: State, other: State) -> list[Difference]:
    """``first`` and ``second`` are of the unchanged solution. Causes come before their effects."""
    facts = [f for f in {**first, **other} if first.get(f) == second.get(f) != other.get(f)]
    unread = {(f.subject, f.place) for f in (*first, *other) if f.kind == "unread"}
    facts = [
        f for f in facts if f.kind not in ("line", "unread") or (f.subject, f.place) not in unread
    ]
    gone = {(f.kind, f.subject, f.place) for f in facts if not f.aspect}
    facts = [f for f in facts if not f.aspect or (f.kind, f.subject, f.place) not in gone]
    # Where a text differs between runs, a new line in it may be chance too.
    unsteady = {(f.subject, f.place) for f in first if f.kind in _TEXTS and f not in second}
    texts = [f for f in facts if f.kind in _TEXTS]
    texts = [f for f in texts if f in first or (f.subject, f.place) not in unsteady]
    found = [_difference(f, first.get(f), other.get(f)) for f in facts if f.kind not in _TEXTS]
    found += _paired([f for f in texts if f in first], [f for f in texts if f in other])
    # A tree's hash tells a reader the least.
    return sorted(found, key=lambda one: (one.fact.aspect == "tree", _ORDER.index(one.fact.kind)))


def _difference(fact: Fact, expected: str | None, got: str | None) -> Difference:
    if fact.kind != "column" or expected is None or got is None:
        return Difference(fact, expected, got)
    old, new = (Counter(cells.split("\n")) for cells in (expected, got))
    return Difference(fact, *(", ".join(list(c)[:5]) or None for c in (old - new, new - old)))


def _paired(missing: Sequence[Fact], extra: list[Fact]) -> Iterator[Difference]:
    """Each line that is missing, with the one that seems to stand in its place."""
    for number, fact in enumerate(missing):
        near = [f.aspect for f in extra[:_MAX_PAIRED] if f._replace(aspect=fact.aspect) == fact]
        twins = difflib.get_close_matches(fact.aspect, near, 1, 0.5) if number < _MAX_PAIRED else []
        twins = twins or [line for line in near if line.split()[0] == fact.aspect.split()[0]][:1]
        if twins:
            extra.remove(fact._replace(aspect=twins[0]))
        yield Difference(fact, fact.aspect, twins[0] if twins else None)
    yield from (Difference(fact, None, fact.aspect) for fact in extra)
