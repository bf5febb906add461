"""``seatrial dashboard``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import output


def dashboard(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Folders of tasks and jobs. Default: this one."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 5006, or else any free one.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. There is no login.")
    ] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
) -> None:
    """Serve a read-only page of the tasks' health, with their checks, trials and rubrics."""
    import threading
    import webbrowser

    from seatrial.dashboard.survey import Survey
    from seatrial.settings import load_settings

    survey = Survey(paths or [Path()], load_settings())

    from seatrial.dashboard.serving import is_loopback, serve

    def ready(url: str) -> None:
        if not is_loopback(host):
            output.tell("There is no login: whoever reaches it can read every task and solution.")
        print(f"The dashboard is at {url} (Ctrl-C stops it)", flush=True)
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()

    with suppress(KeyboardInterrupt):
        serve(survey, host, port, ready)
