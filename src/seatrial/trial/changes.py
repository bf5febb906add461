"""Keeping a record of what the agent changed."""

import shlex
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from seatrial._util.tree import TooLargeError, is_within
from seatrial.engines.protocol import Change, EngineError
from seatrial.results.sandbox_files import save_tree
from seatrial.trial.containers.container import Container

MAX_LISTED = 5_000
MAX_SAVED_FILES = 20
MAX_SAVED_BYTES = 256 << 10

_MAX_SUMMED, _MAX_SUMMED_BYTES, _SUM_SECONDS = 300, 4 << 20, 120
_PUT_THERE_BY_THE_TRIAL = ("/solution", "/logs/agent")


@dataclass(frozen=True)
class Baseline:
    """How a container differed from its image when a step began."""

    changes: Mapping[str, Change]
    checksums: Mapping[str, str]
    """Of the first of those files. The others are compared by size."""

    @classmethod
    def of(cls, container: Container) -> Self:
        changes = agent_changes(container)
        small = [c.path for c in changes if c.kind != "deleted" and c.size <= _MAX_SUMMED_BYTES]
        return cls({c.path: c for c in changes}, _checksums(container, small[:_MAX_SUMMED]))

    def since(self, container: Container, changes: Sequence[Change]) -> list[Change]:
        checksums, found = _checksums(container, list(self.checksums)), []
        for change in changes:
            old = self.changes.get(change.path)
            if old == change and checksums.get(change.path) == self.checksums.get(change.path):
                continue
            if old and change.kind != "deleted":
                found.append(replace(change, kind="added" if old.kind == "deleted" else "modified"))
            else:
                found.append(change)
        now = {change.path for change in changes}
        gone = [path for path, old in self.changes.items() if old.kind == "added"]
        return found + [Change(path, "deleted") for path in gone if path not in now]


def _checksums(container: Container, paths: Sequence[str]) -> dict[str, str]:
    if not paths:
        return {}
    # A link may lead to a pipe or a device, which would never end.
    text = f"find {shlex.join(paths)} -maxdepth 0 -type f -exec cksum {{}} +"
    output = container.sandbox.run(container.command(text, "root", timeout=_SUM_SECONDS)).output
    rows = (line.split(" ", 2) for line in output.split("\n"))
    return {row[-1]: row[0] for row in rows if row[0].isdigit() and row[-1] in paths}


def agent_changes(container: Container, before: Baseline | None = None) -> list[Change]:
    """The changes that are the agent's own doing, those in the working folder first."""
    changes = container.sandbox.changes()
    changes = [
        change
        for change in (before.since(container, changes) if before else changes)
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
