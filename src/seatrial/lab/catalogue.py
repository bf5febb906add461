"""The rows of the Tasks sidebar."""

from pathlib import Path
from typing import Any

from seatrial.gate.history import read_summary
from seatrial.lab.workbench import Workbench
from seatrial.settings import Settings, load_settings
from seatrial.task.hashes import hash_task
from seatrial.task.loader import tasks_below
from seatrial.views.phrases import MARKS, tone
from seatrial.workbench import TaskSession
from seatrial.workbench.board import verdict_words


def task_rows(workbench: Workbench, folder: Path) -> list[dict[str, Any]]:
    """It reads what checks have recorded, and neither lints nor runs anything."""
    settings = load_settings()
    sessions = {session.path: session for session in workbench.sessions()}
    return [
        {"path": workbench.name_of(path), **_state(path, sessions.get(path), settings)}
        # A link leads out of the root, or to a duplicate.
        for path in tasks_below(folder, follow_links=False)
    ]


def _state(path: Path, session: TaskSession | None, settings: Settings) -> dict[str, Any]:
    status, words, changed = "unchecked", "not checked", False
    if session and session.run:
        status = words = "running"
    elif summary := read_summary(path, settings):
        status, words = summary.verdict, verdict_words(summary)
        changed = summary.task_hash != hash_task(path)
    return {
        "mark": MARKS[status],
        "tone": tone(status),
        "verdict": words,
        "changed": changed,
        "on_save": bool(session and session.checks_on_save),
    }
