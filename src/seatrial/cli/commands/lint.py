"""``seatrial lint``."""

import os
import sys
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from seatrial._util.arguments import split_names
from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

if TYPE_CHECKING:
    from seatrial.lint import Lint
    from seatrial.task.seatrial_toml.tables import Selection

TOPIC = Topic.WRITE
_LEVELS = ("error", "warning", "note")
_RULES = "RULE,..."
_CLEAR_SCREEN = "\x1b[2J\x1b[H"


def lint(
    paths: options.Paths,
    select: Annotated[
        list[str] | None, typer.Option(metavar=_RULES, help="Only these rules or groups, or ALL.")
    ] = None,
    extend_select: Annotated[
        list[str] | None, typer.Option(metavar=_RULES, help="These as well.")
    ] = None,
    ignore: Annotated[list[str] | None, typer.Option(metavar=_RULES, help="Not these.")] = None,
    fix: Annotated[bool, typer.Option("--fix", help="Apply the safe fixes.")] = False,
    watch: Annotated[bool, typer.Option("--watch", help="Lint again on each save.")] = False,
    quiet: Annotated[bool, typer.Option("--quiet", "-q", help="Leave out the notes.")] = False,
    fail_on: Annotated[
        str, typer.Option(metavar="LEVEL", help="Exit with 1 from: error, warning or note.")
    ] = "error",
    files: Annotated[
        bool, typer.Option("--files", help="Pass over any PATH that is in no task, as a hook must.")
    ] = False,
    model: Annotated[str | None, options.model("Add this model's opinions, as notes.")] = None,
    base_url: options.BaseUrl = None,
    report: Annotated[
        str, typer.Option("--format", metavar="NAME", help="text, json, sarif or github.")
    ] = "text",
    as_json: options.Json = False,
) -> None:
    """Check that each task's instruction and tests agree, and much else, without running it."""
    # Else pydantic reads the metadata of every installed package, in search of plug-ins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "1")
    from seatrial.lint.catalogue import chosen_rules
    from seatrial.task import find_tasks
    from seatrial.task.seatrial_toml.tables import Selection
    from seatrial.views.lint import REPORTS

    report = "json" if as_json else report
    with output.json_on_error(report == "json", tasks=[]):
        if report not in REPORTS:
            raise unknown_choice("format", report, REPORTS)
        if fail_on not in _LEVELS:
            raise unknown_choice("level", fail_on, _LEVELS)
        selection = Selection(
            select=split_names(select),
            extend_select=split_names(extend_select),
            ignore=split_names(ignore),
        )
        chosen_rules([selection])
    paths = _tasks_holding(paths, drop_others=files)

    def lint_all(tasks: Sequence[Path]) -> "list[Lint]":
        lints = _lint(tasks, selection, fix=fix)
        lints = _with_opinions(lints, model, base_url) if model else lints
        return [_without_notes(lint) for lint in lints] if quiet and fail_on != "note" else lints

    if watch:
        _watch(paths, lint_all, REPORTS[report])
    lints = lint_all(find_tasks(paths))
    typer.echo(REPORTS[report](lints))
    raise typer.Exit(_status(lints, fail_on))


def _tasks_holding(paths: Sequence[Path], *, drop_others: bool) -> list[Path]:
    """A path inside a task stands for that task."""
    from seatrial.task import task_holding

    tasks = [task_holding(path) or (None if drop_others else path) for path in paths]
    return list(dict.fromkeys(task for task in tasks if task))


def _lint(tasks: Sequence[Path], selection: "Selection", *, fix: bool) -> "list[Lint]":
    from seatrial.lint.run import lint_tasks

    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    lints = lint_tasks(tasks, selection, cores)
    return [_fixed(lint, selection) if fix else lint for lint in lints]


def _fixed(lint: "Lint", selection: "Selection") -> "Lint":
    from seatrial.lint.fix import fix_edits
    from seatrial.lint.run import lint_task
    from seatrial.task.edits import apply_edits

    try:
        edits = fix_edits(lint.path, lint.findings, output.tell, then=selection)
        for edit in edits:
            output.tell(edit.diff)
        apply_edits(edits)
    except SeatrialError as error:
        output.complain(str(error))
        return lint
    return lint_task(lint.path, selection, matrix=False) if edits else lint


def _with_opinions(lints: "list[Lint]", model: str, base_url: str | None) -> "list[Lint]":
    from seatrial.cli.costs import SpendingReport
    from seatrial.lint.opinions import with_opinions
    from seatrial.settings import load_settings

    return with_opinions(lints, model, load_settings(base_url=base_url), SpendingReport().show)


def _without_notes(lint: "Lint") -> "Lint":
    return replace(lint, findings=tuple(f for f in lint.findings if f.severity != "note"))


def _watch(
    paths: Sequence[Path],
    lint_all: "Callable[[Sequence[Path]], list[Lint]]",
    report: "Callable[[Sequence[Lint]], str]",
) -> NoReturn:
    from seatrial.lint.watch import watch_tasks

    if missing := [path for path in paths if not path.exists()]:
        raise SeatrialError(
            f"{missing[0]} does not exist, so it cannot be watched. Check the path."
        )
    with suppress(KeyboardInterrupt):
        for lints in watch_tasks(paths, lint_all):
            print(_CLEAR_SCREEN if sys.stdout.isatty() else "", end="")
            typer.echo(report(lints))
            output.tell(f"[{time.strftime('%X')}] Watching for changes. Ctrl-C stops.")
    raise typer.Exit(output.INTERRUPTED)


def _status(lints: "Sequence[Lint]", fail_on: str) -> int:
    failing = _LEVELS[: _LEVELS.index(fail_on) + 1]
    if any(finding.severity in failing for lint in lints for finding in lint.findings):
        return output.FOUND_A_DEFECT
    return output.COULD_NOT_TELL if any(lint.error for lint in lints) else output.PASSED
