"""The rows of the Tasks sidebar."""

import time
from pathlib import Path
from typing import Any

from seatrial.gate.history import read_history
from seatrial.lab.workbench import Workbench
from seatrial.lint.run import lint_task
from seatrial.settings import Settings, load_settings
from seatrial.task.hashes import hash_task
from seatrial.task.loader import tasks_below
from seatrial.views.phrases import MARKS, tone
from seatrial.views.standing import Known, Standing
from seatrial.workbench import TaskSession
from seatrial.workbench.session import stamp_of

# Lint takes a minute over a thousand tasks, so one answer has only as much as fits in this.
_READING_SECONDS = 1.0


class Catalogue:
    """Remembers each task's standing until its files or its results change. It runs nothing."""

    def __init__(self, workbench: Workbench) -> None:
        self._workbench = workbench
        self._standings: dict[Path, tuple[object, Standing]] = {}

    def rows(self, folder: Path) -> list[dict[str, Any]]:
        """Ask again while any row ``is_unread``."""
        settings = load_settings()
        sessions = {session.path: session for session in self._workbench.sessions()}
        # A link leads out of the root, or to a duplicate.
        stamps = {
            path: stamp_of(path, settings) for path in tasks_below(folder, follow_links=False)
        }
        idle = [path for path in stamps if not (path in sessions and sessions[path].run)]
        stop = time.monotonic() + _READING_SECONDS
        for path in idle:
            if time.monotonic() < stop and not self._standing(path, stamps[path]):
                self._standings[path] = stamps[path], _read(path, sessions.get(path), settings)
        return [self._row(path, stamp, sessions.get(path)) for path, stamp in stamps.items()]

    def _standing(self, path: Path, stamp: object) -> Standing | None:
        read_at, standing = self._standings.get(path, (None, None))
        return standing if read_at == stamp else None

    def _row(self, path: Path, stamp: object, session: TaskSession | None) -> dict[str, Any]:
        standing, run = self._standing(path, stamp), session and session.run
        if run or standing is None:
            status, words = "running", ["running" if run else "reading"]
        else:
            status, words = standing.status, [standing.title.lower(), standing.note]
        if session and session.checks_on_save:
            words.append("checks on save")
        return {
            "path": self._workbench.name_of(path),
            "mark": MARKS[status],
            "tone": tone(status),
            "words": " · ".join(filter(None, words)),
            "is_unread": standing is None and not run,
        }


def _read(path: Path, session: TaskSession | None, settings: Settings) -> Standing:
    try:
        if session:
            return session.known().standing
        lint = lint_task(path, matrix=False)
        return Known(lint, read_history(path, settings), hash_task(path)).standing
    except Exception as error:  # One task must not hide the others.
        return Standing("inconclusive", str(error), "could not be read")
