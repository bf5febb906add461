"""``seatrial strengthen``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.CHECK


def strengthen(
    task: options.Task,
    write: Annotated[bool, typer.Option("--write", help="Apply the patch.")] = False,
    edges: Annotated[
        bool, typer.Option("--edges", help="Also test the inputs that the instruction leaves open.")
    ] = False,
    job: Annotated[
        list[Path] | None,
        typer.Option("--job", metavar="JOB", help="Also try the answers that passed in this job."),
    ] = None,
    at_once: options.AtOnce = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Propose tests that stop the wrong answers which pass.

    Exits with 1 if the solution itself is at fault, and with 2 if a near miss would still pass.
    """
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.gate.strengthening.run import strengthen as strengthen_task
    from seatrial.results.job_folder import pool_jobs
    from seatrial.settings import load_settings
    from seatrial.views.strengthen import strengthening_data, strengthening_lines

    with output.json_on_error(as_json, tests=[], questions=[]), ProgressDisplay() as display:
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        settings = with_consent(settings, [task], yes=yes)
        jobs = pool_jobs(job, [task]) if job else []
        result = strengthen_task(task, settings, display.update, edges=edges, jobs=jobs)
        result = result.write() if write else result
    output.print_result(result, strengthening_data if as_json else None, strengthening_lines)
    raise typer.Exit(output.status_of([result.verdict]))
