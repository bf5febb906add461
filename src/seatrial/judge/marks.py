"""Reference labels: a person's own yes or no to a criterion. They are only ever added."""

from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from seatrial.judge.results import Answer, Graded, Grades, Verdict
from seatrial.results import bucket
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


def graded_by_each(answer: Answer, marks: Sequence[Mark]) -> list[Graded]:
    """What each labeller has said of an answer, from the earliest to the latest."""
    criteria = () if answer.problem else answer.rubric.criterion
    own = [(one, mark) for one in criteria for mark in marks_on(answer, one, marks)]
    by_name = bucket(own, lambda row: name_of(row[1]))
    order = sorted(by_name, key=lambda name: max(second_of(mark.at) for _, mark in by_name[name]))
    return [
        Graded(answer, name, {criterion.id: Verdict(mark.met) for criterion, mark in by_name[name]})
        for name in order
    ]


def name_of(mark: Mark) -> str:
    return mark.by if mark.by_kind == "person" else f"{mark.by} ({mark.by_kind}-labelled)"


def with_labels(grades: Grades) -> Grades:
    """The grades, with the labels in their folder as those are now.

    Where no judge was asked, the verdicts are the fullest labels, and of those the latest.
    """
    marks, problems = load_marks(grades.path)
    by_item = bucket(marks, lambda mark: mark.item)
    answers, labelled = [], []
    for graded in grades.answers:
        answer = graded.answer
        each = graded_by_each(answer, by_item.get(answer.item, ()))
        nobody = Graded(answer, "", answer.foregone)
        fullest = max(reversed(each), key=lambda one: len(one.verdicts), default=nobody)
        answers.append(graded if graded.by == grades.judge else fullest)
        labelled += each
    warnings = tuple(dict.fromkeys((*grades.warnings, *problems)))
    return replace(grades, answers=tuple(answers), labelled=tuple(labelled), warnings=warnings)
