"""``seatrial accept``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options
from seatrial.cli.commands import Topic
from seatrial.cli.edits import show_and_apply

TOPIC = Topic.CHECK


def accept(
    task: options.Task,
    finding: Annotated[
        str,
        typer.Argument(metavar="FINDING", help="Its ID from lint or a check, or a rule's name."),
    ],
    reason: options.Reason,
    below: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Accept it for every task below this folder."),
    ] = None,
) -> None:
    """Accept a finding, such as a near miss that is equivalent. It then decides nothing."""
    from seatrial.gate import settle
    from seatrial.settings import load_settings
    from seatrial.task import load_task

    path = load_task(task).path
    show_and_apply(settle.accept(path, finding, reason, load_settings(), folder=below))
