"""Results as HTML, each view written once.

Styles are inline and there is no script, since that is all that JupyterLab keeps of an untrusted
notebook. Tints are translucent and text inherits its colour, so one page suits both themes.
"""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from seatrial.errors import SeatrialError
from seatrial.files import short_path
from seatrial.gate.harden.result import Hardening
from seatrial.gate.results import Gate
from seatrial.runs.logs import plain, read_log
from seatrial.runs.records import AGENT_SCRIPT_FILE, Job, Trial
from seatrial.task.folder import TaskFolder
from seatrial.trials.runner import Progress
from seatrial.views import wording

if TYPE_CHECKING:
    import jinja2

# A notebook keeps every byte of a view, so long output is cut and many trials are only listed.
_SHOWN_BYTES = 12_000
_DETAILED_TRIALS = 25


def task_view(task: TaskFolder) -> str:
    from markdown_it import MarkdownIt
    from markupsafe import Markup

    # No raw HTML, and no image that a page would fetch.
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table").disable("image")
    instruction = Markup(markdown.render(plain(task.instruction)))
    return _render("task", task=task, instruction=instruction, facts=dict(_task_facts(task)))


def trial_view(trial: Trial) -> str:
    return _render("trial", trial=trial)


def job_view(job: Job, progress: Progress | None = None) -> str:
    return _render("job", job=job, progress=progress)


def gate_view(gate: Gate, progress: Progress | None = None) -> str:
    return _render("gate", gate=gate, progress=progress)


def hardening_view(hardening: Hardening) -> str:
    return _render("hardening", hardening=hardening)


def error_view(error: SeatrialError) -> str:
    return _render("error", message=str(error))


def _task_facts(task: TaskFolder) -> Iterator[tuple[str, str]]:
    def seconds(limit: float | None) -> str:
        return "none" if limit is None else f"{limit:g} s"

    config, environment = task.config, task.config.environment
    cpus = f"{environment.cpus:g} CPU" if environment.cpus else "any CPU"
    memory = f"{environment.memory_mb} MB" if environment.memory_mb else "any memory"
    yield "Folder", short_path(task.path)
    yield "Verifier", config.verifier.mode or "shared"
    yield "Artifacts", ", ".join(artifact.source for artifact in config.artifacts) or "none"
    yield "Solution", "solution/solve.sh" if task.has_solution else "none"
    agent, verifier = seconds(config.agent.timeout_sec), seconds(config.verifier.timeout_sec)
    yield "Timeouts", f"agent {agent}, verifier {verifier}"
    yield "Resources", f"{cpus}, {memory}, network {environment.network}"
    if config.steps:
        yield "Steps", ", ".join(step.name for step in config.steps)


def _excerpt(trial: Trial, name: str) -> str:
    text = read_log(trial.path, name, _SHOWN_BYTES)
    return "" if text.count("\ufffd") > len(text) // 20 else text  # Binary data.


def _render(name: str, **values: object) -> str:
    return _environment().get_template(f"{name}.html").render(**values)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("seatrial.views"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: plain(value) if type(value) is str else value,
    )
    environment.globals.update(
        wording=wording,
        short_path=short_path,
        excerpt=_excerpt,
        script_file=f"agent/{AGENT_SCRIPT_FILE}",
        detailed_trials=_DETAILED_TRIALS,
    )
    return environment
