"""The findings that an editor shows in one file."""

from collections.abc import Iterator
from typing import Any

from seatrial.task.hashes import hash_task
from seatrial.workbench import TaskSession

_SEVERITIES = {"error": "error", "warning": "warning", "note": "info"}
_OF_THE_GATE = {"fail": "error", "review": "warning", "error": "warning"}


def underlines(session: TaskSession, file: str) -> list[dict[str, Any]]:
    """Lint's findings, and those of the last check for as long as its line numbers hold."""
    return [*_from_lint(session, file), *_from_trials(session, file)]


def _from_lint(session: TaskSession, file: str) -> Iterator[dict[str, Any]]:
    for found in (part for finding in session.lint().findings for part in finding.parts):
        if found.file == file:
            yield {
                "severity": _SEVERITIES[found.severity],
                "line": found.line,
                "column": found.column,
                "end_column": found.end_column,
                "source": found.rule,
                "message": f"{found.message}\n{found.advice}".strip(),
                "fix": found.id if found.fixable else None,
            }


def _from_trials(session: TaskSession, file: str) -> Iterator[dict[str, Any]]:
    history = session.history()
    if history is None or history.summary.task_hash != hash_task(session.path):
        return
    for check in history.gate.checks:
        for item in check.evidence:
            if check.name != "lint" and item.file == file and item.status in _OF_THE_GATE:
                yield {
                    "severity": _OF_THE_GATE[item.status],
                    "line": item.line,
                    "source": f"the {check.name} check",
                    "message": "\n".join(filter(None, (item.message, item.quote, item.advice))),
                }
