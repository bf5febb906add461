"""``seatrial outcomes``."""

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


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
    from seatrial.views.outcomes import outcomes_data, outcomes_lines

    with output.json_on_error(as_json, outcomes=[]):
        result = measure_jobs(pool_jobs(jobs, task or ()), parse_asked(outcome or ()), task or ())
        output.print_result(result, outcomes_data if as_json else None, outcomes_lines, csv)
    if not result.rows or any(row.failed for row in result.rows):
        raise typer.Exit(output.COULD_NOT_TELL)
