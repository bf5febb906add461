"""``seatrial harden``, ``accept`` and ``save-case``: acting on what a check found."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial._util.arguments import split_names
from seatrial.cli import options, output

if TYPE_CHECKING:
    from seatrial.task.edits import Edit


def harden(
    task: options.Task,
    write: Annotated[
        bool, typer.Option("--write", help="Apply it, if the solution still passes.")
    ] = False,
    only: options.Only = None,
    at_once: options.AtOnce = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    as_json: options.Json = False,
) -> None:
    """Propose a patch for the holes that a check finds, with the gate before and after.

    Exits as `check` would for the patched task.
    """
    from seatrial.cli.consent import with_consent
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.gate.repairs.harden import harden as harden_task
    from seatrial.gate.trials import GateOptions
    from seatrial.settings import load_settings
    from seatrial.views import data, text

    with output.json_on_error(as_json), ProgressDisplay() as display:
        settings = load_settings(
            engine=engine, at_once=at_once, network=network, allow_env=allow_env
        )
        settings = with_consent(settings, [task], yes=yes)
        chosen = GateOptions(only=split_names(only))
        result = harden_task(task, settings, chosen, display.update)
        result = result.write() if write else result
    if as_json:
        output.print_json(data.hardening_data(result))
    else:
        output.print_lines(text.hardening_lines(result))
    raise typer.Exit(output.status_of([result.after.verdict]))


def accept(
    task: options.Task,
    finding: Annotated[str, typer.Argument(metavar="FINDING", help="Its ID, from the last check.")],
    reason: options.Reason,
    below: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Accept it for every task below this folder."),
    ] = None,
) -> None:
    """Accept a finding, such as a near miss that is equivalent. It then decides nothing."""
    from seatrial.gate import settle
    from seatrial.settings import load_settings
    from seatrial.task.loader import load_task

    path = load_task(task).path
    _show_and_apply(settle.accept(path, finding, reason, load_settings(), folder=below))


def save_case(
    task: options.Task,
    source: Annotated[
        str,
        typer.Argument(
            metavar="SOURCE", help="A finding's ID, cheat:NAME, a trial's folder or a script."
        ),
    ],
    reason: options.Reason,
    expect: Annotated[str | None, typer.Option(metavar="pass|fail", help="Its verdict.")] = None,
    reward: Annotated[
        tuple[float, float] | None,
        typer.Option(metavar="LOW HIGH", help="Or, its range of rewards."),
    ] = None,
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The case's name.")
    ] = None,
) -> None:
    """Add a script with a known verdict to the task's cases."""
    from seatrial.gate import settle
    from seatrial.settings import load_settings
    from seatrial.task.loader import load_task

    fields = {"name": name, "expect": expect, "reward": reward, "reason": reason}
    _show_and_apply(settle.save_case(load_task(task).path, source, load_settings(), **fields))


def _show_and_apply(edits: "Sequence[Edit]") -> None:
    from seatrial.task.edits import apply_edits
    from seatrial.views.text import diff_lines

    output.print_lines(diff_lines("".join(edit.diff for edit in edits)))
    apply_edits(edits)
