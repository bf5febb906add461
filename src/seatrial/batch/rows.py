"""Fitting a batch's runs among those that its folder already holds."""

import hashlib
import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from seatrial.batch.plan import BatchPlan, PlannedRun
from seatrial.batch.results import RunResult


class Earlier(NamedTuple):
    ran: RunResult
    start: Path
    """The working folder of its batch, where its paths begin."""


def named_among(plan: BatchPlan, earlier: Sequence[Earlier]) -> BatchPlan:
    """A run takes the name of its own earlier row, and never that of another's."""
    free, names = {row.ran.name: row for row in earlier}, {}
    # Exact matches first, or a looser one could take their rows.
    for is_exact in (True, False):
        for run in (run for run in plan.runs if free and run.name not in names):
            if name := _own_row(run, free, is_exact=is_exact):
                names[run.name] = free.pop(name).ran.name
    taken = {row.ran.name.casefold() for row in earlier}
    for run in (run for run in plan.runs if run.name not in names):
        name = run.name
        while name.casefold() in taken:
            seed = ascii((name, sorted(run.parameters.items()))).encode()
            name = f"{run.name}-{hashlib.sha256(seed).hexdigest()[:8]}"
        names[run.name] = name
        taken.add(name.casefold())
    return replace(plan, runs=tuple(replace(run, name=names[run.name]) for run in plan.runs))


def _own_row(run: PlannedRun, rows: Mapping[str, Earlier], *, is_exact: bool) -> str | None:
    def matches(row: Earlier) -> bool:
        theirs = row.ran.parameters
        if is_exact and theirs.keys() != run.parameters.keys():
            return False
        return all(
            key in theirs and _is_same(run.parameters[key], theirs[key], row.start)
            for key in (run.parameters if is_exact else run.subject)
        )

    if run.name in rows and matches(rows[run.name]):
        return run.name
    found = [name for name, row in rows.items() if matches(row)] if is_exact or run.subject else []
    return found[0] if len(found) == 1 else None


def _is_same(ours: Any, theirs: Any, start: Path) -> bool:
    if isinstance(ours, str) and isinstance(theirs, str) and os.path.lexists(ours):
        return os.path.abspath(ours) == os.path.abspath(start / theirs)  # noqa: PTH100
    return bool(ours == theirs)


def merged(earlier: Sequence[Earlier], runs: Sequence[RunResult]) -> tuple[RunResult, ...]:
    """The whole table. Beside rows that this batch leaves alone, each keeps its place."""
    rows = {row.ran.name: row.ran for row in earlier} | {run.name: run for run in runs}
    return tuple(runs if len(rows) == len(runs) else rows.values())
