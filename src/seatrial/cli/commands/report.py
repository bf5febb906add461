"""``seatrial report``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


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
    from seatrial.views.terminal import line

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
