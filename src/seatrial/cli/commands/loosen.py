"""``seatrial loosen``."""

from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.CHECK


def loosen(
    task: options.Task,
    finding: Annotated[
        str | None, typer.Argument(metavar="[FINDING]", help="Only the one with this ID.")
    ] = None,
    state: Annotated[
        bool, typer.Option("--state", help="Keep the tests, and add to the instruction.")
    ] = False,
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
    """Propose a patch for tests that reject a right answer.

    Where no looser test is safe, it states the demand in the instruction. Exits as
    `check --only variants` would for the patched task.
    """
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.gate.repairs.loosen import loosen as loosen_task
    from seatrial.gate.results import Gate
    from seatrial.settings import load_settings
    from seatrial.views.loosen import loosening_data, loosening_lines

    with output.json_on_error(as_json), ProgressDisplay() as display:
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        settings = with_consent(settings, [task], yes=yes)
        result = loosen_task(task, settings, display.update, finding=finding, state=state)
        result = result.write() if write else result
    output.print_result(result, loosening_data if as_json else None, loosening_lines)
    raise typer.Exit(output.status_of([Gate(task, (result.after,)).verdict]))
