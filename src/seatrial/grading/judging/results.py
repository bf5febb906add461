"""What grading came to."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from seatrial.grading.rubrics.scoring import Score, mean_score, score_of
from seatrial.runs.records import bucket
from seatrial.task.rubric import Criterion, Rubric

Choice = Literal["first", "second", "tie"]


@dataclass(frozen=True, repr=False)
class Answer:
    """One text to grade."""

    item: str
    """The trial's or the file's name."""
    rubric: Rubric
    text: str = ""
    problem: str | None = None
    """Why there is no text."""
    system: str = ""
    task: str = ""
    model: str | None = None
    instruction: str = ""

    def digest(self, criterion: Criterion) -> str:
        """A verdict holds only while the text and the criterion stay as they were."""
        both = f"{criterion.text}\0{self.text}".encode(errors="replace")
        return hashlib.sha256(both).hexdigest()[:16]

    def __repr__(self) -> str:
        return f"Answer({self.item!r}, {len(self.text)} characters)"


@dataclass(frozen=True)
class Verdict:
    met: bool | None
    """None is ungraded, and ``reason`` then says why."""
    reason: str = ""
    quote: str = ""
    """Always a passage of the answer, or empty."""
    repeats: tuple[bool | None, ...] = ()
    """What the judge said when it was asked again."""


NOT_GRADED = Verdict(None, "Nobody has graded this yet.")


@dataclass(frozen=True)
class Graded:
    answer: Answer
    by: str = ""
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    """By criterion."""

    def verdict(self, criterion: Criterion) -> Verdict:
        return self.verdicts.get(criterion.id, NOT_GRADED)

    @property
    def score(self) -> Score:
        return score_of(self.answer.rubric, {key: one.met for key, one in self.verdicts.items()})


@dataclass(frozen=True)
class Pairing:
    """Of which of two answers one criterion is more true, asked in both orders."""

    item: str
    other: str
    criterion: str
    forward: Choice | None
    """With ``item`` shown first."""
    backward: Choice | None
    reasons: tuple[str, str]

    @property
    def outcome(self) -> Literal["item", "other", "tie", "disagree", "ungraded"]:
        match self.forward, self.backward:
            case (None, _) | (_, None):
                return "ungraded"
            case "first", "second":
                return "item"
            case "second", "first":
                return "other"
            case "tie", "tie":
                return "tie"
        return "disagree"


@dataclass(frozen=True)
class Probe:
    """One criterion, on an answer that was changed so that the right verdict is known."""

    kind: str
    item: str
    criterion: str
    fooled: bool | None
    reason: str


@dataclass(frozen=True, repr=False)
class Grades:
    """Answers and their verdicts."""

    path: Path
    """The folder in which verdicts and labels are kept."""
    judge: str | None
    answers: tuple[Graded, ...]
    pairings: tuple[Pairing, ...] = ()
    probes: tuple[Probe, ...] = ()
    warnings: tuple[str, ...] = ()
    calls: int = 0
    tokens: int = 0
    """What this run spent. Cached replies cost nothing."""

    @property
    def means(self) -> dict[str, float | None]:
        """For each system, over its answers that are fully graded."""
        systems = bucket(self.answers, lambda graded: graded.answer.system)
        return {name: mean_score(g.score.value for g in own) for name, own in systems.items()}

    @property
    def n_ungraded(self) -> int:
        return sum(len(graded.score.open) for graded in self.answers)

    def __repr__(self) -> str:
        return f"Grades({len(self.answers)} answers, judge={self.judge!r}, means={self.means})"


def repeats_of(grades: Grades) -> list[bool | None]:
    return [met for g in grades.answers for one in g.verdicts.values() for met in one.repeats]
