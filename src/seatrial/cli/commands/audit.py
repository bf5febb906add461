"""``seatrial audit``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.CHECK
_DEFAULT_FILE = Path("seatrial-audit.html")
_TELL_EVERY = 500


def audit(
    paths: options.Paths,
    files: Annotated[
        list[Path] | None,
        typer.Option(
            "--output",
            "-o",
            metavar="FILE",
            help=f"Write .html, .md or .json. May be repeated. Default: {_DEFAULT_FILE}.",
        ),
    ] = None,
    job: Annotated[
        list[Path] | None,
        typer.Option("--job", metavar="JOB", help="Agents' runs on these tasks. May be repeated."),
    ] = None,
    before: Annotated[
        list[Path] | None,
        typer.Option(metavar="JOB", help="Their runs before the tasks were repaired."),
    ] = None,
    calibration: Annotated[
        list[Path] | None,
        typer.Option(metavar="PATH", help="A judge's labels, as `calibrate` takes them."),
    ] = None,
    no_trials: Annotated[
        bool, typer.Option("--no-trials", help="Only read the files. Run nothing.")
    ] = False,
    sample: Annotated[
        int | None, typer.Option(metavar="N", help="Read every task, and try only N of them.")
    ] = None,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run every trial again.")] = False,
    at_once: options.AtOnce = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Write the validity audit that a benchmark's users should ask for.

    Exits with 2 if nothing failed, but some row of the checklist is not assessed.
    """
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.settings import load_settings
    from seatrial.task import find_tasks
    from seatrial.validity.run import AuditRequest, run_audit
    from seatrial.views import phrases
    from seatrial.views.audit import brief
    from seatrial.views.audit.actions import action_lines
    from seatrial.views.audit.data import audit_data
    from seatrial.views.audit.forms import form_of, write_audit
    from seatrial.views.terminal import line

    files = files or ([] if as_json else [_DEFAULT_FILE])
    with output.json_on_error(as_json, tasks=[]):
        for file in files:
            form_of(file)
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        tasks = find_tasks(paths)
        if not no_trials:
            settings = with_consent(settings, tasks, yes=yes, named=paths)
        request = AuditRequest(
            tasks, job or (), before or (), calibration or (), not no_trials, sample, not no_cache
        )
        try:
            with ProgressDisplay() as display:
                result = run_audit(request, settings, display.update, _tell_read)
        except KeyboardInterrupt:
            output.tell("Interrupted. Nothing was written, and a rerun reuses the finished trials.")
            raise typer.Exit(output.INTERRUPTED) from None
        for file in files:
            write_audit(result, file)
    if as_json:
        output.print_json(audit_data(result))
    else:
        lines = [f"{result.title}: {result.verdict}. {brief.scope_text(result)}"]
        lines += [*action_lines(result), "Summary:"]
        lines += [f"  {phrases.MARKS[status]} {text}" for status, text in brief.points(result)]
        output.print_lines(map(line, [*lines, f"Wrote {', '.join(map(str, files))}."]))
    raise typer.Exit(output.status_of([result.verdict]))


def _tell_read(done: int, total: int) -> None:
    if done % _TELL_EVERY == 0:
        output.tell(f"Read {done} of {total} tasks.")
