"""``seatrial stats``, ``compare``, ``review``, ``outcomes`` and ``report``: reading jobs."""

from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TypeVar

import typer

from seatrial.cli import options, output

if TYPE_CHECKING:
    from rich.text import Text

    from seatrial.views.tables import Tabular

Result = TypeVar("Result", bound="Tabular")

_TWICE = "Once for both sides, or twice: control, then treatment."


def stats(
    jobs: options.Jobs,
    pass_at: options.PassAt = None,
    precision: Annotated[
        float, typer.Option(help="Say how many tries would give the mean within this.")
    ] = 0.05,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """The mean, pass@k and pass^k of each agent and model, with intervals.

    Exits with 2 if no trial has a reward.
    """
    from seatrial.analysis.summary import summarise
    from seatrial.results.job_folder import pool_jobs
    from seatrial.views.runs_data import stats_data
    from seatrial.views.runs_text import stats_lines

    with output.json_on_error(as_json, groups=[]):
        result = summarise(pool_jobs(jobs), pass_at, precision)
        _show(result, stats_data if as_json else None, stats_lines, csv)
    if not any(group.mean for group in result.groups):
        raise typer.Exit(output.COULD_NOT_TELL)


def compare(
    control: Annotated[Path, typer.Argument(metavar="JOB", help="The control's job.")],
    treatment: Annotated[
        Path | None, typer.Argument(metavar="[JOB]", help="The treatment's, if it is another.")
    ] = None,
    condition: Annotated[list[str] | None, typer.Option(metavar="NAME", help=_TWICE)] = None,
    agent: Annotated[
        list[str] | None, typer.Option("--agent", "-a", metavar="NAME", help=_TWICE)
    ] = None,
    model: Annotated[list[str] | None, options.model(_TWICE)] = None,
    key: Annotated[
        str | None, typer.Option(metavar="NAME", help="Compare this reward key.")
    ] = None,
    task: options.OutcomeTasks = None,
    outcome: options.Outcomes = None,
    pass_at: options.PassAt = None,
    fail_on_regression: Annotated[
        bool, typer.Option("--fail-on-regression", help="Exit with 1 if the treatment is worse.")
    ] = False,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Compare two jobs, conditions or agents, paired by task.

    Exits with 2 if no task has a reward on both sides.
    """
    from seatrial.analysis.comparison import compare_sides
    from seatrial.analysis.outcomes.selection import parse_asked
    from seatrial.analysis.sides import pick_sides
    from seatrial.results.job_folder import read_job
    from seatrial.views.runs_data import comparison_data
    from seatrial.views.runs_text import comparison_lines

    with output.json_on_error(as_json):
        first = read_job(control, task or ())
        second = read_job(treatment, task or ()) if treatment else first
        chosen = {"condition": condition or (), "agent": agent or (), "model": model or ()}
        result = compare_sides(
            *pick_sides(first, second, chosen),
            asked=parse_asked(outcome or ()),
            task_paths=task or (),
            key=key,
            pass_at=pass_at,
        )
        _show(result, comparison_data if as_json else None, comparison_lines, csv)
    if fail_on_regression and result.regressed:
        raise typer.Exit(output.FOUND_A_DEFECT)
    # A treatment that errors on a task has not been shown to be as good.
    is_unproved = result.lost or result.verdict == "too little data"
    if not result.reward.tasks or (fail_on_regression and is_unproved):
        raise typer.Exit(output.COULD_NOT_TELL)


def review(
    jobs: options.Jobs,
    sample: Annotated[int, typer.Option(help="Trials in the reading queue.")] = 20,
    seed: Annotated[int, typer.Option(help="Chooses the queue's sample.")] = 0,
    pass_at: options.PassAt = None,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Flag unearned passes and harness trouble, group the failures, and pick trials to read.

    A flag is a lead and not a verdict, so it does not change the exit status.
    """
    from seatrial.analysis.review.run import review_jobs
    from seatrial.results.job_folder import pool_jobs
    from seatrial.views.runs_data import review_data
    from seatrial.views.runs_text import review_lines

    with output.json_on_error(as_json, trials=[]):
        result = review_jobs(pool_jobs(jobs), sample=sample, seed=seed, pass_at=pass_at)
        _show(result, review_data if as_json else None, review_lines, csv)
    if not result.trials:
        raise typer.Exit(output.COULD_NOT_TELL)


def outcomes(
    jobs: options.Jobs,
    task: options.OutcomeTasks = None,
    outcome: options.Outcomes = None,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """Measure how agents behaved, apart from their rewards.

    Exits with 2 if a function failed for some trial.
    """
    from seatrial.analysis.outcomes.selection import measure_jobs, parse_asked
    from seatrial.results.job_folder import pool_jobs
    from seatrial.views.runs_data import outcomes_data
    from seatrial.views.runs_text import outcome_lines

    with output.json_on_error(as_json, outcomes=[]):
        result = measure_jobs(pool_jobs(jobs, task or ()), parse_asked(outcome or ()), task or ())
        _show(result, outcomes_data if as_json else None, outcome_lines, csv)
    if not result.rows or any(row.failed for row in result.rows):
        raise typer.Exit(output.COULD_NOT_TELL)


def report(
    jobs: options.Jobs,
    file: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="Where to write it.")
    ] = Path("seatrial-report.html"),
    task: options.OutcomeTasks = None,
    pass_at: options.PassAt = None,
    csv: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the trials as a table.")
    ] = None,
    as_json: options.Json = False,
) -> None:
    """Write the grid, trajectories, statistics and review as one offline HTML file.

    It holds what agents and verifiers printed, secrets included. Read it before you share it.
    """
    from seatrial.views.phrases import count
    from seatrial.views.reader.reader import Reader
    from seatrial.views.reader.report import write_report
    from seatrial.views.tables import write_csv
    from seatrial.views.text import line

    with output.json_on_error(as_json, report=None):
        reader = Reader(jobs, pass_at, task or ())
        write_report(reader, file)
        if csv:
            write_csv(reader.pooled, csv)
    problems = [problem for job in reader.jobs for problem in job.problems]
    if as_json:
        output.print_json(
            {"report": str(file), "n_trials": len(reader.trials), "problems": problems}
        )
        return
    done = f"Wrote {file}, with {count(len(reader.trials), 'trial')}. Open it in a browser."
    output.print_lines([*(line(f"unreadable: {problem}") for problem in problems), line(done)])


def _show(
    result: Result,
    as_data: Callable[[Result], object] | None,
    as_lines: "Callable[[Result], Iterable[Text]]",
    csv: Path | None,
) -> None:
    from seatrial.views.tables import write_csv

    if csv:
        write_csv(result, csv)
    if as_data:
        output.print_json(as_data(result))
    else:
        output.print_lines(as_lines(result))
