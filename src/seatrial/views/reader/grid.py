"""The grid of tasks by tries."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from seatrial.analysis.pass_mark import passed
from seatrial.results import Job, Trial, by_group, by_task, fields
from seatrial.results.job_folder import NO_RESULT
from seatrial.views.analysis import render_analysis

# A status is always a mark and a word as well as a colour.
STATUSES = {"pass": "✓", "partial": "◐", "fail": "✗", "error": "!", "unfinished": "…"}


@dataclass(frozen=True)
class GridRow:
    """Some trials, and their totals."""

    name: str
    trials: Sequence[Trial]
    pass_at: float | None

    @property
    def rewards(self) -> list[float]:
        return [reward for trial in self.trials if (reward := trial.reward) is not None]

    @property
    def passes(self) -> int:
        return sum(passed(trial, self.pass_at) for trial in self.trials)

    @property
    def mean(self) -> float | None:
        return fmean(self.rewards) if self.rewards else None

    @property
    def spent(self) -> list[float | None]:
        """Seconds, tokens and dollars."""
        each = [(t.seconds, t.usage.tokens, t.usage.cost_usd) for t in self.trials]
        return [fields.total(column) for column in zip(*each, strict=True)]

    @property
    def tasks(self) -> list["GridRow"]:
        return [GridRow(task, tries, self.pass_at) for task, tries in by_task(self.trials).items()]


def grid_view(jobs: Sequence[Job], pass_at: float | None) -> str:
    trials = [trial for job in jobs for trial in (*job.trials, *job.incomplete)]
    groups = [
        GridRow(str(group) or "Agent not yet known", own, pass_at)
        for group, own in by_group(trials).items()
    ]
    return render_analysis(
        "reader/grid",
        groups=groups,
        statuses=STATUSES,
        status_of=lambda trial: status_of(trial, pass_at),
        unfinished=sum(job.unfinished for job in jobs),
        problems=[problem for job in jobs for problem in job.problems],
    )


def status_of(trial: Trial, pass_at: float | None) -> str:
    if trial.reward is None:
        return "unfinished" if trial.error == NO_RESULT else "error"
    return "pass" if passed(trial, pass_at) else "partial" if trial.reward > 0 else "fail"
