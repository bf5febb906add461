"""``seatrial save-case``."""

from typing import Annotated

import typer

from seatrial.cli import options
from seatrial.cli.commands import Topic
from seatrial.cli.edits import show_and_apply

TOPIC = Topic.CHECK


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
    from seatrial.task import load_task

    fields = {"name": name, "expect": expect, "reward": reward, "reason": reason}
    show_and_apply(settle.save_case(load_task(task).path, source, load_settings(), **fields))
