"""One sitting of a lesson: its folder, its ``%%exercise`` cells and their results."""

import tempfile
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

from IPython import get_ipython

import seatrial as st
from coach import views
from coach.exercise import Exercise
from coach.feedback import Feedback, NotYetError
from coach.runner import COURSE, TASKS, AnswerRunner


class Lesson:
    def __init__(self, number: int, folder: Path, namespace: dict[str, Any]) -> None:
        self.number, self.folder = number, folder
        listed = import_module(f"coach.checks.lesson{number}").EXERCISES
        self.exercises: dict[str, Exercise] = {
            f"{number}.{place}": exercise for place, exercise in enumerate(listed, 1)
        }
        self._runner = AnswerRunner(folder / "checks", namespace)
        self._results: dict[str, Feedback] = {}

    def task(self, name: str) -> st.Task:
        """A copy of one of the course's tasks. An earlier one, which may have edits, is kept."""
        path, count = self.folder / name, 1
        while path.exists():
            count += 1
            path = self.folder / f"{name}-{count}"
        return st.new(path, template=TASKS / name)

    def check(self, label: str, answer: str) -> Feedback:
        try:
            feedback = Feedback("solved", self.exercises[label].check(self._runner, answer))
        except NotYetError as error:
            feedback = Feedback("not yet", str(error), error.quote)
        except st.SeatrialError as error:
            feedback = Feedback("could not check", str(error))
        self._results[label] = feedback
        return feedback

    def progress(self) -> None:
        """Show how each exercise stood when it was last run."""
        views.progress(self.exercises, self._results)

    def run_cell(self, label: str, cell: str, answers: str) -> None:
        if label not in self.exercises:
            raise st.SeatrialError(
                f"This lesson has no exercise {label!r}. Begin the cell with %%exercise and one "
                f"of: {', '.join(self.exercises)}."
            )
        exercise = self.exercises[label]
        name = label.replace(".", "-") + exercise.suffix
        if answers:
            cell = _read_answer(Path(answers, name))
            views.source(f"{answers}/{name}, in place of this cell", cell, exercise.suffix)
        solution = f"solutions/{name}" if (COURSE / "solutions" / name).exists() else None
        self._results.pop(label, None)
        output = views.checking(label)
        feedback = Feedback("could not check", "The check was stopped. Run the cell again.")
        try:
            feedback = self.check(label, cell.lstrip("\n"))
        finally:
            output.update(views.verdict(label, exercise, feedback, solution), raw=True)


def start(number: int, answers: str = "") -> Lesson:
    """Begin or resume a lesson. ``answers`` is a folder whose files replace its exercises."""
    shell, lesson = get_ipython(), _sitting(number)
    lesson.folder.mkdir(parents=True, exist_ok=True)

    def exercise(line: str, cell: str) -> None:
        """Check this cell, as the answer to an exercise, by running it."""
        lesson.run_cell(line.strip(), cell, answers)

    shell.register_magic_function(exercise, "cell")
    print(f"Your copies of this lesson's tasks are in work/{lesson.folder.name}.")
    return lesson


@cache
def _sitting(number: int) -> Lesson:
    """One for each kernel, so that running the first cell again loses nothing."""
    work = COURSE / "work"
    work.mkdir(exist_ok=True)
    folder = Path(tempfile.mkdtemp(prefix=f"lesson-{number}-", dir=work))
    return Lesson(number, folder, get_ipython().user_ns)


def _read_answer(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8")
    except OSError as error:
        raise st.SeatrialError(
            f'{file}: {error.strerror}. Set `answers` to a folder that has it, or to "".'
        ) from error
