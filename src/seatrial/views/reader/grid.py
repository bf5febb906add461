"""The grid of tasks by tries."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from seatrial.analysis.difficulty import Tally
from seatrial.analysis.pass_mark import passed
from seatrial.analysis.versions import Version, by_version
from seatrial.results import Job, Trial, by_group, fields
from seatrial.results.job_folder import NO_RESULT, job_names
from seatrial.views.analysis import render_analysis

# A status is always a mark and a word as well as a colour.
STATUSES = {"pass": "✓", "partial": "◐", "fail": "✗", "error": "!", "unfinished": "…"}


@dataclass(frozen=True)
class GridRow:
    """Some trials, and their totals."""

    trials: Sequence[Trial]
    pass_at: float | None

    @cached_property
    def tally(self) -> Tally:
        return Tally.of(self.trials, self.pass_at)

    @property
    def spent(self) -> list[float | None]:
        """Seconds, tokens and dollars."""
        each = [(t.seconds, t.usage.tokens, t.usage.cost_usd) for t in self.trials]
        return [fields.total(column) for column in zip(*each, strict=True)]


@dataclass(frozen=True)
class GridTable:
    """One group's tries."""

    name: str
    jobs: Sequence[str]
    total: GridRow
    tasks: Mapping[Version, GridRow]


def grid_view(jobs: Sequence[Job], pass_at: float | None, *, in_reader: bool = True) -> str:
    names = job_names([job.path for job in jobs])
    return render_analysis(
        "reader/grid" if in_reader else "reader/saved_grid",
        groups=_tables([t for job in jobs for t in (*job.trials, *job.incomplete)], names, pass_at),
        jobs=names,
        statuses=STATUSES,
        status_of=lambda trial: status_of(trial, pass_at),
        unfinished=sum(job.unfinished for job in jobs),
        problems=[problem for job in jobs for problem in job.problems],
    )


def _tables(
    trials: Sequence[Trial], names: Mapping[Path, str], pass_at: float | None
) -> list[GridTable]:
    # Versions are numbered over all the groups, as in the statistics.
    versions = {version: by_group(own) for version, own in by_version(trials).items()}
    return [
        GridTable(
            str(group) or "Agent not yet known",
            sorted({names[trial.path.parent] for trial in own}),
            GridRow(own, pass_at),
            {v: GridRow(tries[group], pass_at) for v, tries in versions.items() if group in tries},
        )
        for group, own in by_group(trials).items()
    ]


def status_of(trial: Trial, pass_at: float | None) -> str:
    if trial.reward is None:
        return "unfinished" if trial.error == NO_RESULT else "error"
    return "pass" if passed(trial, pass_at) else "partial" if trial.reward > 0 else "fail"
