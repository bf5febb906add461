"""Asking before a task is given one of the host's variables, or files from outside it."""

import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import typer

from seatrial._util.errors import SeatrialError
from seatrial._util.plain_text import plain
from seatrial.settings import Settings
from seatrial.task import load_task
from seatrial.task.contents import Contents
from seatrial.task.links import refused_links
from seatrial.trial.variables import EVERY_VARIABLE, HostVariables


def with_consent(
    settings: Settings, paths: Sequence[Path], *, yes: bool, named: Sequence[Path] = ()
) -> Settings:
    """With nobody at a terminal to ask, the answer is no. The tasks were found in ``named``."""
    settings = _with_links(replace(settings, named_folders=tuple(named)), paths)
    if yes:
        return replace(settings, allow_env=(*settings.allow_env, EVERY_VARIABLE))
    if not _can_ask():
        return settings
    wanted: set[str] = set()
    for path in paths:
        with suppress(SeatrialError):
            wanted.update(HostVariables.of(settings).withheld(load_task(path)))
    question = f"A task asks for your {', '.join(sorted(wanted))}. Pass that into its container?"
    if wanted and typer.confirm(question, default=False, err=True):
        return replace(settings, allow_env=(*settings.allow_env, *wanted))
    return settings


def _with_links(settings: Settings, paths: Sequence[Path]) -> Settings:
    """``--yes`` does not answer this, since a link may lead to anything."""
    targets: set[Path] = set()
    for path in paths if _can_ask() else ():
        with suppress(OSError):
            targets.update(refused_links(Contents(path), settings).values())
    listed = plain(", ".join(map(str, sorted(targets))))
    question = f"A task links to your {listed}. Copy that into its container and its job?"
    if targets and typer.confirm(question, default=False, err=True):
        return replace(settings, allow_links=(*settings.allow_links, *targets))
    return settings


def _can_ask() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())
