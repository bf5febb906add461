"""A job: its trials and their mean."""

from collections.abc import Iterator, Sequence

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.jobs import Progress
from seatrial.results import Job
from seatrial.results.trajectory.files import read_trajectory
from seatrial.results.trajectory.records import Trajectory
from seatrial.views import phrases
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.terminal import line
from seatrial.views.trial import trial_data, trial_line, trial_lines

_FOLLOWED_TRIALS = 4


def job_view(job: Job, progress: Progress | None = None) -> str:
    running = _running_trajectories(job) if progress and progress.running else {}
    return render("job", job=job, progress=progress, running=running)


def job_data(job: Job) -> Data:
    return {
        "job": str(job.path),
        **picked(job, "mean", "means", "unfinished"),
        "trials": [trial_data(trial) for trial in job.trials],
    }


def jobs_data(jobs: Sequence[Job]) -> Data:
    """Of one ``run``, which makes a job for each agent."""
    each = [job_data(job) for job in jobs]
    if len(each) == 1:
        return each[0]
    trials = [trial for one in each for trial in one.pop("trials")]
    whole = {"unfinished": sum(job.unfinished for job in jobs), "trials": trials, "jobs": each}
    return {"job": None, "mean": None, "means": {}, **whole}


def job_lines(job: Job) -> Iterator[Text]:
    told: set[tuple[object, ...]] = set()
    folders = {trial.task_path for trial in job.trials}
    for trial in job.trials:
        yield trial_line(trial, with_folder=len(folders) > 1)
        if trial.error and (trial.task_path, trial.error) not in told:
            told.add((trial.task_path, trial.error))
            yield line(str(trial.error), 4, "yellow")
    if len(job.trials) == 1:
        yield from trial_lines(job.trials[0])
    yield Text()
    yield line(phrases.job_summary(job), style="bold")
    if len(means := job.means) > 1:
        yield line(f"By key: {', '.join(f'{key} {mean:.3g}' for key, mean in means.items())}.")
    yield line(f"The job is in {short_path(job.path)}")


def _running_trajectories(job: Job) -> dict[str, Trajectory]:
    """Of the trials whose agents save each step as they take it."""
    ended = {trial.path for trial in job.trials}
    folders = sorted(folder for folder in job.path.glob("*/") if folder not in ended)
    found = ((folder.name, read_trajectory(folder)) for folder in folders[:_FOLLOWED_TRIALS])
    return {name: trajectory for name, trajectory in found if trajectory.steps}
