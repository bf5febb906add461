"""``seatrial run``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

if TYPE_CHECKING:
    from seatrial.results import Job

TOPIC = Topic.RUN


def run(
    paths: options.OptionalPaths = None,
    agent: Annotated[
        list[str] | None,
        typer.Option(
            "--agent",
            "-a",
            help="oracle, nop, script:FILE, cheat:NAME, case:NAME, step:NAME:AGENT, model:NAME "
            "or harbor:NAME. May be repeated, for a job each. Default: oracle.",
        ),
    ] = None,
    tries: Annotated[
        int | None, typer.Option("--tries", "-k", help="Trials for each task. Default: 1.")
    ] = None,
    resume: Annotated[
        Path | None, typer.Option(metavar="JOB", help="Run the trials that this stopped job lacks.")
    ] = None,
    condition: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="A condition in seatrial.toml, or none. May be repeated."
        ),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Give tries SEATRIAL_SEED, counting up from this.")
    ] = None,
    base_url: options.BaseUrl = None,
    max_steps: Annotated[
        int | None, typer.Option(metavar="N", help="The most steps for a model. Default: 30.")
    ] = None,
    max_seconds: Annotated[
        int | None, typer.Option(metavar="N", help="Stop a model before the task's timeout.")
    ] = None,
    max_tokens: options.MaxTokens = None,
    harbor_args: Annotated[
        list[str] | None,
        typer.Option(metavar="'WORDS'", help="More for `harbor run`, such as '-m MODEL'."),
    ] = None,
    at_once: options.AtOnce = None,
    jobs_dir: options.JobsDir = None,
    engine: options.Engine = None,
    scheduler: options.Scheduler = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Run an agent on tasks, into a Harbor job folder.

    Exits with 0 if every trial gave a reward, high or low. Use `check` for a verdict.
    """
    from seatrial.cli.job_request import JobRequest, offer_to_resume
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.results.job_folder import read_job
    from seatrial.views.job import job_lines, jobs_data

    given = {
        "engine": engine,
        "scheduler": scheduler,
        "at_once": at_once,
        "network": network,
        "allow_env": allow_env,
        "jobs_dir": jobs_dir,
        "base_url": base_url,
        "max_steps": max_steps,
        "max_seconds": max_seconds,
        "max_tokens": max_tokens,
    }
    words = " ".join(harbor_args or ())
    request = JobRequest(paths, agent, tries, condition, seed, words, given, yes)
    jobs: list[Job] = []
    with output.json_on_error(as_json, job=None, trials=[]), ProgressDisplay() as display:
        try:
            watch = display.update
            for job in [request.resume(resume, watch)] if resume else request.run(watch):
                jobs.append(job)
                if not as_json:
                    display.print_lines(job_lines(job))
            is_whole = all(len(j.rewards) == len(j.trials) and not j.unfinished for j in jobs)
            status = output.PASSED if is_whole else output.COULD_NOT_TELL
        except KeyboardInterrupt:
            if display.latest is None or not display.latest.job.path.exists():
                raise
            status = output.INTERRUPTED
            if display.latest.job.path not in [job.path for job in jobs]:
                jobs.append(read_job(display.latest.job.path))
                if not as_json:
                    display.print_lines(job_lines(jobs[-1]))
        except OSError as error:
            offer = offer_to_resume(display.latest.job) if display.latest else ""
            raise SeatrialError(
                f"{describe_os_error(error)} Put that right. {offer or 'Then run it again.'}"
            ) from error
    if as_json:
        output.print_json(jobs_data(jobs))
    for offer in filter(None, map(offer_to_resume, jobs)):
        output.tell(offer)
    output.exit_with(status)
