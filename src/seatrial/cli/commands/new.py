"""``seatrial new``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.WRITE


def new(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to make it.")] = None,
    template: Annotated[
        str, typer.Option("--template", "-t", metavar="NAME", help="A template's name or folder.")
    ] = "data-file",
    show_templates: Annotated[bool, typer.Option("--list", help="List the templates.")] = False,
    as_json: options.Json = False,
) -> None:
    """Scaffold a small, complete task to edit. No file is ever overwritten."""
    from seatrial._util.files import short_path
    from seatrial.lint.new_task import conform
    from seatrial.settings import load_settings
    from seatrial.task.scaffold import scaffold

    with output.json_on_error(as_json):
        team_folders = load_settings().templates
        if show_templates:
            _list_templates(team_folders, as_json=as_json)
            return
        if folder is None:
            raise SeatrialError("No folder was given. Name one, as in `seatrial new tasks/orders`.")
        files = scaffold(folder, template, team_folders)
        unmet = conform(folder)
    if as_json:
        output.print_json(
            {"path": str(folder), "template": template, "files": files, "unmet": unmet}
        )
        return
    shown = short_path(folder)
    next_step = f"Edit it, then run: {output.command_line('check', shown)}"
    output.print_lines(
        [f"Made {shown} from {template}:", *(f"  {f}" for f in files), *unmet, next_step]
    )


def _list_templates(team_folders: tuple[Path, ...], *, as_json: bool) -> None:
    from seatrial.task.scaffold import list_templates

    templates = list_templates(team_folders)
    if as_json:
        rows = [{"name": t.name, "description": t.description} for t in templates]
        output.print_json({"templates": rows})
    else:
        output.print_lines(f"{t.name:<12} {t.description}" for t in templates)
