"""All that a rule is given: a task with one instruction, or one step of a multi-step task."""

from dataclasses import dataclass
from pathlib import Path

from seatrial.lint.facts.sources import Sources
from seatrial.task.config import Artifact, Step, TaskConfig
from seatrial.task.config_file import FILE, parse_config
from seatrial.task.folder import TaskFolder
from seatrial.task.problems import InvalidTaskError, Problem


@dataclass(frozen=True)
class Stage:
    """Facts are read on first use."""

    task: TaskFolder
    sources: Sources
    config_problems: tuple[Problem, ...] | None
    """Why ``task.toml`` did not load, or None if it did. Harbor's defaults then stand in."""
    step: Step | None = None
    previous: "Stage | None" = None

    @property
    def folder(self) -> str:
        """The prefix of the names of this stage's own files."""
        return f"steps/{self.step.name}/" if self.step else ""

    @property
    def artifacts(self) -> list[Artifact]:
        return [*self.task.config.artifacts, *(self.step.artifacts if self.step else ())]

    @property
    def config_text(self) -> str:
        source = self.sources.read(FILE)
        return source.text if source else ""


def read_stages(path: Path) -> list[Stage]:
    sources = Sources(path)
    config, problems = _read_config(sources)
    task = TaskFolder(path, config)
    stages: list[Stage] = []
    for step in config.steps:
        stages.append(Stage(task, sources, problems, step, stages[-1] if stages else None))
    return stages or [Stage(task, sources, problems)]


def _read_config(sources: Sources) -> tuple[TaskConfig, tuple[Problem, ...] | None]:
    source = sources.read(FILE)
    try:
        return (parse_config(sources.root, source.text), None) if source else (TaskConfig(), ())
    except InvalidTaskError as error:
        return TaskConfig(), error.problems
