"""``seatrial freeze``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial.cli import options, output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


def freeze(
    path: Annotated[Path, typer.Argument(metavar="TRIAL", help="A trial's folder.")],
    reason: options.Reason,
    new: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start a new task here, with the case.")
    ] = None,
    at: Annotated[
        int | None, typer.Option(metavar="STEP", help="Start the new task just before this step.")
    ] = None,
    task: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The trial's task, if it has moved.")
    ] = None,
    expect: Annotated[str, typer.Option(metavar="pass|fail", help="The right verdict.")] = "fail",
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The case's name.")
    ] = None,
) -> None:
    """Keep what an agent did as a known-verdict case of its task, or of a new one."""
    from seatrial._util.files import absolute, short_path
    from seatrial.analysis.freeze import Destination, ExpectedVerdict
    from seatrial.analysis.freeze import freeze as freeze_trial
    from seatrial.results.trial_folder import read_trial
    from seatrial.settings import load_settings
    from seatrial.views.terminal import diff_lines, line

    verdict = ExpectedVerdict(reason, expect, name)
    frozen = freeze_trial(
        read_trial(absolute(path)), verdict, load_settings(), Destination(task, new, at)
    )
    check = output.command_line("check", short_path(frozen.task), "--only", "cases")
    notes = [*frozen.notes, f"Try the case with: {check}"]
    output.print_lines([*diff_lines(frozen.diff), *map(line, notes)])
