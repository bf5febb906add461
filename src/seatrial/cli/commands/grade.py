"""``seatrial grade``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

if TYPE_CHECKING:
    from seatrial.judge import Grades
    from seatrial.judge.run import JudgeRun

TOPIC = Topic.JUDGE


def grade(
    paths: Annotated[
        list[Path],
        typer.Argument(metavar="PATH...", help="A job, a trial, a text file or a folder of them."),
    ],
    model: Annotated[str | None, options.model("The judge. Default: show saved verdicts.")] = None,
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
        bool, typer.Option("--retry", help="Ask again after a malformed reply.")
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
    from seatrial.judge.answers import Basis, home_of
    from seatrial.judge.calibration.items import require_no_labels
    from seatrial.judge.marks import load_marks
    from seatrial.judge.results import repeats_of
    from seatrial.judge.run import Extras, JudgeRun
    from seatrial.judge.store import open_grades
    from seatrial.settings import load_settings
    from seatrial.views.grades import grades_data, grades_lines

    basis, extras = Basis(rubric, target), Extras(against, repeats, probe, retry)
    with output.json_on_error(as_json, answers=[]):
        if csv:
            require_no_labels(csv, load_marks(home_of(paths))[0])
        settings = load_settings(
            base_url=base_url, calls_at_once=at_once, max_calls=max_calls, max_tokens=max_tokens
        )
        if model is None:
            extras.require_none()
            grades = open_grades(paths, basis)
        else:
            grades = _judge(JudgeRun(paths, basis, model, extras, settings), dry_run, as_json)
        output.print_result(grades, grades_data if as_json else None, grades_lines, csv)
    is_open = (
        grades.n_ungraded
        or any(one.outcome == "ungraded" for one in grades.pairings)
        or (repeats and None in repeats_of(grades))
        or (probe and any(one.fooled is None for one in grades.probes))
    )
    raise typer.Exit(output.COULD_NOT_TELL if is_open else output.PASSED)


def _judge(judge_run: "JudgeRun", dry_run: bool, as_json: bool) -> "Grades":
    from seatrial.cli.costs import SpendingReport
    from seatrial.views.costs import spending_data

    for warning in judge_run.warnings:
        output.tell(f"warning: {warning}")
    if dry_run:
        if as_json:
            output.print_json(spending_data(judge_run.batch.spending, judge_run.warnings))
        else:
            output.print_lines([judge_run.batch.spending.plan])
        raise typer.Exit
    try:
        grades = judge_run.run(SpendingReport().show)
    except KeyboardInterrupt:
        output.tell(
            "Interrupted. The finished calls are kept, so the same command goes on from here."
        )
        raise typer.Exit(output.INTERRUPTED) from None
    output.tell(f"Calls made: {grades.calls:,}. Tokens used: {grades.tokens:,}.")
    if any(probe.fooled is not None for probe in grades.probes):
        output.tell(f"See the probes with: {output.command_line('calibrate', str(grades.path))}")
    return grades
