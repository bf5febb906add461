"""Which runs a batch has, and what each is called."""

import hashlib
import json
import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import product, takewhile
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, short_path
from seatrial.batch.grid import Parameters, parse_assignments, read_grid
from seatrial.batch.inputs import paths_named
from seatrial.batch.notebooks import (
    Notebook,
    cleared,
    declared_parameters,
    find_notebook,
    read_notebook,
)
from seatrial.results import bucket
from seatrial.task import find_tasks
from seatrial.task.loader import require_task

TASK = "task"
"""The parameter that is given each task's path."""

_LONGEST_NAME = 60


@dataclass(frozen=True)
class PlannedRun:
    name: str
    parameters: Parameters
    inputs: tuple[Path, ...]
    subject: tuple[str, ...] = ()
    """The parameters that say whose row it is, such as the task. The others say only how it ran."""


@dataclass(frozen=True)
class BatchPlan:
    source: Path
    notebook: Notebook
    runs: tuple[PlannedRun, ...]


def plan_batch(
    notebook_name: str,
    paths: Sequence[Path] = (),
    grid: Path | None = None,
    assignments: Sequence[str] = (),
    inputs: Sequence[Path] = (),
) -> BatchPlan:
    """A run for each task with each row of the grid. A repeated row is run once."""
    source = find_notebook(notebook_name)
    notebook = cleared(read_notebook(source), "injected-parameters")
    defaults = declared_parameters(notebook)
    if (paths or grid or assignments) and not defaults:
        raise SeatrialError(
            f"{short_path(source)} has no parameters. Set their defaults in one cell, such as "
            f'`{TASK} = ""`, and give that cell the tag `parameters`.'
        )
    for path in inputs:
        if not path.exists():
            raise SeatrialError(f"The input {path} does not exist. Check the path.")
    tasks = _task_rows(paths, defaults) if paths else [{}]
    rows = read_grid(grid, defaults) if grid else [{}]
    fixed = parse_assignments(assignments, defaults)
    given = Counter([*tasks[0], *{name for row in rows for name in row}, *fixed])
    if twice := [name for name, times in given.items() if times > 1]:
        raise SeatrialError(
            f"{twice[0]} is set by more than one of the tasks, the grid and --parameter. Keep one."
        )
    varied = list({_canonical(a | b): a | b for a, b in product(tasks, rows)}.values())
    labels = _task_labels([row[TASK] for row in tasks], paths) if paths else {}
    runs = []
    for name, row in zip(_names(varied, labels, source.stem), varied, strict=True):
        named = paths_named(defaults | row | fixed, Path.cwd())
        own = [Path(row[TASK])] if paths else []
        every = dict.fromkeys(map(absolute, (*own, *named, *inputs)))
        runs.append(PlannedRun(name, row | fixed, tuple(every), subject=tuple(row or fixed)))
    return BatchPlan(source, notebook, tuple(runs))


def _task_rows(paths: Sequence[Path], defaults: Parameters) -> list[Parameters]:
    if TASK not in defaults:
        raise SeatrialError(
            f"The notebook has no parameter `{TASK}` to take each task's path. Add it, or give "
            f"{', '.join(defaults)} with --grid or --parameter."
        )
    tasks = find_tasks(paths)
    if len(tasks) == 1:  # Among several, a wrong path fails alone.
        require_task(tasks[0])
    return [{TASK: short_path(absolute(task))} for task in tasks]


def _task_labels(tasks: Sequence[str], paths: Sequence[Path]) -> dict[str, str]:
    """Each task's path below the folder that was given, as ``ann/task`` says whose it is."""
    tops = set(map(absolute, paths))

    def below_a_top(task: str) -> str:
        path = absolute(Path(task))
        top = next((folder for folder in path.parents if folder in tops), path.parent)
        return "-".join(path.relative_to(top).parts)

    labels = {}
    for label, namesakes in bucket(tasks, below_a_top).items():
        places = [absolute(Path(task)).parts for task in namesakes]
        levels = map(set, zip(*places, strict=False))
        shared = len(list(takewhile(lambda names: len(names) == 1, levels)))
        for task, parts in zip(namesakes, places, strict=True):
            labels[task] = "-".join(parts[shared:]) or label
    return labels


def _canonical(row: Parameters) -> str:
    return json.dumps(row, sort_keys=True)


def _names(rows: Sequence[Parameters], labels: Mapping[str, str], fallback: str) -> list[str]:
    """Names come from the values, so that adding or moving a row renames no other."""
    shown = [row | {TASK: labels[row[TASK]]} for row in rows] if labels else rows
    names = [_slug(row) or _slug({TASK: fallback}) or "notebook" for row in shown]
    times = Counter(name.casefold() for name in names)
    return [
        name
        if times[name.casefold()] == 1
        else f"{name}-{hashlib.sha256(_canonical(row).encode()).hexdigest()[:8]}"
        for name, row in zip(names, rows, strict=True)
    ]


def _slug(row: Parameters) -> str:
    words = [
        Path(value).name if isinstance(value, str) else f"{name}-{value}"
        for name, value in row.items()
    ]
    slug = "_".join(re.sub(r"[^\w.-]+", "-", word).strip("-.") for word in words).strip("_")
    return os.fsencode(slug[:_LONGEST_NAME])[: 3 * _LONGEST_NAME].decode(errors="ignore")
