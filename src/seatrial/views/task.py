"""A task: its instruction and its settings."""

from collections.abc import Iterator

from seatrial._util.files import short_path
from seatrial._util.plain_text import plain
from seatrial.task import StepFolder, TaskFolder
from seatrial.views.jinja import render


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
