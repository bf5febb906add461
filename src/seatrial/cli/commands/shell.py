"""``seatrial shell``."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.WRITE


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
