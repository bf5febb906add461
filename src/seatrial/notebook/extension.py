"""Teaching IPython about Seatrial's results, and the ``%%trial`` magic."""

import argparse
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from seatrial._util.errors import SeatrialError
from seatrial.analysis.comparison import Comparison
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.review.run import Review
from seatrial.analysis.summary import Stats
from seatrial.gate import Gate
from seatrial.gate.repairs.loosen import Loosening
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.strengthening.result import Strengthening
from seatrial.jobs.regrade.run import Regrading
from seatrial.lint import Lint
from seatrial.notebook import live
from seatrial.results import Job, Trial
from seatrial.results.trajectory.records import Trajectory
from seatrial.trial.agents.scripts import after_oracle
from seatrial.views.comparison import comparison_view
from seatrial.views.lint import lint_view
from seatrial.views.outcomes import outcomes_view
from seatrial.views.review import review_view
from seatrial.views.stats import stats_view
from seatrial.views.trial import trajectory_view

_USAGE = (
    "%%trial TASK [-k TRIES] [--engine ENGINE] [--after-oracle] "
    "[--save NAME --expect pass|fail --reason WHY]"
)
_HTML_VIEWS: dict[type, Callable[[Any], str]] = {
    Comparison: comparison_view,
    Lint: lint_view,
    Outcomes: outcomes_view,
    Review: review_view,
    Stats: stats_view,
    Trajectory: trajectory_view,
}


def install(shell: Any, load: Callable[[Any], Any]) -> None:
    """``load`` opens a task from its path."""
    if hasattr(shell, "kernel"):
        for kind in (Gate, Hardening, Job, Loosening, Regrading, Strengthening, Trial):
            shell.display_formatter.ipython_display_formatter.for_type(kind, _display)
        for shown, view in _HTML_VIEWS.items():
            shell.display_formatter.formatters["text/html"].for_type(shown, view)
        if live.forget_shown not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", live.forget_shown)

    def trial(line: str, cell: str) -> Job | Trial:
        """Run this cell as an agent's shell script, and show the reward, tests and changed files.

        Usage: %%trial TASK [-k TRIES] [--engine ENGINE] [--after-oracle]
                            [--save NAME --expect pass|fail --reason WHY]

        TASK is a task's folder, or a variable that holds a task or a path.
        --save also keeps the cell as a case.
        """
        options = _parse(line)
        task = load(_task_named(options.task, shell.user_ns))
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "cell")
            text = after_oracle(cell.lstrip("\n")) if options.after_oracle else cell.lstrip("\n")
            script.write_text(text, encoding="utf-8")
            job: Job = task.run(f"script:{script}", k=options.tries, engine=options.engine)
            if options.save:
                task.save_case(
                    script, name=options.save, expect=options.expect, reason=options.reason
                )
        return job.trials[0] if options.tries == 1 else job

    shell.register_magic_function(trial, "cell")


def _display(result: live.Result) -> None:
    from IPython.display import display

    if not live.was_just_shown(result):
        display(live.bundle(result), raw=True)


def _task_named(name: str, variables: dict[str, Any]) -> Any:
    value = variables.get(name)
    return value if isinstance(value, str) or hasattr(value, "__fspath__") else name


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise SeatrialError(f"%%trial: {message}. Write it as: {_USAGE}")


def _parse(line: str) -> argparse.Namespace:
    parser = _Parser(add_help=False, allow_abbrev=False)
    parser.add_argument("task", metavar="TASK")
    parser.add_argument("-k", "--tries", type=int, default=1)
    parser.add_argument("--after-oracle", action="store_true")
    for name in ("--engine", "--save", "--expect", "--reason"):
        parser.add_argument(name, default="" if name == "--reason" else None)
    try:
        return parser.parse_args(shlex.split(line))
    except ValueError as error:
        parser.error(str(error))
