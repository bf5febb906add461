"""``seatrial run`` and ``seatrial check``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial._util.arguments import split_names
from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial.cli import options, output

if TYPE_CHECKING:
    from seatrial.gate.results import Gate
    from seatrial.results.records import Job
    from seatrial.task.git_changes import Changes

_STOPPED = "Interrupted. The finished trials are kept, and nothing is left running."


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
    from seatrial.views import text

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
                    display.print_lines(text.job_lines(job))
            is_whole = all(len(j.rewards) == len(j.trials) and not j.unfinished for j in jobs)
            status = output.PASSED if is_whole else output.COULD_NOT_TELL
        except KeyboardInterrupt:
            if display.latest is None or not display.latest.job.path.exists():
                raise
            status = output.INTERRUPTED
            if display.latest.job.path not in [job.path for job in jobs]:
                jobs.append(read_job(display.latest.job.path))
                if not as_json:
                    display.print_lines(text.job_lines(jobs[-1]))
        except OSError as error:
            offer = offer_to_resume(display.latest.job) if display.latest else ""
            raise SeatrialError(
                f"{describe_os_error(error)} Put that right. {offer or 'Then run it again.'}"
            ) from error
    if as_json:
        output.print_json(_jobs_data(jobs))
    for offer in filter(None, map(offer_to_resume, jobs)):
        output.tell(offer)
    _exit(status)


def _jobs_data(jobs: "Sequence[Job]") -> dict[str, object]:
    from seatrial.views.data import job_data

    each = [job_data(job) for job in jobs]
    if len(each) == 1:
        return each[0]
    trials = [trial for one in each for trial in one.pop("trials")]
    whole = {"unfinished": sum(job.unfinished for job in jobs), "trials": trials, "jobs": each}
    return {"job": None, "mean": None, "means": {}, **whole}


def check(
    paths: options.Paths,
    quick: Annotated[
        bool, typer.Option("--quick", help="Only lint, one oracle and no-op.")
    ] = False,
    only: options.Only = None,
    stress: Annotated[
        bool, typer.Option("--stress", help="Also run the oracle under load and tighter limits.")
    ] = False,
    all_mutants: Annotated[
        bool, typer.Option("--all-mutants", help="Try every near miss, not a sample.")
    ] = False,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run every trial again.")] = False,
    changed_since: Annotated[
        str | None,
        typer.Option(metavar="REF", help="Only tasks that differ from this git branch or commit."),
    ] = None,
    junit: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write the result as JUnit XML.")
    ] = None,
    markdown: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a summary in Markdown.")
    ] = None,
    model: Annotated[str | None, options.model("Also have this model try to cheat.")] = None,
    base_url: options.BaseUrl = None,
    at_once: options.AtOnce = None,
    jobs_dir: options.JobsDir = None,
    engine: options.Engine = None,
    scheduler: options.Scheduler = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Find out whether each task's score can be believed, with trials as proof."""
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.cli.report_files import report_files
    from seatrial.gate.checks.cheats.by_model import with_model_cheats
    from seatrial.gate.run import check_tasks
    from seatrial.gate.trials import GateOptions
    from seatrial.jobs.runner import Progress
    from seatrial.settings import load_settings
    from seatrial.task.git_changes import find_changes
    from seatrial.task.loader import find_tasks
    from seatrial.task.snapshots import Snapshots

    gates: Sequence[Gate] = ()

    def watch(progress: Progress, so_far: "Sequence[Gate]") -> None:
        nonlocal gates
        gates = so_far
        display.update(progress, so_far)

    with (
        output.json_on_error(as_json, tasks=[]),
        report_files(junit, markdown) as write_reports,
        ProgressDisplay() as display,
    ):
        settings = load_settings(
            engine=engine,
            scheduler=scheduler,
            at_once=at_once,
            network=network,
            allow_env=allow_env,
            jobs_dir=jobs_dir,
            base_url=base_url,
        )
        changes = None if changed_since is None else find_changes(paths, changed_since)
        tasks = list(changes.changed) if changes else find_tasks(paths)
        chosen = GateOptions(quick, split_names(only), stress, all_mutants, not no_cache)
        settings = with_consent(settings, tasks, yes=yes, named=paths)
        try:
            with Snapshots(settings) as snapshots:
                gates = check_tasks(tasks, settings, chosen, watch, snapshots)
                if model:
                    gates = with_model_cheats(gates, model, settings, chosen, watch, snapshots)
            status = output.status_of([gate.verdict for gate in gates])
        except KeyboardInterrupt:
            if not gates:
                raise
            status = output.INTERRUPTED
        write_reports(gates, changes)
    _report_gates(gates, changes, as_json=as_json)
    if status == output.PASSED and not (as_json or changes):
        print(f"Open the workbench with: {output.command_line('lab')}")
    _exit(status)


def _report_gates(gates: "Sequence[Gate]", changes: "Changes | None", *, as_json: bool) -> None:
    from seatrial.views import data, gate_reports, text

    if as_json:
        since = {"changes": gate_reports.changes_data(changes)} if changes else {}
        output.print_json({"tasks": [data.gate_data(gate) for gate in gates], **since})
        return
    output.print_lines(row for gate in gates for row in (*text.gate_lines(gate), text.line("")))
    if len(gates) > 1:
        output.print_lines([text.gates_summary(gates)])
    if changes:
        output.print_lines([text.line(gate_reports.changes_text(changes))])


def _exit(status: int) -> None:
    if status == output.INTERRUPTED:
        output.tell(_STOPPED)
    raise typer.Exit(status)
