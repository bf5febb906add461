"""Reference labels: a person's own yes or no to a criterion. They are only ever added."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from pathlib import Path

from pydantic import TypeAdapter

from seatrial.errors import SeatrialError
from seatrial.files import append_lines, read_text, require_version, short_path
from seatrial.grading.judging.results import Answer, Graded, Verdict
from seatrial.runs.logs import is_file_within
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
    file = home / FILE
    if os.path.lexists(file) and not is_file_within(file, home):
        raise SeatrialError(f"{short_path(file)} is not a file inside its folder. Remove it.")
    append_lines(file, [json.dumps({"version": FORMAT_VERSION, **asdict(mark)})])


def load_marks(home: Path) -> tuple[list[Mark], list[str]]:
    """Each labeller's latest labels, and what could not be read."""
    if not is_file_within(file := home / FILE, home):
        return [], []
    latest, problems, adapter = {}, [], TypeAdapter(Mark)
    for number, line in enumerate(read_text(file).split("\n"), 1):
        try:
            if line.strip():
                require_version(file, json.loads(line)["version"], FORMAT_VERSION)
                mark = adapter.validate_json(line)
                latest[mark.item, mark.digest, mark.by] = mark
        except SeatrialError as error:
            problems.append(str(error))
        except (ValueError, LookupError, TypeError, RecursionError):
            problems.append(f"{short_path(file)}:{number} is not a label. Correct or remove it.")
    return [mark for mark in latest.values() if mark.met is not None], problems


def marks_on(answer: Answer, criterion: Criterion, marks: Iterable[Mark]) -> list[Mark]:
    key = (answer.item, answer.digest(criterion))
    return [mark for mark in marks if (mark.item, mark.digest) == key]


def graded_by_labeller(answer: Answer, marks: Sequence[Mark], by: str | None = None) -> Graded:
    """By default, by whoever labelled it last."""
    own = [mark for mark in marks if mark.item == answer.item and by in (None, mark.by)]
    if not own:
        problem = {item.id: Verdict(None, answer.problem or "") for item in answer.rubric.criterion}
        return Graded(answer, "", problem if answer.problem else {})
    last = max(own, key=lambda mark: mark.at)
    verdicts = {
        criterion.id: Verdict(mark.met)
        for criterion in answer.rubric.criterion
        for mark in marks_on(answer, criterion, own)
        if mark.by == last.by
    }
    name = last.by if last.by_kind == "person" else f"{last.by} ({last.by_kind}-labelled)"
    return Graded(answer, name, verdicts)
