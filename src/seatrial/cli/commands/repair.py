"""``seatrial repair``."""

from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.CHECK


def repair(
    task: options.Task,
    write: Annotated[
        bool, typer.Option("--write", help="Apply it, if the solution still passes.")
    ] = False,
    at_once: options.AtOnce = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Propose one patch with every repair, with the gate before and after.

    Exits as `check` would for the patched task.
    """
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.gate.repairs.repair import repair as repair_task
    from seatrial.settings import load_settings
    from seatrial.views.harden import hardening_data, hardening_lines

    with output.json_on_error(as_json), ProgressDisplay() as display:
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        settings = with_consent(settings, [task], yes=yes)
        result = repair_task(task, settings, display.update)
        result = result.write() if write else result
    output.print_result(result, hardening_data if as_json else None, hardening_lines)
    raise typer.Exit(output.status_of([result.after.verdict]))
