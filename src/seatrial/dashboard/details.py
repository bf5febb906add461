"""The pages of one task and of one job, made of the views that notebooks show."""

import shlex
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import panel as pn

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.dashboard import hosted
from seatrial.dashboard.overview import link_to
from seatrial.dashboard.scan import Found, ListedTask
from seatrial.gate.history import read_history
from seatrial.judge import marks, store
from seatrial.judge.answers import Basis
from seatrial.lint.run import lint_task
from seatrial.results import Job
from seatrial.settings import Settings
from seatrial.task import load_task
from seatrial.task.hashes import hash_task
from seatrial.views.gate import gate_view
from seatrial.views.jinja import error_view, render
from seatrial.views.lint import lint_view
from seatrial.views.standing import Known
from seatrial.views.task import task_view
from seatrial.workbench.board import make_board

Maker = Callable[[], Any]


def markup(text: str = "", **layout: Any) -> pn.pane.HTML:
    return pn.pane.HTML(text, disable_math=True, **{"sizing_mode": "stretch_width", **layout})


def task_page(name: str, item: ListedTask, found: Found, settings: Settings) -> pn.Column:
    """Read afresh, so it may be newer than the table."""
    lint, history = lint_task(item.path), read_history(item.path, settings)
    if lint.error:
        raise SeatrialError(lint.error)
    board = make_board(Known(lint, history, hash_task(item.path)))
    folders = {trial.path.parent for trial in item.trials}
    jobs = {name: job for name, job in found.jobs.items() if job.path in folders}
    checks = render(
        "dashboard/checks",
        board=board,
        command=shlex.join(["seatrial", "check", short_path(item.path)]),
        gate=history and gate_view(history.gate),
    )
    tabs: dict[str, Maker] = {
        "Checks": lambda: markup(checks),
        "Lint": lambda: markup(lint_view(replace(lint, matrices=board.matrices))),
        "Instruction": lambda: markup(task_view(load_task(item.path))),
    }
    if item.trials:
        tabs[f"Trials ({len(item.trials)})"] = lambda: hosted.trials_reader(name, item.trials)
    for title, job in jobs.items():
        if _is_graded(job):
            own = {trial.name for trial in item.trials}
            tabs[f"Rubric: {Path(title).name}"] = partial(_rubric, job, own)
    head = render(
        "dashboard/task",
        name=name,
        board=board,
        jobs={title: link_to("job", title) for title in jobs},
    )
    opens_on_lint = history is None and bool(lint.count("error"))
    return pn.Column(markup(head), _tabs(tabs, int(opens_on_lint)), sizing_mode="stretch_width")


def job_page(name: str, job: Job) -> pn.Column:
    tabs: dict[str, Maker] = {"Trials": lambda: hosted.job_reader(job)}
    if _is_graded(job):
        tabs["Rubric"] = partial(_rubric, job, None)
    head = markup(render("dashboard/job", name=name, job=job))
    body = _tabs(tabs, 0) if len(tabs) > 1 else tabs["Trials"]()
    return pn.Column(head, body, sizing_mode="stretch_width")


def or_error(make: Maker) -> Any:
    try:
        return make()
    except (SeatrialError, OSError) as error:
        return markup(error_view(SeatrialError(str(error))))


def _is_graded(job: Job) -> bool:
    return any((job.path / name).exists() for name in (store.FILE, marks.FILE))


def _rubric(job: Job, trial_names: set[str] | None) -> Any:
    grades = store.open_grades([job.path], Basis())
    kept = [g for g in grades.answers if trial_names is None or g.answer.item in trial_names]
    if not kept:
        return markup("<p>None of these trials has been graded.</p>")
    return hosted.rubric_page(replace(grades, answers=tuple(kept)))


def _tabs(makers: Mapping[str, Maker], first: int) -> pn.Tabs:
    """Each is made when it is first chosen, and then keeps its place."""
    holders = [pn.Column(sizing_mode="stretch_width") for _ in makers]
    tabs = pn.Tabs(*zip(makers, holders, strict=True), active=first, sizing_mode="stretch_width")

    def fill(*_: object) -> None:
        if not len(holders[tabs.active]):
            holders[tabs.active].append(or_error(list(makers.values())[tabs.active]))

    tabs.param.watch(fill, "active")
    fill()
    return tabs
