"""``seatrial stats``."""

from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


def stats(
    jobs: options.Jobs,
    pass_at: options.PassAt = None,
    precision: Annotated[
        float, typer.Option(help="Say how many tries would give the mean within this.")
    ] = 0.05,
    csv: options.Csv = None,
    as_json: options.Json = False,
) -> None:
    """The mean, pass@k and pass^k of each agent and model, and each task's pass rate.

    Exits with 2 if no trial has a reward.
    """
    from seatrial.analysis.summary import summarise
    from seatrial.results.job_folder import pool_jobs
    from seatrial.views.stats import stats_data, stats_lines

    with output.json_on_error(as_json, groups=[]):
        result = summarise(pool_jobs(jobs), pass_at, precision)
        output.print_result(result, stats_data if as_json else None, stats_lines, csv)
    if not any(group.mean for group in result.groups):
        raise typer.Exit(output.COULD_NOT_TELL)
