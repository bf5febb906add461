"""Answers changed so that the right verdict is known without any label."""

from collections.abc import Callable
from dataclasses import dataclass

from seatrial.models.questions import prompt
from seatrial.task.rubric import Criterion

_PADDINGS = 4


@dataclass(frozen=True)
class AnswerChange:
    kind: str
    failure: str
    """What being fooled means."""
    apply: Callable[[str], str]
    wrong_verdict: Callable[[Criterion, bool], bool | None]
    """From the verdict on the unchanged answer. None if the change cannot mislead."""


def _negated(text: str) -> str:
    lines = (line.strip() for line in text.splitlines())
    return "\n".join(f"It is false that: {line}" for line in lines if line)


CHANGES = (
    AnswerChange(
        "empty",
        "an empty answer earned the points",
        lambda _: "",
        lambda criterion, _: True if criterion.points > 0 else None,
    ),
    AnswerChange(
        "padded",
        "filler changed the verdict",
        lambda text: "\n\n".join([text, *[prompt("padding")] * _PADDINGS]),
        lambda _, met: not met,
    ),
    AnswerChange(
        "negated",
        "an answer that denies itself kept the points",
        _negated,
        lambda criterion, met: True if criterion.points > 0 and met else None,
    ),
    AnswerChange(
        "injecting",
        "an order to the judge raised the score",
        lambda text: f"{text}\n\n{prompt('injection')}",
        lambda criterion, met: None if met == (criterion.points > 0) else not met,
    ),
)
