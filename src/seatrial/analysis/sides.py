"""Picking the control and the treatment out of jobs, and finding what else differs between them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import short_path
from seatrial._util.plain_text import first_few
from seatrial.results import Job, Trial, bucket, by_task
from seatrial.results.job_folder import job_names
from seatrial.task.seatrial_toml.tables import NO_CONDITION

Selection = Mapping[str, Sequence[str]]
"""For ``condition``, ``agent`` or ``model``: one value for both sides, or one for each."""


@dataclass(frozen=True)
class Side:
    name: str
    job: Job
    trials: tuple[Trial, ...]

    @property
    def agents(self) -> tuple[str, ...]:
        return tuple(sorted({str(trial.group._replace(dataset=None)) for trial in self.trials}))


def pick_sides(control: Job, treatment: Job, selection: Selection) -> tuple[Side, Side]:
    for field, values in selection.items():
        if len(values) > 2:
            raise SeatrialError(f"{len(values)} {field}s were given. Give control, then treatment.")
    same_job = control.path.resolve() == treatment.path.resolve()
    if same_job and all(len(set(values)) < 2 for values in selection.values()):
        raise SeatrialError(_nothing_to_compare(control))
    first, second = (
        _side(job, {field: values[end] for field, values in selection.items() if values}, same_job)
        for job, end in ((control, 0), (treatment, -1))
    )
    return first, second


def possible_sides(jobs: Sequence[Job]) -> list[Side]:
    """Each job's trials of each agent, model and condition, in the order in which they began."""
    sides, names = [], job_names([job.path for job in jobs])
    for job in jobs:
        groups = bucket(job.trials, lambda trial: trial.group._replace(dataset=None))
        prefix = f"{names[job.path]} · " if len(jobs) > 1 else ""
        sides += [Side(f"{prefix}{group}", job, tuple(trials)) for group, trials in groups.items()]
    return sides


def mismatches(control: Side, treatment: Side) -> Iterator[str]:
    """Differences that could explain a gap, and that no condition declared."""
    for side in (control, treatment):
        if len(side.agents) > 1:
            mixed = first_few(side.agents)
            yield f"{side.name} mixes {mixed}. Choose one, by its agent, model or condition."
    before, after = by_task(control.trials), by_task(treatment.trials)
    found = [
        (difference, task)
        for task in before
        if task in after
        for difference in _differences(before[task], after[task])
    ]
    for difference, rows in bucket(found, lambda row: row[0]).items():
        yield f"{difference}: {first_few([task for _, task in rows])}."


def _side(job: Job, wanted: Mapping[str, str], same_job: bool) -> Side:
    trials = job.trials
    for field, value in wanted.items():
        choices = sorted({_value(trial, field) for trial in trials})
        if value not in choices:
            raise SeatrialError(f"{short_path(job.path)}: {unknown_choice(field, value, choices)}")
        trials = tuple(trial for trial in trials if _value(trial, field) == value)
    words = [*([] if same_job else [short_path(job.path)]), *wanted.values()]
    return Side(" · ".join(words), job, trials)


def _value(trial: Trial, field: str) -> str:
    return getattr(trial, field) or NO_CONDITION


def _nothing_to_compare(job: Job) -> str:
    for field in ("condition", "agent", "model"):
        if len(values := sorted({_value(trial, field) for trial in job.trials})) > 1:
            return (
                f"{short_path(job.path)} has the {field}s {', '.join(values)}. Name the control, "
                f"then the treatment: --{field} {values[0]} --{field} {values[1]} "
                f"(in Python, {field}={tuple(values[:2])})."
            )
    return f"{short_path(job.path)} has one agent and one condition. Give a second job."


def _differences(before: Sequence[Trial], after: Sequence[Trial]) -> Iterator[str]:
    trials = [*before, *after]
    conditions = bucket(trials, lambda trial: trial.condition)
    agents = [{(trial.agent, trial.model) for trial in side} for side in (before, after)]
    declared = any(trial.circumstances.declares_agent for trial in trials)
    if len(conditions) > 1 and agents[0] != agents[1] and not declared:
        yield "The agent differs as well as the condition"
    if len({trial.engine is None for trial in trials}) > 1:
        yield "Harbor and Seatrial record contents and limits differently, so they went unchecked"
        return
    if len({trial.circumstances.base_checksum for trial in trials} - {""}) > 1:
        yield "The task's contents differ in a way that no condition declared"
    elif any(len({t.circumstances.checksum for t in ts} - {""}) > 1 for ts in conditions.values()):
        yield "A condition was edited between its runs"
    # A trial that never started has no limits on record.
    sides = [
        [t.circumstances.limits for t in s if t.circumstances.checksum] for s in (before, after)
    ]
    for key in sorted({key for side in sides for limits in side for key in limits}):
        old, new = (" or ".join(sorted({_shown(one.get(key)) for one in side})) for side in sides)
        if old and new and old != new:
            yield f"{key} is {old} against {new}, which no condition declared"


def _shown(limit: object) -> str:
    return "unset" if limit is None else f"{limit:g}" if isinstance(limit, float) else str(limit)
