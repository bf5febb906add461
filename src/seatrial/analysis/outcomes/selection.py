"""Which outcomes to measure on each trial: those that its task declares, and those asked for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.plain_text import first_few
from seatrial.analysis.outcomes.built_in import NEED_NO_ARGUMENTS
from seatrial.analysis.outcomes.loader import import_function
from seatrial.analysis.outcomes.outcome import OutcomeFunction
from seatrial.analysis.outcomes.run import Functions, Outcomes, measure, recorded_ids
from seatrial.results import Job, Trial
from seatrial.task import find_tasks, load_task
from seatrial.task.seatrial_toml.file import read_expectations
from seatrial.task.seatrial_toml.tables import FILE

Asked = Mapping[str, OutcomeFunction | str | None]
"""By ID: a function, its import path, or None for whatever the ID already means."""

_BUILT_IN: Functions = {function.__name__: function for function in NEED_NO_ARGUMENTS}


def measure_jobs(jobs: Sequence[Job], asked: Asked, task_paths: Iterable[Path]) -> Outcomes:
    """Where nothing is asked for or declared, the built-in functions are measured too."""
    trials = [trial for job in jobs for trial in job.trials]
    outcomes = measure_trials(trials, asked, task_paths, _BUILT_IN)
    return replace(outcomes, problems=tuple(problem for job in jobs for problem in job.problems))


def measure_trials(
    trials: Sequence[Trial], asked: Asked, task_paths: Iterable[Path], usual: Functions
) -> Outcomes:
    """What was asked for; else what a task declares; else what was recorded, and the ``usual``.

    Code is imported only from ``task_paths``, and never from a path that a job names.
    """
    declared = _declared(list(task_paths), {trial.task for trial in trials})
    given = {key: _resolved(source) for key, source in asked.items()}
    recorded: Functions = dict.fromkeys(key for trial in trials for key in recorded_ids(trial))

    def functions(trial: Trial) -> Functions:
        own = declared.get(trial.task, {})
        if not asked:
            return own or {**usual, **recorded}
        known = {**_BUILT_IN, **recorded, **own}
        return {key: given[key] or known.get(key) for key in asked}

    return Outcomes(tuple(row for trial in trials for row in measure(trial, functions(trial))))


def parse_asked(words: Iterable[str]) -> Asked:
    """From ``ID`` or ``ID=module:function``."""
    asked: dict[str, str | None] = {}
    for key, _, path in (word.partition("=") for word in words):
        if asked.setdefault(key, path or None) != (path or None):
            raise SeatrialError(f"The outcome {key} has two meanings. Give each its own ID.")
    return asked


def _resolved(source: OutcomeFunction | str | None) -> OutcomeFunction | None:
    return import_function(source, Path.cwd(), {}) if isinstance(source, str) else source


def _declared(paths: Sequence[Path], names: set[str]) -> dict[str, Functions]:
    tasks = [load_task(path) for path in find_tasks(paths)]
    if tasks and not any(task.name in names for task in tasks):
        raise SeatrialError(
            f"No trial is of {first_few([task.name for task in tasks])}. "
            f"Give the folder of {first_few(sorted(names))}."
        )
    return {task.name: _functions_of(task.path) for task in tasks if task.name in names}


def _functions_of(task: Path) -> Functions:
    return {
        entry.id: import_function(entry.function, task, entry.args) if entry.function else None
        for entry in read_expectations(task / FILE).outcome
    }
