"""``seatrial check``."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial._util.arguments import split_names
from seatrial._util.deadline import deadline_after, parse_budget
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

if TYPE_CHECKING:
    from seatrial.gate import Gate
    from seatrial.settings import Settings
    from seatrial.task.git_changes import Changes

TOPIC = Topic.CHECK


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
    budget: Annotated[
        str | None,
        typer.Option(metavar="TIME", help="Do the most telling work that fits, as in 30s or 2m."),
    ] = None,
    fresh: Annotated[
        bool, typer.Option("--fresh", help="Take no shortcut: a new container for every attempt.")
    ] = False,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run every trial again.")] = False,
    verbose: Annotated[
        bool, typer.Option("--verbose", "-v", help="Print every finding in full, with its rerun.")
    ] = False,
    matrix: Annotated[
        bool, typer.Option("--matrix", help="Print what the trials show of each requirement.")
    ] = False,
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
    from seatrial.gate.request import CheckRequest
    from seatrial.gate.trials import GateOptions
    from seatrial.settings import load_settings
    from seatrial.task import find_tasks
    from seatrial.task.git_changes import find_changes

    with (
        output.json_on_error(as_json, tasks=[]),
        report_files(junit, markdown) as write_reports,
        ProgressDisplay() as display,
    ):
        seconds = None if budget is None else parse_budget(budget)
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
        request = CheckRequest(
            settings=with_consent(settings, tasks, yes=yes, named=paths),
            options=GateOptions(
                quick=quick,
                only=split_names(only),
                stress=stress,
                all_mutants=all_mutants,
                fresh=fresh,
                cache=not no_cache,
                deadline=deadline_after(seconds),  # From now, since consent may have been slow.
            ),
            model=model,
        )
        try:
            gates: Sequence[Gate] = request.run(tasks, display.update)
            status = output.status_of([gate.verdict for gate in gates])
        except KeyboardInterrupt:
            if not display.gates:
                raise
            gates, status = display.gates, output.INTERRUPTED
        write_reports(gates, changes)
    _report_gates(gates, changes, settings, as_json=as_json, verbose=verbose, matrix=matrix)
    if status == output.PASSED and not (as_json or changes):
        print(f"Open the workbench with: {output.command_line('lab')}")
    output.exit_with(status)


def _report_gates(
    gates: "Sequence[Gate]",
    changes: "Changes | None",
    settings: "Settings",
    *,
    as_json: bool,
    verbose: bool,
    matrix: bool,
) -> None:
    from seatrial.gate.history import read_history
    from seatrial.views import gate_reports
    from seatrial.views.gate import gate_data
    from seatrial.views.gate_text import earlier_lines, gate_lines, gates_summary
    from seatrial.views.terminal import line

    if as_json:
        since = {"changes": gate_reports.changes_data(changes)} if changes else {}
        output.print_json({"tasks": [gate_data(gate) for gate in gates], **since})
        return
    for gate in gates:
        lines = gate_lines(gate, verbose=verbose, matrix=matrix)
        earlier = earlier_lines(gate, read_history(gate.path, settings))
        output.print_lines([*lines, *earlier, line("")])
    if len(gates) > 1:
        output.print_lines([gates_summary(gates)])
    if changes:
        output.print_lines([line(gate_reports.changes_text(changes))])
