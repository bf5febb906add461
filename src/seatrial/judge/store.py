"""A judge's verdicts, kept beside what it graded."""

import hashlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError, require_version, short_path, write_json
from seatrial.cache.kept_work import keep_work
from seatrial.judge import history, marks
from seatrial.judge.answers import Basis, answer_of, find_answers, home_of, is_an_edit
from seatrial.judge.results import Answer, Graded, Grades, Pairing, Probe, with_evidence
from seatrial.results import Trial, bucket
from seatrial.results.fields import read_object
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


def require_room(home: Path, judge: str) -> None:
    """Find out before any call is paid for."""
    if not os.access(home, os.W_OK):
        raise SeatrialError(
            f"Verdicts cannot be saved in {short_path(home)}. "
            "Copy it to a folder that you can write."
        )
    _said_by(home, judge)


def save_grades(grades: Grades) -> Grades:
    """Add to what the same judge has said, and return the run with its gaps filled from that.

    Another judge's file is set aside.
    """
    file, home = grades.path / FILE, grades.path
    current, old = _read(file), _said_by(home, grades.judge)
    whole = history.filled(grades, old)
    if current and _is_empty(whole):
        return whole  # An outage or a misspelt model must not displace the judge that worked.
    if current and current.judge != grades.judge and not _is_empty(current):
        _write(_place_aside(home, current.judge), _said_by(home, current.judge))
    _write(file, history.merged(old, whole))
    _place_aside(home, grades.judge).unlink(missing_ok=True)
    keep_work(home)
    if kept := grades.n_ungraded - whole.n_ungraded:
        warning = f"Calls that gave no verdict, and whose saved verdict stands: {kept}."
        return replace(whole, warnings=(*whole.warnings, warning))
    return whole


def _said_by(home: Path, judge: str | None) -> Grades:
    """A judge that came back after another may have verdicts in both files."""
    said = _read(_place_aside(home, judge)) or Grades(home, judge, ())
    current = _read(home / FILE)
    if current and current.judge == judge:
        return history.merged(said, history.filled(current, said))
    return said


def _place_aside(home: Path, judge: str | None) -> Path:
    name = re.sub(r"[^\w.-]+", "-", judge or "")[:100]
    # Two judges' names may come to one name for a file.
    unique = f"{name}-{hashlib.sha256((judge or '').encode()).hexdigest()[:8]}"
    plain, other = ((home / FILE).with_suffix(f".{part}.json") for part in (name, unique))
    holder = _read(plain)
    return other if other.exists() or (holder and holder.judge != judge) else plain


def _is_empty(grades: Grades) -> bool:
    return not history.held_in(grades.answers) and not any(p.forward for p in grades.pairings)


def _write(file: Path, grades: Grades) -> None:
    saved = _Saved(grades.judge, grades.answers, grades.pairings, grades.probes, grades.warnings)
    write_json(file, {"version": FORMAT_VERSION, **TypeAdapter(_Saved).dump_python(saved)})


def _read(file: Path) -> Grades | None:
    """An answer is in it again for each earlier text or rubric that still has verdicts."""
    if not os.path.lexists(file):
        return None
    data = read_object(file, file.parent)
    require_version(file, data.get("version"), FORMAT_VERSION)
    try:
        saved = Grades(file.parent, **vars(TypeAdapter(_Saved).validate_python(data)))
    except ValidationError as error:
        where = ".".join(map(str, error.errors()[0]["loc"]))
        raise UnreadableError(
            file, f"It is damaged at {where}. Remove it, and grade again."
        ) from error
    return replace(saved, answers=tuple(map(_with_evidence, saved.answers)))


def _with_evidence(graded: Graded) -> Graded:
    """A file may hold a yes with no quote, as when that criterion was a pitfall."""
    answer = graded.answer
    checked = {
        criterion.id: with_evidence(graded.verdict(criterion), answer, criterion)
        for criterion in answer.rubric.criterion
        if criterion.id in graded.verdicts
    }
    return replace(graded, verdicts=checked)


def read_saved(file: Path) -> Grades | None:
    """Each answer as it was last graded."""
    saved = _read(file)
    return saved and _latest(saved)


def _latest(saved: Grades) -> Grades:
    return replace(saved, answers=tuple(history.latest(saved.answers).values()))


def all_by_the_judge(grades: Grades) -> Grades | None:
    """All that the judge of some grades has said in their folder. Never another judge's."""
    if grades.judge is None:
        return read_saved(grades.path / FILE)
    said = _said_by(grades.path, grades.judge)
    return _latest(said) if said.answers else grades


def open_grades(paths: Sequence[Path], basis: Basis) -> Grades:
    """With no model: the judge's saved verdicts, or else the labels."""
    home = home_of(paths)
    saved = _read(home / FILE) or Grades(home, None, ())
    judged = bucket(saved.answers, lambda graded: graded.answer.item)
    earlier = {item: own[-1].answer.rubric for item, own in judged.items()}
    problems: list[str] = []
    try:
        answers = find_answers(paths, home, replace(basis, earlier=earlier), problems)
    except NoRubricError:
        if not judged:
            raise
        # They were graded with a rubric from elsewhere, which is saved with them.
        answers = [own[-1].answer for own in judged.values()]
    graded = [
        _recalled(answer, judged[answer.item]) if answer.item in judged else Graded(answer)
        for answer in answers
    ]
    warnings = (*saved.warnings, *problems)
    return marks.with_labels(replace(saved, answers=tuple(graded), warnings=warnings))


def open_trial(trial: Trial, basis: Basis) -> Graded | None:
    """The judge's verdicts on one trial, scored by its task's rubric as that is now."""
    saved = _read(trial.path.parent / FILE)
    own = [
        graded for graded in (saved.answers if saved else ()) if graded.answer.item == trial.name
    ]
    if not own:
        return None
    earlier = own[-1].answer.rubric
    try:
        answer = answer_of(trial, replace(basis, earlier={trial.name: earlier}))
    except SeatrialError:  # The task's rubric is damaged, or out of reach.
        return own[-1]
    return _recalled(answer, own) if is_an_edit(answer.rubric, earlier) else own[-1]


def _recalled(answer: Answer, earlier: Sequence[Graded]) -> Graded:
    return _with_evidence(history.recalled(answer, earlier))
