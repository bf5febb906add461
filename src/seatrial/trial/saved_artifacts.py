"""Reading back the artifacts that a trial saved, as a verifier now declares them."""

import json
import os
import posixpath
from pathlib import Path
from typing import Any

from seatrial._util.files import is_inside, read_text
from seatrial._util.tree import Entry, is_within, join, read_tree
from seatrial.results import fields
from seatrial.results.logs import is_file_within
from seatrial.results.sandbox_files import safe_entries
from seatrial.task import TaskFolder
from seatrial.task.config import Artifact
from seatrial.trial.artifacts import Collected, declared_artifacts
from seatrial.trial.faults import Fault

REGRADE_ERROR = "RegradeError"
_MANIFEST = "manifest.json"
_RERUN = "Run the agent again."


def cannot_regrade(message: str) -> Fault:
    return Fault(REGRADE_ERROR, message)


def saved_artifacts(folder: Path, task: TaskFolder) -> list[Collected]:
    """``folder`` is a trial's or a step's. What the agent never wrote is missing again."""
    rows = _manifest(folder)
    return [_saved(folder, artifact, rows) for artifact in declared_artifacts(task)]


def tree_within(path: Path, folder: Path) -> list[Entry]:
    """Nothing, if it is missing or leads out of ``folder``: a job may come from anywhere."""
    is_there = is_inside(path, folder) and os.path.lexists(path)
    return safe_entries(read_tree(path))[0] if is_there else []


def _manifest(folder: Path) -> list[dict[str, Any]]:
    file = folder / "artifacts" / _MANIFEST
    if not is_file_within(file, folder):
        raise cannot_regrade(
            f"It has no artifacts/{_MANIFEST}, so its work was not saved. {_RERUN}"
        )
    try:
        return [fields.table(row) for row in fields.items(json.loads(read_text(file)))]
    except (ValueError, RecursionError) as error:
        raise cannot_regrade(f"artifacts/{_MANIFEST} is damaged ({error}). Restore it.") from error


def _saved(folder: Path, artifact: Artifact, rows: list[dict[str, Any]]) -> Collected:
    source = join("/", artifact.source)
    holders = [
        row
        for row in rows
        if (row.get("service") or "main") == (artifact.service or "main")
        if row.get("source") and is_within(source, _source(row))
    ]
    exact = [row for row in holders if _source(row) == source]
    for row in (row for row in exact if row.get("status") != "skipped"):
        if row.get("exclude") is not None and row.get("type") == "directory":
            _require_same_filter(artifact, row)
        return Collected.of(artifact, _entries(folder, row))
    # A folder that was saved whole also holds whatever is now declared within it.
    for row in (row for row in holders if row.get("status") in ("ok", "empty")):
        if not (row.get("exclude") or artifact.exclude):
            return Collected.of(artifact, _below(_entries(folder, row), source, _source(row)))
    if exact:
        return Collected(artifact, (), "skipped")
    raise cannot_regrade(f"The verifier now needs {source}, which the trial did not save. {_RERUN}")


def _source(row: dict[str, Any]) -> str:
    return join("/", fields.text(row.get("source")))


def _require_same_filter(artifact: Artifact, row: dict[str, Any]) -> None:
    if set(map(str, fields.items(row["exclude"]))) != set(artifact.exclude):
        message = f"{artifact.source} was saved with other `exclude` patterns. {_RERUN}"
        raise cannot_regrade(message)


def _entries(folder: Path, row: dict[str, Any]) -> list[Entry]:
    if row.get("status") == "empty":
        return [Entry(".", "dir", mode=0o755)]
    if row.get("status") != "ok":
        return []
    place = fields.text(row.get("destination"))
    entries = [] if "\0" in place else tree_within(folder / place, folder / "artifacts")
    if not entries or (folder / "artifacts").is_symlink():
        raise cannot_regrade(f"The saved {place} is gone, or lies outside the trial. Restore it.")
    return entries


def _below(entries: list[Entry], source: str, top: str) -> list[Entry]:
    inner = [e for e in entries if is_within(join(top, e.path), source)]
    moved = (e._replace(path=posixpath.relpath(join(top, e.path), source)) for e in inner)
    return safe_entries(moved)[0]
