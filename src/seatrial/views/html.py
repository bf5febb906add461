"""Results as HTML, each view written once.

Styles are inline and there is no script, since that is all that JupyterLab keeps of an untrusted
notebook. Tints are translucent and text inherits its colour, so one page suits both themes.
"""

from collections.abc import Iterator

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.results import Gate
from seatrial.jobs.runner import Progress
from seatrial.results.logs import plain
from seatrial.results.records import Job, Trial
from seatrial.results.trajectory.files import read_trajectory
from seatrial.results.trajectory.records import Trajectory
from seatrial.task.folder import StepFolder, TaskFolder
from seatrial.views.jinja import render

_FOLLOWED_TRIALS = 4


def task_view(task: TaskFolder) -> str:
    from markdown_it import MarkdownIt
    from markupsafe import Markup

    # No raw HTML, and no image that a page would fetch.
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    stages = [
        (stage, Markup(markdown.render(plain(stage.instruction))), dict(_stage_facts(stage)))
        for stage in task.stages
    ]
    return render("task", task=task, stages=stages, facts=dict(_task_facts(task)))


def trial_view(trial: Trial) -> str:
    return render("trial", trial=trial)


def job_view(job: Job, progress: Progress | None = None) -> str:
    running = _running_trajectories(job) if progress and progress.running else {}
    return render("job", job=job, progress=progress, running=running)


def gate_view(gate: Gate, progress: Progress | None = None) -> str:
    return render("gate", gate=gate, progress=progress)


def hardening_view(hardening: Hardening) -> str:
    return render("hardening", hardening=hardening)


def error_view(error: SeatrialError) -> str:
    return render("error", message=str(error))


def _running_trajectories(job: Job) -> dict[str, Trajectory]:
    """Of the trials whose agents save each step as they take it."""
    ended = {trial.path for trial in job.trials}
    folders = sorted(folder for folder in job.path.glob("*/") if folder not in ended)
    found = ((folder.name, read_trajectory(folder)) for folder in folders[:_FOLLOWED_TRIALS])
    return {name: trajectory for name, trajectory in found if trajectory.steps}


def _task_facts(task: TaskFolder) -> Iterator[tuple[str, str]]:
    config, environment = task.config, task.config.environment
    cpus = f"{environment.cpus:g} CPU" if environment.cpus else "any CPU"
    memory = f"{environment.memory_mb} MB" if environment.memory_mb else "any memory"
    yield "Folder", short_path(task.path)
    if config.steps:
        is_final = config.multi_step_reward_strategy == "final"
        yield (
            "Reward",
            "that of the last step that runs" if is_final else "the mean of the graded steps",
        )
    else:
        yield from _stage_facts(task)
    yield "Resources", f"{cpus}, {memory}, network {environment.network}"


def _stage_facts(task: TaskFolder) -> Iterator[tuple[str, str]]:
    def seconds(limit: float | None) -> str:
        return "none" if limit is None else f"{limit:g} s"

    config = task.config
    yield "Verifier", config.verifier.mode or "shared"
    yield "Artifacts", ", ".join(artifact.source for artifact in config.artifacts) or "none"
    yield "Solution", task.source("solution/solve.sh") if task.has_solution else "none"
    agent, verifier = seconds(config.agent.timeout_sec), seconds(config.verifier.timeout_sec)
    yield "Timeouts", f"agent {agent}, verifier {verifier}"
    if isinstance(task, StepFolder) and (least := task.step.min_reward) is not None:
        wanted = least if isinstance(least, dict) else {"reward": least}
        yield "Stops below", ", ".join(f"{key} {value:g}" for key, value in wanted.items())
