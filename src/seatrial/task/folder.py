"""A task folder: its parts, and where each comes from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial._util.files import origin_of, read_text
from seatrial._util.tree import Entry, read_tree
from seatrial.task.config import Environment, StepTable, TaskConfig
from seatrial.task.ignore import harborignore

COMPOSE_FILE = "docker-compose.yaml"

_CANARY_LINE = re.compile(r"#.*canary.*|<!--.*canary.*-->", re.IGNORECASE)


@dataclass(frozen=True)
class EnvironmentDefinition:
    """Everything that decides what one container is."""

    config: Environment
    context: Path
    image: str | None
    """A prebuilt image, which wins over a Dockerfile in ``context``."""
    holds_tests: bool = False

    @property
    def uses_compose(self) -> bool:
        return (self.context / COMPOSE_FILE).is_file()

    @property
    def uploads_context(self) -> bool:
        """Whether Harbor copies ``context`` into the working folder, having nothing to build."""
        buildable = self.uses_compose or (self.context / "Dockerfile").is_file()
        return bool(self.image) and not self.holds_tests and self.context.is_dir() and not buildable


@dataclass(frozen=True)
class TaskFolder:
    """A valid task, with ``task.toml`` as it was when the task was loaded."""

    path: Path
    config: TaskConfig

    @property
    def origin(self) -> Path:
        """The author's folder. In a run, ``path`` is a snapshot of it."""
        return origin_of(self.path)

    @property
    def name(self) -> str:
        return self.config.task.name if self.config.task else self.path.name

    @property
    def instruction(self) -> str:
        """What the agent is told: ``instruction.md`` less its leading canary lines."""
        return "\n\n".join(without_canary(read_text(file)) for file in self.instruction_files)

    @property
    def instruction_files(self) -> list[Path]:
        folders = [self.step_path(step) for step in self.config.steps] or [self.path]
        return [folder / "instruction.md" for folder in folders]

    @property
    def has_solution(self) -> bool:
        folders = [self.path, *map(self.step_path, self.config.steps)]
        return any((folder / "solution" / self.script_name("solve")).exists() for folder in folders)

    @property
    def environment(self) -> EnvironmentDefinition:
        config = self.config.environment
        return EnvironmentDefinition(config, self.path / "environment", config.docker_image)

    def verifier_environment(self, step: StepTable | None = None) -> EnvironmentDefinition | None:
        """The separate verifier's container, or None when it shares the agent's."""
        levels = [(self.config.verifier, self.path)]
        if step:
            levels.insert(0, (step.verifier, self.step_path(step)))
        if next((verifier.mode for verifier, _ in levels if verifier.mode), None) != "separate":
            return None
        config = next((v.environment for v, _ in levels if v.environment), self.config.environment)
        for verifier, folder in levels:
            image = verifier.environment.docker_image if verifier.environment else None
            own = EnvironmentDefinition(config, folder / "tests", image, holds_tests=True)
            if image or own.uses_compose or (own.context / "Dockerfile").is_file():
                return own
        return EnvironmentDefinition(config, self.environment.context, self.environment.image)

    @property
    def stages(self) -> Sequence["TaskFolder"]:
        """Each step as a task with one instruction, or else this task alone."""
        return [_stage(self, step) for step in self.config.steps] or [self]

    def at(self, name: str) -> "StepFolder":
        steps = {step.name: step for step in self.config.steps}
        if not steps:
            raise SeatrialError(f"{self.name} has no [[steps]], so no step {name!r}. Drop that.")
        if name not in steps:
            raise unknown_choice("step", name, steps)
        return _stage(self, steps[name])

    def label(self, name: str) -> str:
        """The full name of an agent or a finding, which at one step says which."""
        return name

    def source(self, name: str) -> str:
        """Where the author keeps a file such as ``tests/test.sh``, from the task's folder."""
        return name

    def step_path(self, step: StepTable) -> Path:
        return self.path / "steps" / step.name

    def script_name(self, stem: str) -> str:
        return f"{stem}.bat" if self.config.environment.os == "windows" else f"{stem}.sh"

    def upload(self, name: str) -> list[Entry]:
        """The files of ``tests`` or ``solution`` as a sandbox receives them."""
        return _uploaded(self.path / name)


@dataclass(frozen=True)
class StepFolder(TaskFolder):
    """One step, seen as a task without steps. Its ``config`` has the step's settings folded in."""

    whole: TaskFolder
    step: StepTable

    @property
    def folder(self) -> Path:
        return self.step_path(self.step)

    @property
    def earlier(self) -> list["StepFolder"]:
        steps = self.whole.config.steps
        return [_stage(self.whole, step) for step in steps[: steps.index(self.step)]]

    @property
    def has_setup(self) -> bool:
        return (self.folder / "workdir" / "setup.sh").exists()

    @property
    def is_last(self) -> bool:
        return self.step == self.whole.config.steps[-1]

    @property
    def instruction_files(self) -> list[Path]:
        return [self.folder / "instruction.md"]

    @property
    def has_solution(self) -> bool:
        return (self._sources("solution")[-1] / self.script_name("solve")).exists()

    def verifier_environment(self, step: StepTable | None = None) -> EnvironmentDefinition | None:
        return self.whole.verifier_environment(self.step)

    def label(self, name: str) -> str:
        return f"step:{self.step.name}:{name}"

    def source(self, name: str) -> str:
        part, _, rest = name.partition("/")
        files = [folder / rest for folder in reversed(self._sources(part))]
        found = next((file for file in files if file.exists()), self.folder / name)
        return found.relative_to(self.path).as_posix()

    def upload(self, name: str) -> list[Entry]:
        """Also the step's ``workdir``, which no ``.harborignore`` filters."""
        if name == "workdir":
            return read_tree(self.folder / name) if (self.folder / name).is_dir() else []
        return list({e.path: e for f in self._sources(name) for e in _uploaded(f)}.values())

    def _sources(self, name: str) -> list[Path]:
        """The step's tests go over the task's. Its solution replaces the task's."""
        shared, own = self.path / name, self.folder / name
        if name != "tests":
            return [own if own.exists() else shared]
        separate = self.verifier_environment()
        return [separate.context] if separate and separate.holds_tests else [shared, own]


def _stage(task: TaskFolder, step: StepTable) -> StepFolder:
    return StepFolder(task.path, task.config.at(step), task, step)


def _uploaded(folder: Path) -> list[Entry]:
    return read_tree(folder, harborignore(folder)) if folder.is_dir() else []


def without_canary(text: str) -> str:
    lines = dropwhile(lambda line: _CANARY_LINE.fullmatch(line.strip()), text.split("\n"))
    return "\n".join(dropwhile(lambda line: not line.strip(), lines))
