"""The tables of tasks and of jobs."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from datetime import datetime
from statistics import fmean
from typing import Any, NamedTuple
from urllib.parse import quote

from seatrial.analysis.pass_mark import passed
from seatrial.dashboard.scan import ListedTask
from seatrial.gate.explanations import CONCERNS
from seatrial.gate.run import TRIAL_CHECKS
from seatrial.results import Job, Trial, by_group
from seatrial.views.jinja import render
from seatrial.views.phrases import CHECK_QUESTIONS
from seatrial.views.standing import STATES

_WORST_FIRST = ("fail", "review", "error", "skipped", "pass", None)
_ANSWERS = ("fail", "inconclusive", "pass", None)
_LONGEST_FINDING = 300


class Column(NamedTuple):
    title: str
    width: int | None = None
    """In pixels. With None it shares what is left."""
    tip: str = ""


TASK_COLUMNS = {
    "task": Column("Task", 170),
    "health": Column("Health", 156, "The verdict on the files as they are now"),
    **{name: Column(name.title(), 88, question) for name, question in CONCERNS.items()},
    "lint": Column("Lint", 92, "Errors, or else warnings"),
    **{name: Column(name, 19 + 7 * len(name), CHECK_QUESTIONS[name]) for name in TRIAL_CHECKS},
    "agents": Column("Agents pass", 92, "Of agents' trials that gave a reward, in these jobs"),
    "checked": Column("Checked", 84),
    "finding": Column("First finding"),
}
JOB_COLUMNS = {
    "job": Column("Job"),
    "agents": Column("Agents"),
    "tasks": Column("Tasks", 80),
    "passed": Column("Passed", 110, "Of the trials that gave a reward"),
    "mean": Column("Mean reward", 125),
    "errors": Column("No reward", 110, "These are in no rate"),
    "unfinished": Column("Unfinished", 110),
    "started": Column("Started", 150),
}


class Line(NamedTuple):
    """A row of a table."""

    cells: Mapping[str, str]
    """HTML that sorts, as text, in the order of its values."""
    text: str
    """What a search looks in."""


def link_to(kind: str, name: str) -> str:
    # Panel takes a link that begins with "#" for a CSS selector.
    return f"./#{kind}/{quote(os.fsencode(name))}"


def task_line(name: str, item: ListedTask) -> Line:
    health, attempts = item.health, item.attempts
    errors, warnings = health.lint_counts or (0, 0)
    order: dict[str, object] = {
        "task": name,
        "health": health.rank,
        **{str(one): _ANSWERS.index(health.answers.get(one)) for one in CONCERNS},
        "lint": health.lint_counts and -(errors * 1000 + warnings),
        **{check: _WORST_FIRST.index(health.statuses.get(check)) for check in TRIAL_CHECKS},
        "agents": _rate(attempts),
        "checked": health.checked_at,
        "finding": health.finding or None,
    }
    cells = _cells(
        "task_cells",
        order,
        name=name,
        label=item.label,
        link=link_to("task", name),
        health=health,
        states=STATES,
        concerns=CONCERNS,
        checks=TRIAL_CHECKS,
        finding=health.finding[:_LONGEST_FINDING],
        **_tally(attempts),
    )
    words = name, STATES[health.state].title, health.place, health.finding
    return Line(cells, " ".join(words).casefold())


def job_line(name: str, job: Job) -> Line:
    agents = "; ".join(map(str, by_group(job.trials)))
    starts = [
        trial.timings["trial"].started_at for trial in job.trials if trial.seconds is not None
    ]
    started = min(starts, key=datetime.timestamp, default=None)
    tasks = {trial.task for trial in (*job.trials, *job.incomplete)}
    order = {
        "job": name,
        "agents": agents,
        "tasks": len(tasks),
        "passed": _rate(job.trials),
        "mean": job.mean,
        "errors": len(job.trials) - len(job.rewards),
        "unfinished": job.unfinished,
        "started": started,
    }
    link = link_to("job", name)
    cells = _cells("job_cells", order, link=link, **order, **_tally(job.trials))
    return Line(cells, " ".join([name, agents, *tasks]).casefold())


def empty_columns(items: Collection[ListedTask]) -> list[str]:
    """Those with nothing to say of any task, which leave their room to the findings."""
    checked = any(item.health.checked_at for item in items)
    tried = any(item.attempts for item in items)
    return [
        *([] if checked else [*CONCERNS, *TRIAL_CHECKS, "checked"]),
        *([] if tried else ["agents"]),
    ]


def matching(lines: Iterable[Line], search: str) -> list[Line]:
    words = search.casefold().split()
    return [line for line in lines if all(word in line.text for word in words)]


def _tally(trials: Sequence[Trial]) -> dict[str, int]:
    scored = sum(trial.reward is not None for trial in trials)
    return {"passes": sum(map(passed, trials)), "scored": scored, "tried": len(trials)}


def _rate(trials: Sequence[Trial]) -> float | None:
    marks = [passed(trial) for trial in trials if trial.reward is not None]
    return fmean(marks) if marks else None


def _cells(template: str, order: Mapping[str, Any], **values: object) -> dict[str, str]:
    """The template gives a cell for each key of ``order``, and ends each with ``<hr>``."""
    shown = render(f"dashboard/{template}", **values).split("<hr>")[:-1]
    name = _sortable(next(iter(order.values())))  # It settles ties.
    return {
        column: f"<!--{_sortable(value)} {name}-->{html.strip()}"
        for (column, value), html in zip(order.items(), shown, strict=True)
    }


def _sortable(value: str | float | datetime | tuple[int, ...] | None) -> str:
    """What is unknown comes last."""
    if value is None:
        return "z"
    if isinstance(value, tuple):
        return "".join(map(_sortable, value))
    if isinstance(value, str):
        return value.casefold()[:200].encode(errors="replace").hex()
    number = value.timestamp() if isinstance(value, datetime) else value
    return f"{min(max(number, -1e10), 1e10) + 1e10:018.5f}"
