"""``seatrial regrade``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.RUN


def regrade(
    jobs: options.Jobs,
    task: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="PATH", help="The changed task, or a folder of them, if not where the job says."
        ),
    ] = None,
    at_once: options.AtOnce = None,
    jobs_dir: options.JobsDir = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Run a changed separate verifier on saved trials, and show which verdicts moved.

    No agent runs, and the result is a new job. Exits with 0 if every trial was regraded.
    """
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.jobs.regrade.run import find_verifiers, regrade_jobs
    from seatrial.results.job_folder import pool_jobs
    from seatrial.settings import load_settings
    from seatrial.task import TaskFolder
    from seatrial.views.regrade import regrading_data, regrading_lines

    with output.json_on_error(as_json, job=None, trials=[]), ProgressDisplay() as display:
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env, jobs_dir=jobs_dir
        )
        old = pool_jobs(jobs)
        verifiers = find_verifiers(old, task or ())
        paths = [found.path for found in verifiers.values() if isinstance(found, TaskFolder)]
        settings = with_consent(settings, paths, yes=yes, named=task or ())
        regrading = regrade_jobs(old, verifiers, settings, display.update)
    output.print_result(regrading, regrading_data if as_json else None, regrading_lines)
    if regrading.not_regraded or regrading.problems:
        raise typer.Exit(output.COULD_NOT_TELL)
