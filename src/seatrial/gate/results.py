"""What the gate found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from seatrial.results import Trial, bucket

Status = Literal["pass", "fail", "review", "error", "skipped"]
Verdict = Literal["pass", "fail", "inconclusive"]

CHECKS = ("lint", "oracle", "nop", "cheats", "mutants", "variants", "cases")
NO_WITNESS = "no-witness"
"""The ID under which the near misses are counted that pass, and seem to be right."""
WORST_FIRST: tuple[Status, ...] = ("fail", "review", "error", "skipped", "pass")


@dataclass(frozen=True)
class Witness:
    """An input, and what the solution and a version that also passes give for it."""

    input: str
    expected: str
    got: str


@dataclass(frozen=True)
class Evidence:
    """One finding, and the line or the trials that show it."""

    status: Status | Literal["warning", "accepted"]
    """A warning, or a finding that the author has accepted, is shown and decides nothing."""
    message: str
    quote: str = ""
    advice: str = ""
    file: str | None = None
    """Relative to the task folder."""
    line: int | None = None
    trials: tuple[Trial, ...] = ()
    id: str | None = None
    """The name by which the author can accept it, or save it as a case."""
    reason: str | None = None
    """Why the author accepted it."""
    cut_short: bool = False
    """Whether it tells of work that the time budget left undone."""
    witness: Witness | None = None
    mutants: tuple[str, ...] = ()
    """The near misses that it stands for, in the order of `trials`, where several can share it."""


@dataclass(frozen=True)
class Check:
    name: str
    status: Status
    summary: str
    evidence: tuple[Evidence, ...] = ()
    counts: bool = True
    """False for a check that was skipped because it had nothing to do."""
    gaps: tuple[str, ...] = ()
    """What it left untried, besides that of which its status or its evidence tells."""

    @property
    def cut_short(self) -> bool:
        return any(item.cut_short for item in self.evidence)

    @property
    def not_tried(self) -> list[str]:
        return list(dict.fromkeys([*self._obstacles(), *self.gaps]))

    def _obstacles(self) -> Iterator[str]:
        stopped = [item for item in self.evidence if item.status in ("skipped", "error")]
        yield from (item.message.partition("\n")[0] for item in stopped)
        if self.status in ("skipped", "error") and not stopped and not self.gaps:
            yield self.summary.partition("\n")[0]


@dataclass(frozen=True, repr=False)
class Gate:
    """Every check of one task."""

    path: Path
    checks: tuple[Check, ...]
    engine: str | None = None
    approximate: bool = False
    pending: tuple[str, ...] = ()
    """The checks that are still running, or were cancelled."""
    approximations: tuple[str, ...] = ()
    """Why it is `approximate`, a sentence each."""

    @property
    def verdict(self) -> Verdict:
        statuses = {check.status for check in self.checks if check.counts}
        if "fail" in statuses:
            return "fail"
        return "pass" if statuses <= {"pass"} and not self.pending else "inconclusive"

    @property
    def findings(self) -> list[Evidence]:
        """What still counts against the task."""
        evidence = (item for check in self.checks for item in check.evidence)
        return [item for item in evidence if item.status in ("fail", "review")]

    @property
    def not_tried(self) -> list[str]:
        """What the verdict does not speak for, a sentence each."""
        asked = {*self.pending, *(check.name for check in self.checks)}
        unasked = [name for name in CHECKS if name not in asked]
        lines = [f"Not asked for: {', '.join(unasked)}."] if unasked else []
        if self.pending:
            lines.append(f"Not finished: {', '.join(self.pending)}.")
        # One obstacle, such as a failed build, stops many checks.
        gaps = [(text, check.name) for check in self.checks for text in check.not_tried]
        for text, alike in bucket(gaps, lambda gap: gap[0]).items():
            lines.append(f"{', '.join(name for _, name in alike)}: {text}")
        if self.approximate:
            reasons = self.approximations or [f"the {self.engine} engine stood in for its base."]
            lines.append(f"The task's real image: {' '.join(reasons)}")
        return lines

    def __getitem__(self, name: str) -> Check:
        return {check.name: check for check in self.checks}[name]

    def __repr__(self) -> str:
        checks = ", ".join(f"{check.name}={check.status}" for check in self.checks)
        return f"Gate({self.path.name!r}, verdict={self.verdict}, {checks})"


def worst(evidence: Iterable[Evidence]) -> Status:
    """The status that a check takes from its evidence."""
    found = {item.status for item in evidence}
    return next((status for status in WORST_FIRST if status in found), "pass")


def judged(
    name: str, summary: str, evidence: Iterable[Evidence], gaps: Iterable[str] = ()
) -> Check:
    items = tuple(evidence)
    return Check(name, worst(items), summary, items, gaps=tuple(gaps))
