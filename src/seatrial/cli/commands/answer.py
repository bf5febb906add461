"""``seatrial answer``."""

from typing import Annotated

import typer

from seatrial._util.errors import unknown_choice
from seatrial.cli import options, output
from seatrial.cli.commands import Topic
from seatrial.cli.edits import show_and_apply

TOPIC = Topic.CHECK


def answer(
    task: options.Task,
    question: Annotated[
        str, typer.Argument(metavar="QUESTION", help="Its ID from a check or from strengthen.")
    ],
    reply: Annotated[str, typer.Argument(metavar="yes|no", help="Whether such inputs are valid.")],
) -> None:
    """Say whether a kind of input is valid. After a yes, strengthen tests it."""
    from seatrial.gate import settle
    from seatrial.settings import load_settings
    from seatrial.task import load_task

    if reply not in ("yes", "no"):
        raise unknown_choice("answer", reply, ["yes", "no"])
    edit, sentence = settle.answer(load_task(task).path, question, reply == "yes", load_settings())
    show_and_apply([edit])
    output.print_lines([f"Add to the instruction: {sentence}"] if sentence else [])
