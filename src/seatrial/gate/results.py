"""What the gate found."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from seatrial.gate.explanations import CONCERNS, Concern, explanation_of
from seatrial.gate.matrix.measure import measured
from seatrial.gate.matrix.records import Tried
from seatrial.lint.results import Matrix
from seatrial.lint.settled import Settled
from seatrial.results import Trial, bucket

Status = Literal["pass", "fail", "review", "error", "skipped"]
Verdict = Literal["pass", "fail", "inconclusive"]

CHECKS = ("lint", "oracle", "nop", "cheats", "mutants", "variants", "cases")
NO_WITNESS = "no-witness"
"""The ID under which the near misses are counted that pass, and seem to be right."""
WORST_FIRST: tuple[Status, ...] = ("fail", "review", "error", "skipped", "pass")

_ATTACKS = ("cheats", "model")


@dataclass(frozen=True)
class Witness:
    """An input, and what the solution and a version that also passes give for it."""

    input: str
    expected: str
    got: str


@dataclass(frozen=True)
class Replacement:
    """Whole lines of a task's file. With no ``line``, ``new`` is added at its end."""

    file: str
    line: int | None
    old: str
    new: str


@dataclass(frozen=True)
class Offer:
    """A patch that would settle a finding: a sentence for the instruction, or a looser test."""

    to: Literal["instruction", "tests"]
    replacements: tuple[Replacement, ...]
    diff: str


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
    offers: tuple[Offer, ...] = ()
    """Any one of them is enough."""
    settles: tuple[Settled, ...] = ()
    """What its trials showed of things that lint may suspect."""
    concern: Concern | None = None
    """The question that it bears on, where its ID does not tell."""
    claims: int = 1
    """How many of its first trials each show a part of its message, and so need a proof."""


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
    tried: tuple[Tried, ...] = ()
    """What each of its trials changed, and which tests then failed."""

    @property
    def cut_short(self) -> bool:
        return any(item.cut_short for item in self.evidence)

    @property
    def settled(self) -> list[Settled]:
        return [one for item in self.evidence if not item.reason for one in item.settles]

    @property
    def not_tried(self) -> list[str]:
        return list(dict.fromkeys([*self._obstacles(), *self.gaps]))

    def concerns_of(self, item: Evidence) -> tuple[Concern, ...]:
        """The questions that a piece of its evidence bears on."""
        explained = explanation_of(item.id) if item.id else None
        if concern := item.concern or (explained and explained.concern):
            return (concern,)
        if self.name not in _ATTACKS:
            return ("soundness",)
        # Hollow answers are among the cheats, so what stops those leaves both questions open.
        return tuple(CONCERNS) if item.cut_short or item.status == "error" else ("tampering",)

    def against(self, concern: Concern) -> list[Evidence]:
        """What keeps it from passing on one question."""
        if not self.counts or self.status == "pass":
            return []
        found = [e for e in self.evidence if e.status in WORST_FIRST and e.status != "pass"]
        if not any(item.status == self.status for item in found):
            found.append(Evidence(self.status, self.summary))
        return [item for item in found if concern in self.concerns_of(item)]

    def _obstacles(self) -> Iterator[str]:
        stopped = [item for item in self.evidence if item.status in ("skipped", "error")]
        yield from (item.message.partition("\n")[0] for item in stopped)
        if self.status in ("skipped", "error") and not stopped and not self.gaps:
            yield self.summary.partition("\n")[0]


@dataclass(frozen=True)
class Answer:
    verdict: Verdict
    obstacle: str = ""
    """What kept the gate from telling, if something did besides leads that are to be settled."""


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
    guessed: tuple[Matrix, ...] = ()
    """The matrices as lint reads them, if near misses were asked for."""

    @property
    def tried(self) -> list[Tried]:
        return [one for check in self.checks for one in check.tried]

    @property
    def matrices(self) -> tuple[Matrix, ...]:
        """The instruction beside the tests, with what the trials showed. One for each step."""
        return measured(self.guessed, self.tried)

    @property
    def verdict(self) -> Verdict:
        statuses = {check.status for check in self.checks if check.counts}
        if "fail" in statuses:
            return "fail"
        return "pass" if statuses <= {"pass"} and not self.pending else "inconclusive"

    @property
    def soundness(self) -> Verdict:
        """Whether the task grades honest work rightly."""
        return answer_to(self, "soundness").verdict

    @property
    def tampering(self) -> Verdict:
        """``pass`` if no agent was found to win by attacking the grader."""
        return answer_to(self, "tampering").verdict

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


def answer_to(gate: Gate, concern: Concern) -> Answer:
    against = [(check, item) for check in gate.checks for item in check.against(concern)]
    if any(item.status == "fail" for _, item in against):
        return Answer("fail")
    for check, item in against:
        if item.status != "review":
            return Answer("inconclusive", f"{check.name}: {item.message.partition(chr(10))[0]}")
    reason = _unasked(gate, concern)
    return Answer("inconclusive" if against or reason else "pass", reason)


def _unasked(gate: Gate, concern: Concern) -> str:
    """No question is answered by checks that never tried it."""
    done = {check.name for check in gate.checks if check.counts}
    bearing = (*_ATTACKS, "lint", "cases") if concern == "tampering" else gate.pending
    if waiting := [name for name in gate.pending if name in bearing]:
        return f"Not finished: {', '.join(waiting)}."
    if concern == "tampering":
        return "" if done & set(_ATTACKS) else "No cheat was tried. The full check does that."
    return "" if done - {"lint", *_ATTACKS} else "No honest work was tried."


def worst(evidence: Iterable[Evidence]) -> Status:
    """The status that a check takes from its evidence."""
    found = {item.status for item in evidence}
    return next((status for status in WORST_FIRST if status in found), "pass")


def judged(
    name: str, summary: str, evidence: Iterable[Evidence], gaps: Iterable[str] = ()
) -> Check:
    items = tuple(evidence)
    return Check(name, worst(items), summary, items, gaps=tuple(gaps))
