"""``seatrial new``, ``shell`` and ``lab``."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output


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
    if as_json:
        output.print_json({"path": str(folder), "template": template, "files": files})
        return
    shown = short_path(folder)
    next_step = f"Edit it, then run: {output.command_line('check', shown)}"
    output.print_lines([f"Made {shown} from {template}:", *(f"  {f}" for f in files), next_step])


def _list_templates(team_folders: tuple[Path, ...], *, as_json: bool) -> None:
    from seatrial.task.scaffold import list_templates

    templates = list_templates(team_folders)
    if as_json:
        rows = [{"name": t.name, "description": t.description} for t in templates]
        output.print_json({"templates": rows})
    else:
        output.print_lines(f"{t.name:<12} {t.description}" for t in templates)


def shell(
    task: options.Task,
    after_oracle: Annotated[
        bool, typer.Option("--after-oracle", help="Run the solution first.")
    ] = False,
    with_tests: Annotated[
        bool, typer.Option("--with-tests", help="Copy the task's tests to /tests.")
    ] = False,
    step: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="The step of a multi-step task. By default the first, or the last with "
            "--after-oracle.",
        ),
    ] = None,
    command: Annotated[
        str | None, typer.Option("--command", "-c", help="Run this, not an interactive shell.")
    ] = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    yes: options.Yes = False,
    in_lab: Annotated[bool, typer.Option("--in-lab", hidden=True)] = False,
) -> None:
    """Open a terminal in the task's container, as the agent would find it."""
    from seatrial.cli.consent import with_consent
    from seatrial.jobs.shell import open_shell
    from seatrial.settings import load_settings

    with _in_a_lab_terminal() if in_lab else nullcontext():
        settings = load_settings(engine=engine, network=network, allow_env=allow_env)
        code = open_shell(
            task,
            with_consent(settings, [task], yes=yes),
            output.tell,
            after_oracle=after_oracle,
            with_tests=with_tests,
            command=command,
            step=step,
        )
    raise typer.Exit(code)


@contextmanager
def _in_a_lab_terminal() -> Iterator[None]:
    """End with the terminal, and hold an error on screen, since the tab closes as this ends."""
    if hasattr(signal, "SIGHUP"):  # A server under nohup passes on its deafness to this signal.
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    try:
        yield
    except SeatrialError as error:
        output.complain(str(error))
        with suppress(EOFError):
            input("Press Enter to close this terminal.")
        raise typer.Exit(output.COULD_NOT_TELL) from error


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
