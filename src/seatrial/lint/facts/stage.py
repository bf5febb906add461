"""All that a rule is given: a task with one instruction, or one step of a multi-step task."""

import posixpath
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.lint.facts.compose import ComposeFile, Service, read_compose
from seatrial.lint.facts.image import ImageFacts, read_image, sidecar_images
from seatrial.lint.facts.indexes import WORD, has_word
from seatrial.lint.facts.instruction import InstructionFacts, Mention
from seatrial.lint.facts.observations import Observations
from seatrial.lint.facts.outputs import stated_outputs
from seatrial.lint.facts.solution import SolutionFacts, read_solution
from seatrial.lint.facts.sources import Place, Sources
from seatrial.lint.facts.tests import Tests
from seatrial.task import TaskFolder
from seatrial.task.config import Artifact, CollectHook, StepTable, TaskConfig
from seatrial.task.config_file import FILE, line_of, parse_config
from seatrial.task.ignore import harborignore
from seatrial.task.problems import InvalidTaskError, Problem
from seatrial.task.rubric_file import RubricFile, find_rubric
from seatrial.task.seatrial_toml.file import load_requirements
from seatrial.task.seatrial_toml.requirements import Requirements

# Modules that come from a package of another name, or that every image of its kind has.
_INSTALLED = set(
    """
    pytest _pytest numpy pandas scipy yaml requests sklearn skimage PIL cv2 bs4 dateutil Bio git jwt
    Crypto OpenSSL google dotenv attr pkg_resources setuptools packaging rewardkit fitz docx
    grpc torch
    """.split()
)
_GRADER = re.compile(r"(?i)(?<![a-z])(grader?|grading|verif(y|ier)|scor(e|er|ing)|judge|hidden)")


