"""``seatrial lab``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli.commands import Topic

TOPIC = Topic.WRITE
CONTEXT_SETTINGS = {"ignore_unknown_options": True}


def lab(
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[FOLDER] [JUPYTER OPTIONS]", help="Default: the working folder."),
    ] = None,
) -> None:
    """Open the workbench, JupyterLab, on the tour."""
    from seatrial.lab.launch import launch

    words = list(arguments or [])
    folder = Path(words.pop(0)) if words and not words[0].startswith("-") else Path.cwd()
    raise typer.Exit(launch(folder, words))
