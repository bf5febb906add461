"""Teaching IPython about Seatrial's results, and the ``%%trial`` magic."""

import argparse
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

from seatrial.errors import SeatrialError
from seatrial.gate.results import Gate
from seatrial.notebook import live
from seatrial.runs.records import Job, Trial

_USAGE = "%%trial TASK [-k TRIES] [--engine ENGINE]"


def install(shell: Any, load: Callable[[Any], Any]) -> None:
    """``load`` opens a task from its path."""
    if hasattr(shell, "kernel"):
        for kind in (Gate, Job, Trial):
            shell.display_formatter.ipython_display_formatter.for_type(kind, _display)
        if live.forget_shown not in shell.events.callbacks["post_run_cell"]:
            shell.events.register("post_run_cell", live.forget_shown)

    def trial(line: str, cell: str) -> Job | Trial:
        """Run this cell as an agent's shell script, and show the reward, tests and changed files.

        Usage: %%trial TASK [-k TRIES] [--engine ENGINE]

        TASK is a task's folder, or a variable that holds a task or a path.
        """
        options = _parse(line)
        task = load(_task_named(options.task, shell.user_ns))
        with tempfile.TemporaryDirectory() as folder:
            script = Path(folder, "cell")
            script.write_text(cell.lstrip("\n"), encoding="utf-8")
            job: Job = task.run(f"script:{script}", k=options.k, engine=options.engine)
        return job.trials[0] if options.k == 1 else job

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
    parser = _Parser(add_help=False)
    parser.add_argument("task", metavar="TASK")
    parser.add_argument("-k", type=int, default=1)
    parser.add_argument("--engine")
    try:
        return parser.parse_args(shlex.split(line))
    except ValueError as error:
        parser.error(str(error))
