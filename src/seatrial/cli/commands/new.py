"""``seatrial new``."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

if TYPE_CHECKING:
    from seatrial.commits.recipe import Choices
    from seatrial.settings import Settings

TOPIC = Topic.WRITE


def _of_a_commit(metavar: str, text: str) -> Any:
    return typer.Option(metavar=metavar, help=text, rich_help_panel="From a commit")


def new(
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Where to make it.")] = None,
    template: Annotated[
        str | None,
        typer.Option("--template", "-t", metavar="NAME", help="A template's name or folder."),
    ] = None,
    show_templates: Annotated[bool, typer.Option("--list", help="List the templates.")] = False,
    from_commit: Annotated[
        str | None, _of_a_commit("REV", "A commit that changes both code and tests.")
    ] = None,
    repo: Annotated[Path | None, _of_a_commit("PATH", "Its repository, if not this one.")] = None,
    instruction: Annotated[
        Path | None, _of_a_commit("FILE", "In place of the commit's message.")
    ] = None,
    image: Annotated[str | None, _of_a_commit("NAME", "The base image.")] = None,
    install: Annotated[str | None, _of_a_commit("COMMAND", "How to install it.")] = None,
    test: Annotated[str | None, _of_a_commit("COMMAND", "How to run its tests.")] = None,
    engine: options.Engine = None,
    as_json: options.Json = False,
) -> None:
    """Make a task to edit, from a template or a commit. No file is ever overwritten."""
    from seatrial.settings import load_settings

    with output.json_on_error(as_json):
        settings = load_settings(engine=engine)
        if show_templates:
            _list_templates(settings.templates, as_json=as_json)
            return
        if folder is None:
            raise SeatrialError("No folder was given. Name one, as in `seatrial new tasks/orders`.")
        from seatrial.commits.recipe import Choices

        choices = Choices(image, install, test, instruction)
        choices.require_one_source(from_commit, template, repo)
        if from_commit:
            data, lines = _from_commit(folder, repo or Path(), from_commit, choices, settings)
        else:
            data, lines = _from_template(folder, template, settings.templates)
    if as_json:
        output.print_json({"path": str(folder), **data})
    else:
        check = output.command_line("check", short_path(folder))
        output.print_lines([*lines, f"Edit it, then run: {check}"])


def _from_template(
    folder: Path, template: str | None, team_folders: tuple[Path, ...]
) -> tuple[dict[str, Any], list[str]]:
    from seatrial.lint.new_task import conform
    from seatrial.task.scaffold import DEFAULT_TEMPLATE, scaffold

    template = template or DEFAULT_TEMPLATE
    files, unmet = scaffold(folder, template, team_folders), conform(folder)
    lines = [f"Made {short_path(folder)} from {template}:", *(f"  {one}" for one in files), *unmet]
    return {"template": template, "files": files, "unmet": unmet}, lines


def _from_commit(
    folder: Path, repo: Path, ref: str, choices: "Choices", settings: "Settings"
) -> tuple[dict[str, Any], list[str]]:
    from seatrial.cli.progress import ProgressDisplay
    from seatrial.commits.make import from_commit

    with ProgressDisplay() as display:
        made = from_commit(folder, repo, ref, choices, settings, display.update)
    names = ("fail_to_pass", "pass_to_pass", "notes")
    return {name: getattr(made, name) for name in names}, made.lines


def _list_templates(team_folders: tuple[Path, ...], *, as_json: bool) -> None:
    from seatrial.task.scaffold import list_templates

    templates = list_templates(team_folders)
    if as_json:
        rows = [{"name": t.name, "description": t.description} for t in templates]
        output.print_json({"templates": rows})
    else:
        output.print_lines(f"{t.name:<12} {t.description}" for t in templates)
