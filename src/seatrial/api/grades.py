"""Rubrics and judges in the Python interface."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from seatrial._util.arguments import StrPath, as_path
from seatrial._util.errors import SeatrialError
from seatrial.judge import results
from seatrial.judge.answers import Basis
from seatrial.judge.calibration.run import Calibration as CalibrationRecord
from seatrial.judge.calibration.run import calibrate as calibrate_judge
from seatrial.judge.calibration.run import calibrate_grades
from seatrial.judge.run import Extras, JudgeRun
from seatrial.judge.store import all_by_the_judge, open_grades
from seatrial.notebook.costs import SpendingOutput
from seatrial.results import Job, Trial
from seatrial.settings import load_settings
from seatrial.views.calibration import calibration_view
from seatrial.views.grades import grades_view

if TYPE_CHECKING:
    from seatrial.notebook.page_widget import RubricWidget

Source = Job | Trial | results.Grades | StrPath


class Grades(results.Grades):
    """Answers and their verdicts. Get one from `grade`."""

    def browse(self, *, blind: bool = False, by: str | None = None) -> "RubricWidget":
        """The rubric widget. The labels that are made in it show in these grades at once.

        Args:
            blind: Open it for grading by hand, with no verdict in sight.
            by: Who labels. By default, your user name.
        """
        from seatrial.notebook.page_widget import RubricWidget
        from seatrial.workbench.rubric_page import RubricPage

        return RubricWidget(RubricPage(self, blind=blind, labeller=by), self._catch_up)

    def _catch_up(self, labelled: results.Grades) -> None:
        """The one way in which a result changes: it takes in the labels made in its own widget."""
        vars(self).update(vars(labelled))

    def _repr_html_(self) -> str:
        return grades_view(self)


class Calibration(CalibrationRecord):
    """How far a judge agrees with reference labels. Get one from `calibrate`."""

    def _repr_html_(self) -> str:
        return calibration_view(self)


def grade(
    source: Source | Sequence[Source],
    *,
    model: str | None = None,
    rubric: StrPath | None = None,
    target: str | None = None,
    against: Source | None = None,
    repeats: int = 0,
    probe: bool = False,
    retry: bool = False,
    dry_run: bool = False,
    base_url: str | None = None,
    at_once: int | None = None,
    max_calls: int | None = None,
    max_tokens: int | None = None,
) -> Grades:
    """Grade answers against a rubric, one criterion per call. A rerun repeats no finished call.

    Args:
        source: A job, a trial, a text file or a folder of them, or a list of these.
        model: The judge. With none, nothing is called, and the saved verdicts are opened.
        rubric: A task, or a rubric's file. By default, the task's own.
        target: What to grade: ``final-message``, ``trajectory``, or an artifact's path.
        against: Also compare with these answers, in both orders.
        repeats: Ask this many more times, to measure consistency.
        probe: Also try empty, padded, negated and injecting answers.
        retry: Ask again after a malformed reply.
        dry_run: Only show the calls and tokens needed, and open the saved verdicts.
        base_url: The model's OpenAI-compatible endpoint.
        at_once: How many calls are made at once.
        max_calls: The most calls to make.
        max_tokens: The most tokens to use.
    """
    sources = source if isinstance(source, Sequence) and not isinstance(source, str) else [source]
    paths = list(map(_path, sources))
    if not paths:
        raise SeatrialError("There is nothing to grade. Give a job, a trial or a text file.")
    basis = Basis(_path(rubric) if rubric else None, target)
    extras = Extras(_path(against) if against else None, repeats, probe, retry)
    if model is None:
        extras.require_none()
        return Grades(**vars(open_grades(paths, basis)))
    settings = load_settings(
        base_url=base_url, calls_at_once=at_once, max_calls=max_calls, max_tokens=max_tokens
    )
    judge_run = JudgeRun(paths, basis, model, extras, settings)
    output = SpendingOutput(judge_run.warnings)
    output.show(judge_run.batch.spending)
    return Grades(**vars(open_grades(paths, basis) if dry_run else judge_run.run(output.show)))


def calibrate(source: Source) -> Calibration:
    """Measure a judge against reference labels.

    Args:
        source: A CSV file of labels, or what was graded and then labelled.
    """
    if isinstance(source, results.Grades) and (judged := all_by_the_judge(source)):
        return Calibration(**vars(calibrate_grades(judged)))
    return Calibration(**vars(calibrate_judge(_path(source))))


def _path(source: Source) -> Path:
    if isinstance(source, Job | Trial | results.Grades):
        return source.path
    return as_path(source)
