"""The texts to grade: files, or the artifact, final message or trajectory of each trial."""

import json
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from seatrial.errors import SeatrialError
from seatrial.files import absolute, read_text, short_path
from seatrial.grading.judging.results import Answer
from seatrial.grading.outcomes.built_in import submitted_answer
from seatrial.grading.rubrics.importing import load_rubric
from seatrial.runs import fields
from seatrial.runs.job_folder import read_job
from seatrial.runs.records import Trial
from seatrial.runs.trajectory import Step, Trajectory
from seatrial.settings import load_settings
from seatrial.task.links import LinkError, require_own_instruction
from seatrial.task.loading import load_task, task_holding
from seatrial.task.rubric import FINAL_MESSAGE, TRAJECTORY, Rubric, require_target
from seatrial.task.rubric_file import NoRubricError, require_rubric

_TEXT_FILES = (".md", ".txt")


@dataclass(frozen=True)
class Basis:
    """What a user chose in place of each task's own rubric, and of that rubric's target."""

    rubric: Path | None = None
    target: str | None = None
    vet: Callable[[Path], None] = field(default=lambda _: None, compare=False)
    """Raises for a file or a task that may not be read. A job can name any folder as its task."""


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
    if not answers:
        raise SeatrialError(
            f"There is nothing to grade in {short_path(paths[0])}. "
            "Give a job with finished trials, a text file, or a folder of .md or .txt files."
        )
    return list(answers.values())


class _Finder:
    def __init__(self, home: Path, basis: Basis, notes: list[str]) -> None:
        self._home, self._basis, self._notes = home, basis, notes
        self._chosen = load_rubric(basis.rubric) if basis.rubric else None
        self._rubric, self._instruction = cache(self._find_rubric), cache(self._find_instruction)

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
        for trial in trials:
            try:
                answers.append(self._of_trial(trial))
            except NoRubricError as error:
                errors.append(error)
        if errors and not answers:
            raise errors[0]
        if errors:
            self._notes.append(f"Trials left out: {len(errors)}. {errors[0]}")
        return answers

    def _of_trial(self, trial: Trial) -> Answer:
        rubric = self._rubric(trial.task_path)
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
            return replace(answer, text=_text_of(trial, rubric.target))
        except SeatrialError as error:
            return replace(answer, problem=str(error))

    def _find_rubric(self, folder: Path) -> Rubric:
        self._basis.vet(folder)
        rubric, target = self._chosen or require_rubric(folder), self._basis.target
        try:
            return rubric.model_copy(update={"target": require_target(target or rubric.target)})
        except ValueError as error:
            raise SeatrialError(f"The target {target!r} is not valid: {error}.") from error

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


def _text_of(trial: Trial, target: str) -> str:
    if target not in (FINAL_MESSAGE, TRAJECTORY):
        saved = trial.state["artifacts"]
        if target not in saved:
            raise SeatrialError(
                f"{target} is not among the trial's artifacts. "
                "The agent did not write it, or task.toml does not list it."
            )
        return read_text(saved[target])
    trajectory = trial.trajectory
    if not trajectory.is_whole:
        raise SeatrialError(trajectory.error or "The trial has no whole trajectory.")
    if target == FINAL_MESSAGE:
        return _final_message(trajectory)
    return "\n".join(line for _, step in trajectory.walk() for line in _step_lines(step))


def _final_message(trajectory: Trajectory) -> str:
    step = next((step for step in reversed(trajectory.steps) if step.source == "agent"), None)
    if step and not step.calls:
        return step.message
    if step and any(call.is_ending for call in step.calls):
        submitted = submitted_answer(trajectory, {})
        return fields.text(submitted.evidence) if submitted.value else step.message
    raise SeatrialError("The run did not end in a message. Grade an artifact, or the trajectory.")


def _step_lines(step: Step) -> Iterator[str]:
    yield f"[Step {step.number}: {step.source}]"
    yield from filter(None, (step.reasoning, step.message))
    for call in step.calls:
        given = call.command or json.dumps(call.arguments, ensure_ascii=False)
        yield f"[Call: {call.name}] {given}"
    for result in step.all_results:
        yield f"[Result] {result.text}"
    media = (*step.media, *(one for result in step.all_results for one in result.media))
    yield from (f"[Not shown: {one.media_type}]" for one in media)
    yield ""
