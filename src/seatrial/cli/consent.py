"""Asking before a task is given one of the host's variables."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import typer

from seatrial.errors import SeatrialError
from seatrial.settings import Settings
from seatrial.task.loading import load_task
from seatrial.trials.variables import EVERY_VARIABLE, HostVariables


def with_consent(settings: Settings, paths: Sequence[Path], *, yes: bool) -> Settings:
    """With nobody at a terminal to ask, the answer is no."""
    if yes:
        return replace(settings, allow_env=(*settings.allow_env, EVERY_VARIABLE))
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return settings
    wanted: set[str] = set()
    for path in paths:
        with suppress(SeatrialError):
            wanted.update(HostVariables.of(settings).withheld(load_task(path)))
    question = f"A task asks for your {', '.join(sorted(wanted))}. Pass that into its container?"
    if wanted and typer.confirm(question, default=False, err=True):
        return replace(settings, allow_env=(*settings.allow_env, *wanted))
    return settings
