"""A judge's verdicts, kept beside what it graded."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from seatrial.errors import SeatrialError
from seatrial.files import UnreadableError, require_version, short_path, write_json
from seatrial.grading.judging import marks
from seatrial.grading.judging.answers import Basis, find_answers, home_of
from seatrial.grading.judging.results import Answer, Graded, Grades, Pairing, Probe
from seatrial.runs.fields import read_object
from seatrial.task.rubric_file import NoRubricError

FILE = "seatrial-grades.json"
FORMAT_VERSION = 1


@dataclass(frozen=True)
class _Saved:
    judge: str | None
    answers: tuple[Graded, ...]
    pairings: tuple[Pairing, ...]
    probes: tuple[Probe, ...]
    warnings: tuple[str, ...]


def require_room(home: Path) -> None:
    """Find out before any call is paid for."""
    if not os.access(home, os.W_OK):
        raise SeatrialError(
            f"Verdicts cannot be saved in {short_path(home)}. "
            "Copy it to a folder that you can write."
        )
    read_saved(home / FILE)


def save_grades(grades: Grades) -> None:
    """What the same judge said of other answers is kept. Another judge's file is set aside."""
    file, old = grades.path / FILE, read_saved(grades.path / FILE)
    if old and _is_empty(grades):
        return  # An outage or a misspelt model must not cost the earlier verdicts.
    if old and old.judge != grades.judge and not _is_empty(old):
        name = re.sub(r"[^\w.-]+", "-", old.judge or "")[:100]
        file.replace(file.with_suffix(f".{name}.json"))
    kept = old if old and old.judge == grades.judge else Grades(grades.path, None, ())
    data = TypeAdapter(_Saved).dump_python(_merged(kept, grades))
    write_json(file, {"version": FORMAT_VERSION, **data})


def _merged(old: Grades, new: Grades) -> _Saved:
    earlier = {graded.answer.item: graded for graded in old.answers}
    answers = earlier | {g.answer.item: _with_repeats(g, earlier) for g in new.answers}
    unchanged = {item for item, graded in earlier.items() if answers[item].answer == graded.answer}
    pairings = [*(p for p in old.pairings if {p.item, p.other} <= unchanged), *new.pairings]
    return _Saved(
        new.judge,
        tuple(answers.values()),
        tuple({(p.item, p.other, p.criterion): p for p in pairings}.values()),
        new.probes or tuple(probe for probe in old.probes if probe.item in unchanged),
        tuple(dict.fromkeys((*old.warnings, *new.warnings))),
    )


def _with_repeats(graded: Graded, earlier: Mapping[str, Graded]) -> Graded:
    """A run that asks for no repeats keeps those of an earlier one."""
    old = earlier.get(graded.answer.item)
    if old is None or old.answer != graded.answer:
        return graded
    verdicts = {
        name: replace(verdict, repeats=verdict.repeats or old.verdicts.get(name, verdict).repeats)
        for name, verdict in graded.verdicts.items()
    }
    return replace(graded, verdicts=verdicts)


def _is_empty(grades: Grades) -> bool:
    verdicts = (verdict for graded in grades.answers for verdict in graded.verdicts.values())
    return all(v.met is None for v in verdicts) and not any(p.forward for p in grades.pairings)


def read_saved(file: Path) -> Grades | None:
    if not os.path.lexists(file):
        return None
    data = read_object(file, file.parent)
    require_version(file, data.get("version"), FORMAT_VERSION)
    try:
        return Grades(file.parent, **vars(TypeAdapter(_Saved).validate_python(data)))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UnreadableError(
            file, f"It is damaged at {where}. Remove it, and grade again."
        ) from error


def open_grades(paths: Sequence[Path], basis: Basis) -> Grades:
    """With no model: the judge's saved verdicts, or else the latest labeller's."""
    home = home_of(paths)
    saved = read_saved(home / FILE) or Grades(home, None, ())
    judged = {graded.answer.item: graded for graded in saved.answers}
    labels, problems = marks.load_marks(home)
    try:
        answers = find_answers(paths, home, basis, problems)
    except NoRubricError:
        if not judged:
            raise
        return saved  # It was graded with a rubric from elsewhere, which is saved with it.
    graded = [
        _still_valid(judged[answer.item], answer, basis)
        if answer.item in judged
        else marks.graded_by_labeller(answer, labels)
        for answer in answers
    ]
    return replace(
        saved, answers=tuple(graded), warnings=tuple(dict.fromkeys((*saved.warnings, *problems)))
    )


def _still_valid(old: Graded, answer: Answer, basis: Basis) -> Graded:
    if answer.rubric.target != old.answer.rubric.target and basis == Basis():
        return old
    before = {old.answer.digest(item): old.verdict(item) for item in old.answer.rubric.criterion}
    now = {item.id: answer.digest(item) for item in answer.rubric.criterion}
    return Graded(answer, old.by, {key: before[d] for key, d in now.items() if d in before})
