"""``seatrial compare``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ
_TWICE = "Once for both sides, or twice: control, then treatment."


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
    from seatrial.results.job_folder import read_one_job
    from seatrial.views.comparison import comparison_data, comparison_lines

    with output.json_on_error(as_json):
        first = read_one_job(control, task or ())
        second = read_one_job(treatment, task or ()) if treatment else first
        chosen = {"condition": condition or (), "agent": agent or (), "model": model or ()}
        result = compare_sides(
            *pick_sides(first, second, chosen),
            asked=parse_asked(outcome or ()),
            task_paths=task or (),
            key=key,
            pass_at=pass_at,
        )
        output.print_result(result, comparison_data if as_json else None, comparison_lines, csv)
    if fail_on_regression and result.regressed:
        raise typer.Exit(output.FOUND_A_DEFECT)
    # A treatment that errors on a task has not been shown to be as good.
    is_unproved = result.lost or result.verdict == "too little data"
    if not result.reward.tasks or (fail_on_regression and is_unproved):
        raise typer.Exit(output.COULD_NOT_TELL)
