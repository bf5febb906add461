"""``seatrial review``."""

from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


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
    from seatrial.views.review import review_data, review_lines

    with output.json_on_error(as_json, trials=[]):
        result = review_jobs(pool_jobs(jobs), sample=sample, seed=seed, pass_at=pass_at)
        output.print_result(result, review_data if as_json else None, review_lines, csv)
    if not result.trials:
        raise typer.Exit(output.COULD_NOT_TELL)