@dataclass(frozen=True, eq=False)
class Stage:
    """Facts are read on first use."""

    task: TaskFolder
    sources: Sources
    config_problems: tuple[Problem, ...] | None
    """Why ``task.toml`` did not load, or None if it did. Harbor's defaults then stand in."""
    step: StepTable | None = None
    previous: "Stage | None" = None

    @property
    def folder(self) -> str:
        """The prefix of the names of this stage's own files."""
        return f"steps/{self.step.name}/" if self.step else ""

    @property
    def artifacts(self) -> list[Artifact]:
        return [*self.task.config.artifacts, *(self.step.artifacts if self.step else ())]

    @property
    def hooks(self) -> list[CollectHook]:
        own = self.step.verifier.collect if self.step else ()
        return [*self.task.config.verifier.collect, *own]

    @property
    def config_text(self) -> str:
        source = self.sources.read(FILE)
        return source.text if source else ""

    def place_of(self, *key: str | int) -> Place:
        """Where ``task.toml`` sets a key, or else the nearest table around it."""
        return Place(FILE, line_of(self.config_text, key) or 1)

    @property
    def is_offline(self) -> bool:
        """Whether the verifier has no network."""
        separate = self.task.verifier_environment(self.step)
        phases = [self.step.verifier] if self.step else []
        modes = [phase.network_mode for phase in (*phases, self.task.config.verifier)]
        baseline = (separate.config if separate else self.task.config.environment).network
        return next(filter(None, modes), baseline) == "no-network"

    @property
    def has_instruction(self) -> bool:
        name = f"{self.folder}instruction.md"
        return bool(self.instruction.text) and name not in self.sources.unreadable

    @property
    def read_sources(self) -> Sources:
        """The files, after all those that lint follows have been read."""
        _ = self.instruction, self.solution, self.tests
        return self.sources

    @cached_property
    def instruction(self) -> InstructionFacts:
        source = self.sources.read(f"{self.folder}instruction.md")
        return InstructionFacts([source] if source else [])

    @cached_property
    def told(self) -> InstructionFacts:
        """This stage's instruction, with those of the steps before it."""
        if self.previous is None:
            return self.instruction
        return InstructionFacts([*self.previous.told.sources, *self.instruction.sources])

    @cached_property
    def outputs(self) -> list[Mention]:
        """The files that the agent has been asked to write."""
        return list(stated_outputs(self.told))

    @cached_property
    def output_paths(self) -> set[str]:
        """Those that the agent is asked to write, or that the solution writes."""
        return {mention.path for mention in self.outputs} | self.solution.written

    @cached_property
    def graders_in_image(self) -> list[str]:
        """Programs that the tests run from the agent's image, and that the agent is not told of."""
        if self.task.verifier_environment(self.step):
            return []
        names = {path: posixpath.basename(path) for path in self.seen.paths("run")}
        return [
            path
            for path, name in sorted(names.items())
            if path in self.image.files and path not in self.output_paths
            if _GRADER.search(name) and not self.told.names(name)
        ]

    @cached_property
    def hides_code(self) -> bool:
        """Whether the agent works in a project that lint cannot see."""
        return self.image.hides_code or self.solution.fetches_code

    @cached_property
    def named_tools(self) -> set[str]:
        """Those that the solution uses and the instruction names."""
        words = self.told.words_in_lower_case
        return {t for t in self.solution.tools if words.issuperset(WORD.findall(t.lower()))}

    @cached_property
    def own_outputs(self) -> list[Mention]:
        """Those that this stage's own instruction asks for."""
        return list(stated_outputs(self.instruction)) if self.previous else self.outputs

    @cached_property
    def requirements(self) -> dict[Path, Requirements]:
        """What benchmarks demand of the task, by the file that says so."""
        return load_requirements(self.task.path)

    @cached_property
    def rubric(self) -> RubricFile | None:
        with suppress(SeatrialError):  # The rule invalid-rubric says why.
            return self.read_rubric()
        return None

    def read_rubric(self) -> RubricFile | None:
        return find_rubric(self.task.path)

    @cached_property
    def image(self) -> ImageFacts:
        environment = self.task.config.environment
        image = read_image(
            self.sources, "environment", environment.workdir, environment.docker_image
        )
        image.variables |= environment.env
        stage: Stage | None = self
        while stage and stage.step:
            image.add_folder(f"{stage.folder}workdir", image.folder, Place(FILE, 1))
            stage = stage.previous
        return image

    @cached_property
    def verifier_image(self) -> ImageFacts | None:
        """The image of a separate verifier that is built from the tests."""
        separate = self.task.verifier_environment(self.step)
        if not separate or not separate.holds_tests:
            return None
        context = separate.context.relative_to(self.task.path).as_posix()
        return read_image(self.sources, context, separate.config.workdir, separate.image)

    @cached_property
    def images(self) -> list[ImageFacts]:
        """Every image that is built, the sidecars' too."""
        others = (i for file in self.compose_files for i in sidecar_images(self.sources, file))
        return [*filter(None, (self.image, self.verifier_image)), *others]

    @cached_property
    def compose(self) -> ComposeFile:
        """The services beside the agent."""
        return read_compose(self.sources, "environment")

    @cached_property
    def verifier_compose(self) -> ComposeFile:
        """The services that the tests can reach."""
        separate = self.task.verifier_environment(self.step)
        if not separate or not separate.holds_tests:
            return self.compose
        return read_compose(self.sources, separate.context.relative_to(self.task.path).as_posix())

    @cached_property
    def compose_files(self) -> list[ComposeFile]:
        folders = dict.fromkeys(["tests", f"{self.folder}tests"])
        return [self.compose, *(read_compose(self.sources, folder) for folder in folders)]

    @property
    def services(self) -> list[Service]:
        return [service for file in self.compose_files for service in file.services]

    @cached_property
    def solution(self) -> SolutionFacts:
        files = self._uploaded(f"{self.folder}solution") or self._uploaded("solution")
        return read_solution(self.sources, files, self.image.folder)

    @cached_property
    def tests(self) -> Tests:
        files = self._uploaded("tests") | self._uploaded(f"{self.folder}tests")
        if self.step and self.verifier_image:  # Harbor uploads nothing to such an image.
            files = self._uploaded(self.verifier_image.context)
        image, config = self.verifier_image or self.image, self.task.config
        variables = image.variables | (config.at(self.step) if self.step else config).verifier.env
        known = {name: value for name, value in variables.items() if "$" not in value}
        return Tests(self.sources, files, image.folder, known, self.agents_module)

    @property
    def seen(self) -> Observations:
        return self.tests.seen

    def _uploaded(self, folder: str) -> dict[str, str]:
        """The files of a ``tests`` or ``solution`` folder, by their paths in a container."""
        names, start = self.sources.below(folder), len(folder) + 1
        if any(name.endswith("/.harborignore") for name in names):
            with suppress(SeatrialError):  # The rule invalid-task-files says why.
                skips = harborignore(self.task.path / folder)
                names = [name for name in names if not skips(name[start:], "file")]
        return {f"/{posixpath.basename(folder)}/{name[start:]}": name for name in names}

    def agents_module(self, name: str, search_path: list[str]) -> str | None:
        """The file of a module that the tests import, if it is the agent's to write or change."""
        top, relative = name.partition(".")[0], name.replace(".", "/")
        if top in _INSTALLED or not top.isidentifier():
            return None
        known = [*self.image.files, *self.told.paths, *self.solution.written]
        is_it = re.compile(rf"(^|/){re.escape(relative)}(\.py|/__init__\.py|/\w+\.py)$").search
        if found := next(filter(is_it, known), None):
            return found
        is_compiled = any(f"/{path}".endswith(f"/{relative}.pyc") for path in known)
        if is_compiled or self.solution.lacks(top):
            return None
        folders = [folder for folder in search_path if not folder.startswith("/tests")]
        is_installed = any(
            has_word(source.text.lower().replace("-", " "), top.lower().replace("_", " "))
            for source in map(self.sources.read, self._installing_files())
            if source
        )
        return f"{folders[-1]}/{relative}.py" if folders and not is_installed else None

    def _installing_files(self) -> list[str]:
        endings = ("Dockerfile", "requirements.txt", "pyproject.toml", "tests/test.sh")
        return [name for name in self.sources.sizes if name.endswith(endings)]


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
