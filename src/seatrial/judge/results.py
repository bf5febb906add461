"""What grading came to."""

import hashlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from seatrial.judge.rubrics.score import Score, mean_score, score_of
from seatrial.results import bucket
from seatrial.task.rubric import Criterion, Rubric

Choice = Literal["first", "second", "tie"]

_SAYS_NOTHING = " \n.,-\"'\u2026"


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

    @property
    def foregone(self) -> dict[str, "Verdict"]:
        """The verdicts that need no judge, since there is no text."""
        met = False if isinstance(self, Undelivered) else None
        criteria = self.rubric.criterion if self.problem else ()
        return {criterion.id: Verdict(met, self.problem or "") for criterion in criteria}

    def __repr__(self) -> str:
        return f"Answer({self.item!r}, {len(self.text)} characters)"


class Undelivered(Answer):
    """The agent left nothing to grade. It meets no criterion, and scores 0."""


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


def with_evidence(verdict: Verdict, answer: Answer, criterion: Criterion) -> Verdict:
    """Points need a quote. A pitfall's yes, like any no, may rest on what is absent."""
    if not verdict.met or verdict.quote.strip(_SAYS_NOTHING) or criterion.points < 0:
        return verdict
    if not answer.text.strip():
        return replace(verdict, met=False, reason="The answer is empty, so it earns nothing.")
    reason = f"The judge said yes, and quoted nothing: {verdict.reason}"
    return replace(verdict, met=None, reason=reason)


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
    labelled: tuple[Graded, ...] = ()
    """What each labeller has said of each answer."""

    @property
    def means(self) -> dict[str, float | None]:
        """For each system, over the answers that the judge, or with none a labeller, has graded."""
        systems = bucket(self.answers, lambda graded: graded.answer.system)
        return {
            name: mean_of(graded for graded in own if is_in_the_mean(graded, self))
            for name, own in systems.items()
        }

    @property
    def n_ungraded(self) -> int:
        return sum(len(graded.score.open) for graded in self.answers)

    def __repr__(self) -> str:
        return f"Grades({len(self.answers)} answers, judge={self.judge!r}, means={self.means})"


def is_in_the_mean(graded: Graded, grades: Grades) -> bool:
    """Labels never stand in for a judge's verdicts."""
    return grades.judge is None or graded.by in ("", grades.judge)


def mean_of(answers: Iterable[Graded]) -> float | None:
    """Until some text is graded, the zeros of those who delivered none are no mean."""
    every = list(answers)
    texts = [graded.score.value for graded in every if not graded.answer.problem]
    if texts and all(value is None for value in texts):
        return None
    return mean_score(graded.score.value for graded in every)


def repeats_of(grades: Grades) -> list[bool | None]:
    return [met for g in grades.answers for one in g.verdicts.values() for met in one.repeats]
