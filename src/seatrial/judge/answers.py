"""The texts to grade: files, or the artifact, final message or trajectory of each trial."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import product
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, read_text, short_path
from seatrial.judge.results import Answer, Undelivered
from seatrial.judge.rubrics.formats import load_rubric
from seatrial.judge.targets import NotDeliveredError, text_of
from seatrial.results import Trial, bucket, fields
from seatrial.results.job_folder import read_job
from seatrial.results.regrades import attempts_of
from seatrial.settings import load_settings
from seatrial.task import load_task, task_holding
from seatrial.task.links import LinkError, require_own_instruction
from seatrial.task.rubric import Rubric, require_target
from seatrial.task.rubric_file import NoRubricError, require_rubric

_TEXT_FILES = (".md", ".txt")


@dataclass(frozen=True)
class Basis:
    """What a user chose in place of each task's own rubric, and of that rubric's target."""

    rubric: Path | None = None
    target: str | None = None
    vet: Callable[[Path], None] = field(default=lambda _: None, compare=False)
    """Raises for a file or a task that may not be read. A job can name any folder as its task."""
    earlier: Mapping[str, Rubric] = field(default_factory=dict, compare=False)
    """To open saved verdicts: the rubric by which each answer was last graded."""


def is_an_edit(rubric: Rubric, earlier: Rubric) -> bool:
    """Whether they are one rubric at two times, and not two rubrics."""
    pairs = product(rubric.criterion, earlier.criterion)
    return any(one.id == other.id or one.text == other.text for one, other in pairs)


def home_of(paths: Sequence[Path]) -> Path:
    """Where verdicts and labels are kept: in the first path's job, or its folder."""
    path = absolute(paths[0])
    if not path.exists():
        raise SeatrialError(f"{paths[0]} does not exist. Check the path.")
    is_trial = "task_name" in fields.read_object_if_any(path / "result.json", path)
    return path.parent if path.is_file() or is_trial else path


def find_answers(paths: Sequence[Path], home: Path, basis: Basis, notes: list[str]) -> list[Answer]:
    """In jobs, trials, text files or folders of them. ``notes`` gains what is left out."""
    finder = _Finder(home, basis, notes)
    answers = {answer.item: answer for path in paths for answer in finder.at(absolute(path))}
    if copies := _copies(finder.trials) & answers.keys():
        notes.append(
            f"Regraded trials whose answer is here already, and counts once: {len(copies)}."
        )
    if not answers:
        raise SeatrialError(
            f"There is nothing to grade in {short_path(paths[0])}. "
            "Give a job with finished trials, a text file, or a folder of .md or .txt files."
        )
    return [answer for item, answer in answers.items() if item not in copies]


def _copies(trials: Sequence[Trial]) -> set[str]:
    """The names of all but the first trial of each attempt."""
    attempts = attempts_of(trials)
    versions = bucket(trials, lambda trial: attempts[trial.path]).values()
    return {trial.name for trial in trials} - {own[0].name for own in versions}


def answer_of(trial: Trial, basis: Basis) -> Answer:
    return _Finder(trial.path.parent, basis, []).of_trial(trial)


class _Finder:
    def __init__(self, home: Path, basis: Basis, notes: list[str]) -> None:
        self._home, self._basis, self._notes = home, basis, notes
        self._chosen = load_rubric(basis.rubric) if basis.rubric else None
        self._rubric, self._instruction = cache(self._find_rubric), cache(self._find_instruction)
        self.trials: list[Trial] = []

    def at(self, path: Path) -> list[Answer]:
        folder = home_of([path])
        if path.is_file():
            return [self._of_file(path)]
        texts = [p for p in sorted(path.glob("[!.]*")) if p.suffix.lower() in _TEXT_FILES]
        if (path / "task.toml").exists():
            raise SeatrialError(f"{short_path(path)} is a task. Give a job of it, or a text file.")
        try:
            job = read_job(folder)
        except SeatrialError:
            if not texts and any(child.is_dir() for child in path.iterdir()):
                raise
            return list(map(self._of_file, texts))
        if job.incomplete and path == folder:
            self._notes.append(f"Trials with no result, and so left out: {len(job.incomplete)}.")
        return self._of_trials([trial for trial in job.trials if path in (folder, trial.path)])

    def _of_file(self, file: Path) -> Answer:
        given = self._basis.rubric
        task = task_holding(absolute(given)) if given else task_holding(file)
        answer = Answer(
            Path(os.path.relpath(file, self._home)).as_posix(),
            self._rubric(task or file.parent),
            system=file.parent.name,
            instruction=self._instruction(task),
        )
        try:
            self._basis.vet(file)
            return replace(answer, text=read_text(file))
        except SeatrialError as error:
            return replace(answer, problem=str(error))

    def _of_trials(self, trials: Sequence[Trial]) -> list[Answer]:
        """Trials of a task with no rubric are passed over, unless that is all of them."""
        answers, errors = [], []
        self.trials += trials
        for trial in trials:
            try:
                answers.append(self.of_trial(trial))
            except NoRubricError as error:
                errors.append(error)
        if errors and not answers:
            raise errors[0]
        if errors:
            self._notes.append(f"Trials left out: {len(errors)}. {errors[0]}")
        return answers

    def of_trial(self, trial: Trial) -> Answer:
        rubric = self._rubric_of(trial)
        told = [step.message for step in trial.trajectory.opening if step.source == "user"]
        answer = Answer(
            trial.name,
            rubric,
            system=str(trial.group),
            task=trial.task,
            model=trial.model,
            instruction=told[-1] if told else self._instruction(trial.task_path),
        )
        try:
            return replace(answer, text=text_of(trial, rubric.target))
        except NotDeliveredError as error:
            return Undelivered(**vars(replace(answer, problem=str(error))))
        except SeatrialError as error:
            return replace(answer, problem=str(error))

    def _rubric_of(self, trial: Trial) -> Rubric:
        """Unless the user chooses, a trial shows the target that was graded last."""
        earlier = self._basis.earlier.get(trial.name)
        try:
            rubric = self._rubric(trial.task_path)
        except NoRubricError:
            if earlier is None:
                raise
            return earlier  # It came from elsewhere, and is saved with the verdicts.
        if earlier is None or earlier.target == rubric.target or self._basis != Basis():
            return rubric
        edited = rubric.model_copy(update={"target": earlier.target})
        return edited if is_an_edit(rubric, earlier) else earlier

    def _find_rubric(self, folder: Path) -> Rubric:
        rubric, target = self._chosen or self._own_rubric(folder), self._basis.target
        try:
            return rubric.model_copy(update={"target": require_target(target or rubric.target)})
        except ValueError as error:
            raise SeatrialError(f"The target {target!r} is not valid: {error}.") from error

    def _own_rubric(self, folder: Path) -> Rubric:
        try:
            self._basis.vet(folder)
        except SeatrialError as error:  # A job from another machine names tasks that are not here.
            raise NoRubricError(str(error)) from error
        return require_rubric(folder)

    def _find_instruction(self, task_path: Path | None) -> str:
        if task_path is None:
            return ""
        try:
            self._basis.vet(task_path)
            task = load_task(task_path)
            require_own_instruction(task, load_settings())
        except LinkError as error:
            self._notes.append(f"The judge is not shown the instruction. {error}")
            return ""
        except SeatrialError:
            return ""
        return task.instruction
