"""``seatrial grade``, ``calibrate``, ``import-rubric`` and ``export-rubric``."""

import os
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial.cli import options, output
from seatrial.errors import SeatrialError

if TYPE_CHECKING:
    from seatrial.grading.judging.judging import Judging
    from seatrial.grading.judging.results import Grades
    from seatrial.lint.results import Lint
    from seatrial.models.batch import Spending

_PROGRESS_SECONDS = 5

_NewFile = Annotated[Path, typer.Option("--output", "-o", metavar="FILE", help="A new file.")]
_Example = Annotated[
    str | None, typer.Option(metavar="ID", help="One of several: its prompt_id, or its number.")
]


class _SpendingReport:
    """The plan first, and then a line every few seconds."""

    def __init__(self) -> None:
        self._told: Spending | None = None
        self._next = 0.0

    def show(self, spending: "Spending") -> None:
        if self._told is None:
            output.tell(spending.plan)
        elif spending != self._told and time.monotonic() > self._next:
            output.tell(f"[{spending.made}/{spending.needed}] {spending.tokens:,} tokens used")
        else:
            return
        self._told, self._next = spending, time.monotonic() + _PROGRESS_SECONDS


def grade(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="A job, a trial, a text file or a folder of them."),
    ],
    model: Annotated[
        str | None,
        typer.Option(
            "--model", "-m", metavar="NAME", help="The judge. Default: show saved verdicts."
        ),
    ] = None,
    rubric: Annotated[
        Path | None, typer.Option(metavar="PATH", help="A task or a file. Default: the task's own.")
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(metavar="WHAT", help="final-message, trajectory, or an artifact's path."),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Also compare with these, in both orders.")
    ] = None,
    repeats: Annotated[
        int, typer.Option(metavar="N", help="Ask this many more times, to measure consistency.")
    ] = 0,
    probe: Annotated[
        bool, typer.Option("--probe", help="Also try empty, padded, negated and injecting answers.")
    ] = False,
    retry: Annotated[
        bool, typer.Option("--retry", help="Ask again after a refusal or a malformed reply.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Only count the calls and tokens.")
    ] = False,
    base_url: options.BaseUrl = None,
    at_once: Annotated[
        int | None, typer.Option("--at-once", "-n", help="Calls to make at once. Default: 8.")
    ] = None,
    max_calls: Annotated[int | None, typer.Option(metavar="N", help="The most calls.")] = None,
    max_tokens: options.MaxTokens = None,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Grade answers against a rubric, one criterion per call. A rerun repeats no finished call.

    Exits with 0 if everything was graded, whatever the scores.
    """
    from seatrial.grading.calibration.items import require_no_labels
    from seatrial.grading.judging.answers import Basis
    from seatrial.grading.judging.judging import Extras, Judging
    from seatrial.grading.judging.results import repeats_of
    from seatrial.grading.judging.store import open_grades
    from seatrial.settings import load_settings
    from seatrial.views import grades_data, grades_text, tables

    basis, extras = Basis(rubric, target), Extras(against, repeats, probe, retry)
    with output.json_on_error(as_json, answers=[]):
        if csv:
            require_no_labels(csv)
        settings = load_settings(
            base_url=base_url, calls_at_once=at_once, max_calls=max_calls, max_tokens=max_tokens
        )
        if model is None:
            extras.require_none()
            grades = open_grades(paths, basis)
        else:
            grades = _judge(Judging(paths, basis, model, extras, settings), dry_run, as_json)
        if csv:
            tables.write_csv(grades, csv)
    if as_json:
        output.print_json(grades_data.grades_data(grades))
    else:
        output.print_lines(grades_text.grades_lines(grades))
    is_open = (
        grades.n_ungraded
        or any(one.outcome == "ungraded" for one in grades.pairings)
        or (repeats and None in repeats_of(grades))
        or (probe and any(one.fooled is None for one in grades.probes))
    )
    raise typer.Exit(output.COULD_NOT_TELL if is_open else output.PASSED)


def _judge(judging: "Judging", dry_run: bool, as_json: bool) -> "Grades":
    from seatrial.views.grades_data import plan_data

    for warning in judging.warnings:
        output.tell(f"warning: {warning}")
    if dry_run:
        if as_json:
            output.print_json(plan_data(judging.batch.spending, judging.warnings))
        else:
            output.print_lines([judging.batch.spending.plan])
        raise typer.Exit
    try:
        grades = judging.run(_SpendingReport().show)
    except KeyboardInterrupt:
        output.tell(
            "Interrupted. The finished calls are kept, so the same command goes on from here."
        )
        raise typer.Exit(output.INTERRUPTED) from None
    output.tell(f"Calls made: {grades.calls:,}. Tokens used: {grades.tokens:,}.")
    if grades.probes:
        output.tell(f"See the probes with: {output.command_line('calibrate', str(grades.path))}")
    return grades


def reviewed(lints: "list[Lint]", model: str, base_url: str | None) -> "list[Lint]":
    """For ``lint --model``."""
    from seatrial.lint.opinions import with_opinions
    from seatrial.settings import load_settings

    return with_opinions(lints, model, load_settings(base_url=base_url), _SpendingReport().show)


def calibrate(
    path: Annotated[
        Path, typer.Argument(metavar="LABELS", help="A CSV file, or a graded job or folder.")
    ],
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Measure a judge against reference labels, for each system and each criterion."""
    from seatrial.grading.calibration import calibrating
    from seatrial.grading.calibration.items import require_no_labels
    from seatrial.views import grades_data, grades_text, tables

    with output.json_on_error(as_json, systems=[]):
        calibration = calibrating.calibrate(path)
        if csv:
            require_no_labels(csv)
            tables.write_csv(calibration, csv)
    if as_json:
        output.print_json(grades_data.calibration_data(calibration))
    else:
        output.print_lines(grades_text.calibration_lines(calibration))
    is_measured = any(system.n for system in calibration.systems)
    raise typer.Exit(output.PASSED if is_measured else output.COULD_NOT_TELL)


def import_rubric(
    source: Annotated[
        Path, typer.Argument(metavar="FILE", help="HealthBench-style JSON or JSONL, or CSV.")
    ],
    file: _NewFile = Path("rubric.toml"),
    example: _Example = None,
) -> None:
    """Turn another tool's rubric into a rubric.toml."""
    from seatrial.grading.rubrics.importing import load_rubric
    from seatrial.task.rubric_file import rubric_text

    _write_new(file, rubric_text(load_rubric(source, example)))


def export_rubric(
    source: Annotated[Path, typer.Argument(metavar="PATH", help="A task, or a rubric's file.")],
    judge: Annotated[
        str, typer.Option(metavar="PROVIDER/MODEL", help="The judge, by its name in LiteLLM.")
    ],
    file: _NewFile,
) -> None:
    """Write a rubric as a judge file for rewardkit, so that Harbor can grade with it."""
    from seatrial.grading.rubrics import rewardkit
    from seatrial.grading.rubrics.importing import load_rubric

    rubric = load_rubric(source)
    _write_new(file, rewardkit.judge_text(rubric, judge))
    for caution in rewardkit.cautions(rubric):
        output.tell(f"note: {caution}")


def _write_new(file: Path, text: str) -> None:
    from seatrial.task.edits import Edit, apply_edits
    from seatrial.views.text import diff_lines

    if os.path.lexists(file):
        raise SeatrialError(f"{file} already exists. Remove it, or name a new file with -o.")
    edit = Edit.of(file, text.encode(errors="replace"))
    output.print_lines(diff_lines(edit.diff))
    apply_edits([edit])
    output.tell(f"Wrote {file}.")
