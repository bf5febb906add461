"""Running a notebook on a worker that shares no disk with the client.

The worker lays the inputs out below a folder of its own, at the paths that they have on the
client. So relative paths work as they are, and taking that folder's name out of what comes back
leaves the client's paths.
"""

import json
import os
import re
import shutil
from collections.abc import Mapping, Sequence
from concurrent.futures import wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial._util.tree import Entry, TooLargeError, join, read_tree, walk
from seatrial.batch import inputs
from seatrial.batch.execute import Executed, NotebookRequest, execute
from seatrial.batch.notebooks import Notebook
from seatrial.cluster.folders import SentFolder
from seatrial.cluster.pool import Cluster
from seatrial.cluster.worker import WorkerContext
from seatrial.results.sandbox_files import save_tree
from seatrial.settings import load_settings
from seatrial.task import looks_like_task
from seatrial.task.contents import Contents
from seatrial.task.links import require_allowed_links

_POLL_SECONDS = 0.2
_FILES = "files"


@dataclass(frozen=True)
class NotebookArchive:
    order: NotebookRequest
    tasks: Sequence[SentFolder]
    """A worker is sent each once, and keeps it."""
    others: Mapping[Path, Sequence[Entry]]


def execute_on(cluster: Cluster, order: NotebookRequest, cancel: Cancel) -> Executed:
    try:
        tasks = [SentFolder.of(path) for path in order.inputs if looks_like_task(path)]
        others = [path for path in order.inputs if path.exists() and not looks_like_task(path)]
        for contents in (Contents(task.path) for task in tasks):
            require_allowed_links(contents, load_settings())
            others += contents.shared
        archive = NotebookArchive(order, tasks, {path: inputs.contents(path) for path in others})
        image = tasks[0].digest if tasks else None
        future = cluster.submit(
            partial(_execute_on_worker, archive), lambda back: back, folders=tasks, image=image
        )
        while not wait([future], _POLL_SECONDS).done:
            cancel.check()
        executed, jobs = future.result()
    except (SeatrialError, TooLargeError, OSError) as error:
        return Executed(order.notebook, "error", str(error))
    if jobs:
        save_tree(jobs, order.jobs_dir)
    return executed


def _execute_on_worker(
    archive: NotebookArchive, worker: WorkerContext
) -> tuple[Executed, list[Entry]]:
    """The notebook, and the jobs that it ran with the other files that it wrote."""
    root, order = worker.new_folder().resolve(), archive.order
    try:
        for task in archive.tasks:
            shutil.copytree(worker.path(task), _below(root, task.path), symlinks=True)
        for path, entries in archive.others.items():
            save_tree(entries, _below(root, path))
        moved = replace(
            order,
            notebook=_with_paths_moved(order.notebook, order.inputs, root),
            parameters=_with_paths_moved(order.parameters, order.inputs, root),
            folder=_below(root, order.folder),
            jobs_dir=_below(root, order.jobs_dir),
        )
        moved.folder.mkdir(parents=True, exist_ok=True)
        given = _times_of_files(moved.folder)
        executed = execute(moved, worker.cancel)
        jobs = read_tree(moved.jobs_dir) if moved.jobs_dir.is_dir() else []
        jobs += _written(moved, given)
    finally:
        shutil.rmtree(root, ignore_errors=True)
    notebook: Notebook = json.loads(json.dumps(executed.notebook).replace(_in_json(root), ""))
    error = executed.error and executed.error.replace(str(root), "")
    # What else it read is the worker's, and cannot be looked at again from the client.
    back = replace(executed, notebook=notebook, error=error, reads={})
    return back, [_home(entry, root) for entry in jobs]


def _times_of_files(folder: Path) -> dict[str, int]:
    return {path: status.st_mtime_ns for path, _, kind, status in walk(folder) if kind == "file"}


def _written(order: NotebookRequest, given: Mapping[str, int]) -> list[Entry]:
    """They go beside its jobs, since several runs may write one name."""
    new = {path for path, _ in _times_of_files(order.folder).items() - given.items()}
    wanted = {
        part.as_posix()
        for path in map(Path, new)
        if "__pycache__" not in path.parts and order.jobs_dir not in (order.folder / path).parents
        for part in (path, *path.parents)
    }
    if not wanted:
        return []
    tree = read_tree(order.folder, lambda relative, _: relative not in wanted)
    return [Entry(".", "dir"), *(entry._replace(path=join(_FILES, entry.path)) for entry in tree)]


def _below(root: Path, path: Path) -> Path:
    return root.joinpath(*path.parts[1:])


def _with_paths_moved(value: Any, paths: Sequence[Path], root: Path) -> Any:
    """Wherever an input's absolute path begins a piece of text, or a string in a cell."""
    if not paths:
        return value
    names = "|".join(re.escape(_in_json(path)) for path in paths)
    found = re.compile(rf"""(?<=["':])(?=(?:{names})[/"'\\])""")
    return json.loads(found.sub(lambda _: _in_json(root), json.dumps(value)))


def _in_json(path: Path) -> str:
    return json.dumps(str(path))[1:-1]


def _home(entry: Entry, root: Path) -> Entry:
    if entry.kind != "file" or not entry.path.endswith(".json"):
        return entry
    return entry._replace(data=entry.data.replace(os.fsencode(root), b""))
