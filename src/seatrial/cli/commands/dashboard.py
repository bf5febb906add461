"""``seatrial dashboard``."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


def dashboard(
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Folders of tasks and jobs. Default: this one."),
    ] = None,
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="Default: 5006, or else any free one.")
    ] = None,
    host: Annotated[str, typer.Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Open no browser.")] = False,
) -> None:
    """Serve a read-only page of the tasks' health, with their checks, trials and rubrics."""
    import tempfile

    from seatrial.dashboard.scan import Scan
    from seatrial.settings import load_settings

    scan = Scan(paths or [Path()], load_settings())

    from seatrial.dashboard.server import is_loopback, serve

    def ready(url: str) -> None:
        if not is_loopback(host):
            output.tell("It is not encrypted: whoever sees the traffic can read the token.")
        print(f"The dashboard is at {url} (Ctrl-C stops it)", flush=True)
        if not no_browser:
            _open_browser(url, Path(private))

    with tempfile.TemporaryDirectory(prefix="seatrial-") as private, suppress(KeyboardInterrupt):
        serve(scan, host, port, ready)


def _open_browser(url: str, private: Path) -> None:
    """By way of a file, as Jupyter does, since every user can read a command line."""
    import html
    import threading
    import webbrowser

    page = private / "dashboard.html"
    page.write_text(f'<meta http-equiv="refresh" content="0;url={html.escape(url)}">')
    threading.Thread(target=webbrowser.open, args=(page.as_uri(),), daemon=True).start()
