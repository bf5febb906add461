"""The ``seatrial`` command. Each of its commands is a file in ``commands/``."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from seatrial import __version__
from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial.cli.group import CommandGroup
from seatrial.cli.output import COULD_NOT_TELL, complain

app = typer.Typer(
    cls=CommandGroup,
    help="Build tasks for AI agents, and find out whether their scores can be believed.",
    epilog="Exit status: 0 passed, 1 found a defect, 2 could not tell or was called wrongly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"seatrial {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


def _put_off_collecting() -> None:
    """Searching the imported modules for garbage, again and again, is a tenth of a command."""

    def as_usual(phase: str, _: object) -> None:
        if phase == "stop":
            gc.set_threshold(20_000)
            gc.callbacks.remove(as_usual)

    gc.set_threshold(500_000)
    gc.callbacks.append(as_usual)
    atexit.register(gc.freeze)


def main() -> None:
    _put_off_collecting()
    # Being told to end, or losing the terminal, stops trials as tidily as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    for stream in (sys.stdout, sys.stderr):
        if reconfigure := getattr(stream, "reconfigure", None):
            reconfigure(errors="replace")
    try:
        app(prog_name="seatrial")
    except SeatrialError as error:
        complain(str(error))
        sys.exit(COULD_NOT_TELL)
    except OSError as error:
        complain(f"{describe_os_error(error)} Put that right, and rerun.")
        sys.exit(COULD_NOT_TELL)
