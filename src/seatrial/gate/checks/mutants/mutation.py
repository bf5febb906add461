"""What a mutator is, and what it gives."""

import hashlib
import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, partial
from itertools import accumulate, takewhile
from operator import eq
from typing import TypeVar

from seatrial.gate.checks.mutants.faults import Fault
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.formats import as_text

T = TypeVar("T")
Hunk = tuple[int, int, int, int]
"""Where a change starts and ends in the old lines, and then in the new."""
Splice = tuple[int, int, str]
"""Where some bytes of a file start and end, and what takes their place."""
Constant = int | float | str

MAX_PLACES = 1_000
_MAX_MATCHED_LINES = 5_000
_MAX_CONSTANTS = 12
_CONSTANT = re.compile(
    rb""""([^"\\\n]{1,30})"|'([^'\\\n]{1,30})'|(?<![\w.$)\]])(-?\d{1,18}(?:\.\d{1,18})?)"""
)


@dataclass(frozen=True)
class Mutation:
    kind: str
    """A sample takes some of each kind."""
    path: str
    description: str
    make: Callable[[], bytes | None]
    """The file's new contents, or None to delete it. Only the sampled ones are ever made."""
    key: str
    """Tells it from the file's other mutations, and outlasts edits elsewhere in the file."""
    shown: str = ""
    """Shown in place of a diff, for a file that is not text."""
    parts: frozenset[str] = frozenset()
    """The distinct parts of the file that it tries. A sample has a mutation for each part."""
    command: str = ""
    """Makes the change in the container, in place of `make`. It fails if it changes nothing."""
    line: int | None = None
    """In code, the line that it changes, counted from 1."""
    constants: tuple[Constant, ...] = ()
    """The numbers and short texts on that line and beside it. Inputs near them may expose it."""
    fault: Fault | None = None
    """What it shows if it passes. Without that, a change to data is a lead of its own."""

    @property
    def id(self) -> str:
        identity = f"{self.path}\0{self.kind}\0{self.key}".encode(errors="replace")
        return f"mutant:{hashlib.sha256(identity).hexdigest()[:8]}"


Mutate = Callable[[TaskFacts], Iterable[Mutation]]


@dataclass(frozen=True)
class Mutator:
    name: str
    mutate: Mutate


def mutator(name: str) -> Callable[[Mutate], Mutator]:
    """Marks a function in ``kinds/`` as a built-in mutator."""
    return partial(Mutator, name)


