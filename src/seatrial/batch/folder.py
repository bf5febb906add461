"""A batch's output folder. Each executed notebook says what it was run from, so no list can lag."""

import csv
import hashlib
import json
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, require_version, short_path, write_atomic, write_json
from seatrial.batch import pages, table
from seatrial.batch.execute import Executed
from seatrial.batch.inputs import BATCH_FILE
from seatrial.batch.notebooks import Notebook
from seatrial.batch.plan import PlannedRun
from seatrial.batch.reads import are_unchanged
from seatrial.batch.records import recorded_in
from seatrial.batch.results import Batch, RunResult
from seatrial.batch.rows import Earlier
from seatrial.results.fields import read_object_if_any

FORMAT_VERSION = 1
INDEX_FILE, TABLE_FILE, NOTEBOOKS = "index.html", "results.csv", "notebooks"
EDITED = "edited"
"""Where a table or a notebook that a person changed goes, before it is replaced."""

_LOCK_FILE = ".lock"
_DAMAGE = (OSError, ValueError, LookupError, TypeError, AttributeError)


def stamp_of(notebook: Notebook, path: Path) -> dict[str, Any]:
    """What a batch wrote in a notebook's metadata, if anything."""
    stamp = notebook["metadata"].get("seatrial")
    if not isinstance(stamp, dict):
        return {}
    require_version(path, stamp.get("version"), FORMAT_VERSION)
    return stamp


class BatchFolder:
    def __init__(self, path: Path) -> None:
        self.path = absolute(path)

    @contextmanager
    def held(self) -> Iterator[None]:
        """Claim the folder, unless it holds something else or another batch has it."""
        shown, marker = short_path(self.path), self.path / BATCH_FILE
        if marker.exists():
            with suppress(ValueError, AttributeError):
                version = json.loads(marker.read_bytes()).get("version")
                require_version(marker, version, FORMAT_VERSION)
        elif self.path.exists() and (self.path.is_file() or any(self.path.iterdir())):
            raise SeatrialError(f"{shown} holds something else. Give -o a new or empty folder.")
        self.path.mkdir(parents=True, exist_ok=True)
        if not marker.exists():
            write_json(marker, {"version": FORMAT_VERSION})
        (self.path / NOTEBOOKS).mkdir(exist_ok=True)
        try:
            lock = FileLock(self.path / _LOCK_FILE, timeout=0).acquire()
        except Timeout:
            message = f"Another batch is writing to {shown}. Wait, or give -o another folder."
            raise SeatrialError(message) from None
        with lock:
            yield

    def jobs_dir(self, run: PlannedRun) -> Path:
        return self.path / "jobs" / run.name

    def earlier(self) -> list[Earlier]:
        """Each run that is saved here, in the order of the last table."""
        errors, found = self._errors_in_table(), {}
        for file in sorted((self.path / NOTEBOOKS).glob("*.ipynb")):
            with suppress(*_DAMAGE):
                notebook = json.loads(file.read_bytes())
                stamp = stamp_of(notebook, file)
                error = None if stamp["status"] == "done" else errors.get(file.stem)
                executed = Executed(notebook, stamp["status"], error, stamp["seconds"])
                ran = self._ran(PlannedRun(file.stem, dict(stamp["parameters"]), ()), executed)
                start = file.parent.resolve() / stamp["folder"]
                found[file.stem] = Earlier(replace(ran, resumed=True), start)
        return [found[name] for name in dict.fromkeys([*errors, *found]) if name in found]

    def resume(self, run: PlannedRun, key: str) -> RunResult | None:
        """The earlier run, if it ran to the end from the same content."""
        file = self._file(run)
        with suppress(*_DAMAGE):
            notebook = json.loads(file.read_bytes())
            stamp = stamp_of(notebook, file)
            is_same = (stamp["key"], stamp["status"]) == (key, "done")
            if is_same and are_unchanged(stamp.get("reads", {}), Path.cwd()):
                ran = self._ran(run, Executed(notebook, "done", None, stamp["seconds"]))
                return replace(ran, resumed=True) if file.with_suffix(".html").exists() else None
        return None

    def save(self, run: PlannedRun, key: str, executed: Executed) -> RunResult:
        file, ran = self._file(run), self._ran(run, executed)
        stamp = {
            "version": FORMAT_VERSION,
            "key": key,
            "status": executed.status,
            "seconds": executed.seconds,
            "parameters": run.parameters,
            "folder": _relative(Path.cwd(), file.parent),
            "inputs": [_relative(path, Path.cwd()) for path in run.inputs],
            "reads": executed.reads,
            "cells": _hash_cells(executed.notebook),
        }
        if file.exists() and _is_edited(file):
            self._set_aside(file)
        metadata = {**executed.notebook["metadata"], "seatrial": stamp}
        write_atomic(file.with_suffix(".html"), pages.notebook_page(ran, executed.notebook))
        write_json(file, {**executed.notebook, "metadata": metadata})
        return ran

    def publish(self, batch: Batch) -> None:
        file, marker = self.path / TABLE_FILE, self.path / BATCH_FILE
        written = read_object_if_any(marker, self.path).get("table")
        if file.exists() and _hash(file.read_bytes()) != written:
            self._set_aside(file)
        data = table.csv_text(batch).encode(errors="replace")
        write_atomic(file, data)
        write_json(marker, {"version": FORMAT_VERSION, "table": _hash(data)})
        write_atomic(self.path / INDEX_FILE, pages.index_page(batch))

    def _set_aside(self, file: Path) -> None:
        (self.path / EDITED).mkdir(exist_ok=True)
        places = (self.path / EDITED / f"{file.stem}.{n}{file.suffix}" for n in count(1))
        write_atomic(next(place for place in places if not place.exists()), file.read_bytes())

    def _errors_in_table(self) -> dict[str, str | None]:
        """A notebook that broke off does not hold the reason."""
        file = self.path / TABLE_FILE
        with suppress(csv.Error, *_DAMAGE), file.open(encoding="utf-8-sig", newline="") as lines:
            return {row["name"]: row["error"] or None for row in csv.DictReader(lines)}
        return {}

    def _file(self, run: PlannedRun) -> Path:
        return self.path / NOTEBOOKS / f"{run.name}.ipynb"

    def _ran(self, run: PlannedRun, executed: Executed) -> RunResult:
        results, status = recorded_in(executed.notebook), executed.status
        file = self._file(run)
        return RunResult(
            run.name, run.parameters, status, file, results, executed.error, executed.seconds
        )


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _hash_cells(notebook: Notebook) -> str:
    return _hash(ascii(["".join(cell["source"]) for cell in notebook["cells"]]).encode())


def _is_edited(file: Path) -> bool:
    """Opening and saving a notebook is no edit. One with no record of its cells may have one."""
    with suppress(*_DAMAGE):
        notebook = json.loads(file.read_bytes())
        return stamp_of(notebook, file).get("cells") != _hash_cells(notebook)
    return False


def _relative(path: Path, start: Path) -> str:
    """So that a project can be moved with its batches."""
    try:
        return Path(os.path.relpath(path.resolve(), start.resolve())).as_posix()
    except ValueError:  # Another drive.
        return str(path)
