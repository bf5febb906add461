"""Keeping a record of what the agent changed."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from seatrial.engines.protocol import Change, EngineError
from seatrial.runs.saving import save_tree
from seatrial.tree import TooLargeError, is_within
from seatrial.trials.container import Container

MAX_LISTED = 5_000
MAX_SAVED_FILES = 20
MAX_SAVED_BYTES = 256 << 10

_PUT_THERE_BY_THE_TRIAL = ("/solution", "/logs/agent")


def agent_changes(container: Container) -> list[Change]:
    """The changes that are the agent's own doing, those in the working folder first."""
    changes = [
        change
        for change in container.sandbox.changes()
        if "/__pycache__/" not in change.path
        and not any(is_within(change.path, folder) for folder in _PUT_THERE_BY_THE_TRIAL)
    ]
    return sorted(changes, key=lambda change: not is_within(change.path, container.workdir))


def save_small_files(container: Container, changes: Sequence[Change], folder: Path) -> None:
    small = [c for c in changes if c.kind != "deleted" and 0 < c.size <= MAX_SAVED_BYTES]
    for change in small[:MAX_SAVED_FILES]:
        target = folder / change.path.lstrip("/")
        with suppress(EngineError, TooLargeError, OSError):  # A running process may still move it.
            entries = container.sandbox.get_contents(change.path) or []
            if [entry.kind for entry in entries] == ["file"] and ".." not in target.parts:
                save_tree(entries, target)
