"""A change to the solution, and the piece of a script in which it is made."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.mutants.mutation import Splice
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.afresh import solved_afresh


@dataclass(frozen=True)
class Change:
    kind: str
    file: str
    """Within the solution's folder."""
    line: int
    what: str
    sources: Mapping[str, bytes]
    """The solution's files that it alters, as they become."""
    key: str
    """The text of its line, so that its name outlasts edits elsewhere."""

    @property
    def id(self) -> str:
        identity = f"{self.file}\0{self.kind}\0{self.key}\0{self.what}".encode(errors="replace")
        return f"mutant:{hashlib.sha256(identity).hexdigest()[:8]}"

    @property
    def description(self) -> str:
        return f"solution/{self.file}, line {self.line}: {self.what}"

    def attempt(self, facts: TaskFacts, seconds: int | None) -> Attempt:
        description = f"The solution, but in {self.description}."
        return solved_afresh(facts, self.id, description, self.sources, seconds=seconds)


@dataclass(frozen=True)
class Region:
    """Some bytes of one of the solution's files. The places given to it count from its start."""

    file: str
    whole: bytes
    start: int
    end: int

    @property
    def data(self) -> bytes:
        return self.whole[self.start : self.end]

    def part(self, start: int, end: int) -> "Region":
        return Region(self.file, self.whole, self.start + start, self.start + end)

    def change(self, kind: str, what: str, *splices: Splice) -> Change:
        data = self.whole
        for start, end, text in sorted(splices, reverse=True):
            data = data[: self.start + start] + text.encode() + data[self.start + end :]
        lines = self.whole.split(b"\n")
        index = self.whole.count(b"\n", 0, self.start + min(splices)[0])
        repeat = lines[:index].count(lines[index])
        key = f"{lines[index].strip().decode(errors='replace')}#{repeat}"
        return Change(kind, self.file, index + 1, what, {self.file: data}, key)

    def replace(self, kind: str, start: int, end: int, text: str) -> Change:
        what = f"`{self.shown(start, end)}` became `{text:.60}`"
        return self.change(kind, what, (start, end, text))

    def drop(self, kind: str, start: int, end: int, filler: str = "") -> Change:
        return self.change(kind, f"`{self.shown(start, end)}` is left out", (start, end, filler))

    def shown(self, start: int, end: int) -> str:
        return " ".join(self.data[start:end].decode(errors="replace").split())[:80]
