"""Regrading whole jobs into a new one, and what that moved."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.jobs.regrade.one_trial import has_no_verdict, regrade_trial, require_separate
from seatrial.jobs.runner import Runner, Watcher, default_jobs_dir
from seatrial.results import Job, Trial, TrialError, bucket
from seatrial.settings import Settings
from seatrial.task import TaskFolder, find_tasks, load_task
from seatrial.task.snapshots import Snapshots
from seatrial.trial.saved_artifacts import REGRADE_ERROR

Verifiers = Mapping[tuple[str, Path], TaskFolder | TrialError]
"""By a trial's task and its path: the task to grade with, or why there is none."""


@dataclass(frozen=True)
class Regraded:
    before: Trial
    after: Trial

    @property
    def problem(self) -> str | None:
        """Why it has no new verdict. That is never counted as a move."""
        error = self.after.error
        return error.message if error and has_no_verdict(self.after) else None

    @property
    def moved(self) -> bool:
        """Whether its reward, any key of it, or any step's is different."""
        return not self.problem and _verdict(self.before) != _verdict(self.after)

    @property
    def tests(self) -> list[tuple[str, str | None, str | None]]:
        """Each test whose status changed, with the old and the new. None is no such test."""
        old, new = _statuses(self.before), _statuses(self.after)
        rows = [(name, old.get(name), new.get(name)) for name in old | new]
        return [] if self.problem else [row for row in rows if row[1] != row[2]]


@dataclass(frozen=True, repr=False)
class Regrading:
    """Saved trials, before and after their verifier changed."""

    path: Path
    """The new job's folder."""
    trials: tuple[Regraded, ...]
    problems: tuple[str, ...] = ()
    """What could not be read from the old jobs."""

    @property
    def moved(self) -> list[Regraded]:
        return [trial for trial in self.trials if trial.moved]

    @property
    def not_regraded(self) -> list[Regraded]:
        return [trial for trial in self.trials if trial.problem]

    def __repr__(self) -> str:
        graded = len(self.trials) - len(self.not_regraded)
        return f"Regrading({self.path.name!r}, {len(self.moved)} of {graded} moved)"


def find_verifiers(jobs: Sequence[Job], task_paths: Sequence[Path]) -> Verifiers:
    """Raises if no trial has a verifier to go to."""
    wanted = bucket((t for job in jobs for t in job.trials), lambda t: (t.task, t.task_path))
    if not wanted:
        shown = ", ".join(short_path(job.path) for job in jobs)
        raise SeatrialError(f"There is no finished trial in {shown}. Give a job that has some.")
    given, faults = [], []
    for path in find_tasks(task_paths):
        try:
            given.append(load_task(path))
        except SeatrialError as error:
            faults.append(str(error))
    is_only = len(given) == len({name for name, _ in wanted}) == 1 and not faults
    found: dict[tuple[str, Path], TaskFolder | TrialError] = {}
    for (name, path), trials in wanted.items():
        try:
            task = given[0] if is_only else _task_named(name, path, given, faults)
            step = trials[0].step if all(t.step == trials[0].step for t in trials) else None
            require_separate(task.at(step) if step else task)
            found[name, path] = task
        except SeatrialError as error:
            found[name, path] = TrialError(REGRADE_ERROR, str(error))
    reasons = [one.message for one in found.values() if isinstance(one, TrialError)]
    if len(reasons) == len(found):
        first, *others = reasons
        more = f"\nNor can the {len(others)} other tasks be regraded." if others else ""
        raise SeatrialError(first + more)
    return found


def regrade_jobs(
    jobs: Sequence[Job], verifiers: Verifiers, settings: Settings, watcher: Watcher
) -> Regrading:
    """The old jobs are only read. By default, the new one lies in none of them and in no task."""
    old = [trial for job in jobs for trial in job.trials]
    tasks = [task.path for task in verifiers.values() if isinstance(task, TaskFolder)]
    jobs_dir = settings.jobs_dir or default_jobs_dir([*tasks, *(job.path for job in jobs)])
    with Snapshots(settings) as snapshots, Runner(settings, jobs_dir) as runner:
        taken = {key: _snapshot_of(task, snapshots) for key, task in verifiers.items()}
        work = (partial(_regrade, runner, t, taken[t.task, t.task_path]) for t in old)
        futures = [runner.plan(one) for one in work]
        runner.wait(futures, watcher)
    pairs = tuple(Regraded(t, future.result()) for t, future in zip(old, futures, strict=True))
    problems = [problem for job in jobs for problem in job.problems]
    problems += [
        f"{short_path(job.path)}: {job.unfinished} of its trials never finished."
        for job in jobs
        if job.unfinished
    ]
    return Regrading(runner.job().path, pairs, tuple(problems))


def _snapshot_of(task: TaskFolder | TrialError, snapshots: Snapshots) -> TaskFolder | TrialError:
    try:
        return snapshots.take(task.path) if isinstance(task, TaskFolder) else task
    except SeatrialError as error:
        return TrialError(REGRADE_ERROR, str(error))


def _regrade(runner: Runner, old: Trial, task: TaskFolder | TrialError) -> Trial:
    with runner.doing(lambda: f"{old.name}: verifying"):
        return runner.make_trial(old.task, partial(regrade_trial, runner.context, old, task))


def _task_named(
    name: str, recorded: Path, given: Sequence[TaskFolder], faults: Sequence[str]
) -> TaskFolder:
    matches = [task for task in given if task.name == name]
    if len(matches) > 1:
        paths = " and ".join(short_path(task.path) for task in matches[:2])
        raise SeatrialError(f"Both {paths} are named {name}. Give only one with --task.")
    if matches:
        return matches[0]
    if given or faults:
        raise SeatrialError("\n".join([f"No task given with --task is named {name}.", *faults[:1]]))
    if recorded.is_dir() and (task := load_task(recorded)).name == name:
        return task
    raise SeatrialError(f"The task {name} is not at {recorded}. Give its folder with --task.")


def _verdict(trial: Trial) -> object:
    return trial.reward, [(part.reward, dict(part.rewards)) for part in trial.parts]


def _statuses(trial: Trial) -> dict[str, str]:
    return {
        f"{part.step}: {test.name}" if trial.steps else test.name: test.status
        for part in trial.parts
        for test in part.tests
    }
