"""The ``seatrial`` command. Each command imports its work when it runs, to keep start-up short."""

import atexit
import gc
import signal
import sys
from typing import Annotated

import typer

from seatrial import __version__
from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial.cli import (
    auditing,
    authoring,
    batch,
    dashboard,
    judging,
    labelling,
    linting,
    machine,
    mending,
    reading,
    regrading,
    rubrics,
    running,
    teaching,
)
from seatrial.cli.output import COULD_NOT_TELL, complain
from seatrial.cli.repeats import Commands

app = typer.Typer(
    cls=Commands,
    help="Build tasks for AI agents, and find out whether their scores can be believed.",
    epilog="Exit status: 0 passed, 1 found a defect, 2 could not tell or was called wrongly.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(authoring.new)
app.command()(linting.lint)
app.command()(linting.explain)
app.command()(running.run)
app.command()(running.check)
app.command()(regrading.regrade)
app.command()(mending.harden)
app.command()(mending.accept)
app.command()(mending.save_case)
app.command()(auditing.audit)
app.command()(batch.batch)
app.command()(reading.stats)
app.command()(reading.compare)
app.command()(reading.review)
app.command()(reading.outcomes)
app.command()(reading.report)
app.command()(labelling.label)
app.command()(labelling.freeze)
app.command()(judging.grade)
app.command()(judging.calibrate)
app.command()(rubrics.import_rubric)
app.command()(rubrics.export_rubric)
app.command()(authoring.shell)
app.command(context_settings={"ignore_unknown_options": True})(authoring.lab)
app.command()(dashboard.dashboard)
app.command()(teaching.course)
app.command()(machine.doctor)
app.command()(machine.clean)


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


def main() -> None:
    # Searching the imported modules for garbage, again and again, is a tenth of a short command.
    gc.set_threshold(20_000)
    atexit.register(gc.freeze)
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