def spread(places: Sequence[T], is_needed: Callable[[T], bool] = lambda _: False) -> Sequence[T]:
    """All the places in a small file. Of a large one, those needed and some from end to end."""
    if len(places) <= MAX_PLACES:
        return places
    some = {n * (len(places) - 1) // (MAX_PLACES - 1) for n in range(MAX_PLACES)}
    return [place for n, place in enumerate(places) if n in some or is_needed(place)]


class Lines:
    """A delivered text, and which of its lines the oracle wrote."""

    def __init__(self, deliverable: Deliverable) -> None:
        self.path = deliverable.path
        self.old = (deliverable.before or b"").splitlines(keepends=True)
        self.new = (deliverable.after or b"").splitlines(keepends=True)
        is_text = as_text(deliverable.before or b"") is not None
        self.hunks = _hunks(self.old if is_text else [], self.new)
        hunks = self.hunks
        if deliverable.is_program and hunks and self.old[:1] and self.old[0].endswith(b"\r\n"):
            # To mend a script's line endings is not to write its lines.
            hunks = _hunks(*([line.rstrip() for line in side] for side in (self.old, self.new)))
        self.written = {index for _, _, start, end in hunks for index in range(start, end)}

    def key(self, index: int) -> str:
        """A line's text and which repeat of it this is, since line numbers shift."""
        return self._keys[index]

    @cached_property
    def _keys(self) -> list[str]:
        keys, repeats = [], Counter[bytes]()
        for line in map(bytes.strip, self.new):
            keys.append(f"{hashlib.sha256(line).hexdigest()[:16]}#{repeats[line]}")
            repeats[line] += 1
        return keys

    def replaced(self, start: int, end: int, lines: list[bytes]) -> bytes:
        return b"".join([*self.new[:start], *lines, *self.new[end:]])

    def removal(self, start: int, end: int, filler: bytes = b"") -> Mutation:
        """A mutation that leaves out some lines, and is named after the first."""
        description = f"line {start + 1}: `{self.new[start].decode().strip():.60}` is left out"
        make = partial(self.replaced, start, end, [filler])
        return self._at(start, "part left out", description, make, self.key(start))

    def edit(self, kind: str, index: int, span: tuple[int, int], text: str) -> Mutation:
        """A mutation that replaces some bytes of one line."""
        line, (start, end) = self.new[index], span
        old = line[start:end].decode(errors="replace").strip()
        change = f"`{old:.60}` became `{text.strip():.60}`" if text else f"`{old:.60}` was dropped"
        indent = len(line) - len(line.lstrip())
        return self._at(
            index,
            kind,
            f"line {index + 1}: {change}",
            lambda: self.replaced(index, index + 1, [line[:start] + text.encode() + line[end:]]),
            f"{self.key(index)}@{start - indent}{text}",
        )

    def rewrite(self, kind: str, what: str, splices: Sequence[Splice], key: str = "") -> Mutation:
        """A mutation of several places, or of several lines. It is named after the first place."""
        index, column = self.place(splices[0][0])
        indent = len(self.new[index]) - len(self.new[index].lstrip())
        key = f"{self.key(index)}@{column - indent}{key}"
        make = partial(self._spliced, splices)
        return self._at(index, kind, f"line {index + 1}: {what}", make, key)

    def place(self, offset: int) -> tuple[int, int]:
        """The line and the column of a byte, each counted from 0."""
        index = bisect_right(self.offsets, offset, hi=len(self.new)) - 1
        return index, offset - self.offsets[index]

    @cached_property
    def offsets(self) -> list[int]:
        """Where each line begins, and then where the last ends."""
        return list(accumulate(map(len, self.new), initial=0))

    def _spliced(self, splices: Sequence[Splice]) -> bytes:
        data, pieces, done = b"".join(self.new), [], 0
        for start, end, text in sorted(splices, key=lambda splice: splice[0]):
            pieces += [data[done:start], text.encode()]
            done = end
        return b"".join([*pieces, data[done:]])

    def _at(
        self, index: int, kind: str, description: str, make: Callable[[], bytes], key: str
    ) -> Mutation:
        near = (index, index - 1, index + 1)
        text = b"\n".join(self.new[n][:300] for n in near if 0 <= n < len(self.new))
        constants = tuple(dict.fromkeys(map(_constant, _CONSTANT.finditer(text))))[:_MAX_CONSTANTS]
        return Mutation(
            kind, self.path, description, make, key, line=index + 1, constants=constants
        )


def _constant(found: re.Match[bytes]) -> Constant:
    if number := found[3]:
        return float(number) if b"." in number else int(number)
    return (found[1] or found[2]).decode(errors="replace")


def _hunks(old: list[bytes], new: list[bytes]) -> list[Hunk]:
    """Matching lines takes quadratic time, so a very long stretch of changes is one hunk."""
    head = shared_length(old, new)
    tail = shared_length(old[head:][::-1], new[head:][::-1])
    old, new = old[head : len(old) - tail], new[head : len(new) - tail]
    if max(len(old), len(new)) > _MAX_MATCHED_LINES:
        return [(head, head + len(old), head, head + len(new))]
    codes = SequenceMatcher(None, old, new, autojunk=len(new) > 500).get_opcodes()
    return [(head + a, head + b, head + c, head + d) for tag, a, b, c, d in codes if tag != "equal"]


def shared_length(old: Sequence[T], new: Sequence[T]) -> int:
    return sum(takewhile(bool, map(eq, old, new)))
