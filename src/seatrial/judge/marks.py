"""Reference labels: a person's own yes or no to a criterion. They are only ever added."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from seatrial.judge.results import Answer, Graded, Verdict
from seatrial.results.label_lines import append_label_lines, read_label_lines, second_of
from seatrial.results.logs import is_file_within
from seatrial.task.rubric import Criterion

FILE = "seatrial-rubric-labels.jsonl"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class Mark:
    item: str
    criterion: str
    digest: str
    met: bool | None
    """None takes an earlier label back."""
    by: str
    by_kind: str
    blind: bool
    """Whether the labeller had not been shown other verdicts on this answer."""
    at: str


def new_mark(answer: Answer, criterion: Criterion, met: bool | None, by: str, blind: bool) -> Mark:
    now = datetime.now(UTC).isoformat("T", "seconds")
    return Mark(answer.item, criterion.id, answer.digest(criterion), met, by, "person", blind, now)


def save_mark(home: Path, mark: Mark) -> None:
    append_label_lines(home / FILE, FORMAT_VERSION, [asdict(mark)])


def load_marks(home: Path) -> tuple[list[Mark], list[str]]:
    """Each labeller's latest labels, and what could not be read."""
    if not is_file_within(file := home / FILE, home):
        return [], []
    marks, problems = read_label_lines(file, FORMAT_VERSION, TypeAdapter(Mark).validate_python)
    latest = {(mark.item, mark.digest, mark.by): mark for mark in marks}
    return [mark for mark in latest.values() if mark.met is not None], problems


def marks_on(answer: Answer, criterion: Criterion, marks: Iterable[Mark]) -> list[Mark]:
    key = (answer.item, answer.digest(criterion))
    return [mark for mark in marks if (mark.item, mark.digest) == key]


def graded_by_labeller(answer: Answer, marks: Sequence[Mark], by: str | None = None) -> Graded:
    """By default, by whoever labelled it last."""
    own = [mark for mark in marks if mark.item == answer.item and by in (None, mark.by)]
    if answer.problem or not own:
        return Graded(answer, "", answer.foregone)
    last = max(own, key=lambda mark: second_of(mark.at))
    verdicts = {
        criterion.id: Verdict(mark.met)
        for criterion in answer.rubric.criterion
        for mark in marks_on(answer, criterion, own)
        if mark.by == last.by
    }
    name = last.by if last.by_kind == "person" else f"{last.by} ({last.by_kind}-labelled)"
    return Graded(answer, name, verdicts)
