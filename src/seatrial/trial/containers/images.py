"""Building each image once for a job, however many trials wait for it."""

import os
import threading
from collections import defaultdict
from dataclasses import dataclass, field, replace
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.files import with_origins
from seatrial._util.pauses import Pauses
from seatrial._util.plain_text import plain
from seatrial._util.tree import Entry
from seatrial.engines.protocol import (
    BuildError,
    ComposeEngine,
    Engine,
    Image,
    ImageSource,
    ProjectSource,
    TimedOutError,
    UnsupportedError,
)
from seatrial.results.diagnosis import NO_NETWORK, diagnose, indent, last_lines
from seatrial.task import TaskFolder, task_holding
from seatrial.task.folder import COMPOSE_FILE, EnvironmentDefinition
from seatrial.trial.containers.last_copy import split_last_copy
from seatrial.trial.faults import Fault, unsupported
from seatrial.trial.plan import resources_of
from seatrial.trial.variables import HostVariables, asked_for


@dataclass(frozen=True)
class Built:
    image: Image
    files: tuple[Entry, ...] = ()
    """What the image lacks, and each of its containers must be given."""
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """The values from the host that a Compose file was given, and may pass on under any name."""


class Images:
    def __init__(
        self,
        engine: Engine,
        cancel: Cancel,
        variables: HostVariables,
        pauses: Pauses,
        scratch: Path | None = None,
    ) -> None:
        """With a ``scratch`` folder, a verifier's image is built without its tests if it can be."""
        self._engine, self._cancel, self._scratch = engine, cancel, scratch
        self._variables, self._pauses = variables, pauses
        self._locks: dict[object, threading.Lock] = defaultdict(threading.Lock)
        self._outcomes: dict[object, Built | Fault] = {}
        self._approximations: dict[ImageSource, tuple[str, ...]] = {}
        self._guard = threading.Lock()

    def get(self, definition: EnvironmentDefinition) -> Built:
        source = _source_of(definition)
        # A Compose file can read the limits and the variables, too.
        key = source, definition.uses_compose and definition.config.model_dump_json()
        with self._guard:
            lock = self._locks[key]
        with lock:
            if key not in self._outcomes:
                self._outcomes[key] = self._pauses.undisturbed(
                    lambda: self._try(source, definition), lambda made: isinstance(made, Built)
                )
        outcome = self._outcomes[key]
        if isinstance(outcome, Fault):
            raise Fault(outcome.error.kind, with_origins(outcome.error.message, source.context))
        self._approximations[source] = outcome.image.approximations
        return outcome

    def approximations(self, task: TaskFolder) -> tuple[str, ...]:
        """Why a task's results are approximate, going by those of its builds that have ended."""
        verifiers = filter(None, (stage.verifier_environment() for stage in task.stages))
        sources = map(_source_of, (task.environment, *verifiers))
        reasons = [reason for one in sources for reason in self._approximations.get(one, ())]
        if self._engine.approximate and not reasons:
            return (f"The {self._engine.name} engine stood in for its base.",)
        return tuple(dict.fromkeys(reasons))

    def _build_project(self, main: ImageSource, definition: EnvironmentDefinition) -> Built:
        if not isinstance(self._engine, ComposeEngine):
            raise UnsupportedError(
                f"The {self._engine.name} engine cannot run Compose tasks. "
                "Start Docker, and use --engine docker."
            )
        notes: list[str] = []
        hosts = self._variables.for_compose(definition, notes)
        source = project_source(main, definition, self._variables, hosts)
        project = self._engine.build_project(source, self._cancel)
        filled = [v for name, v in source.options.env.items() if v != definition.config.env[name]]
        return Built(replace(project, notes=tuple(notes)), secrets=(*hosts.values(), *filled))

    def _build(self, source: ImageSource, *, holds_tests: bool) -> Built:
        if holds_tests and self._scratch and (split := split_last_copy(source, self._scratch)):
            image = self._engine.build(split.rest, self._cancel)
            if image.is_idle:  # An entry point might read the tests before they arrive.
                return Built(image, split.files)
        return Built(self._engine.build(source, self._cancel))

    def _try(self, source: ImageSource, definition: EnvironmentDefinition) -> Built | Fault:
        file = "task.toml" if source.prebuilt else f"{source.context.name}/Dockerfile"
        try:
            with self._variables.masks(asked_for(definition)).blanking_errors():
                if not definition.uses_compose:
                    return self._build(source, holds_tests=definition.holds_tests)
                file = f"{source.context.name}/{COMPOSE_FILE}"
                return self._build_project(source, definition)
        except BuildError as error:
            self._approximations[source] = error.approximations
            if error.file:
                file = Path(os.path.relpath(error.file, source.context.resolve().parent)).as_posix()
            place = f"{file}:{error.line}" if error.line else file
            return Fault("SandboxBuildFailedError", plain(f"{place}: {error}{_explain(error.log)}"))
        except UnsupportedError as error:
            return unsupported(f"{file}: {error}")
        except TimedOutError:
            return Fault(
                "EnvironmentStartTimeoutError",
                f"{file}: the build took more than {source.timeout:g} s. "
                "Raise build_timeout_sec in task.toml, or make the build do less.",
            )


def _source_of(definition: EnvironmentDefinition) -> ImageSource:
    return ImageSource(definition.context, definition.image, definition.config.build_timeout_sec)


def project_source(
    main: ImageSource,
    definition: EnvironmentDefinition,
    variables: HostVariables,
    hosts: dict[str, str],
) -> ProjectSource:
    """``hosts`` are the host's variables that the Compose file itself reads."""
    options = resources_of(definition, variables, [])
    task = task_holding(main.context) or main.context
    return ProjectSource(main, task, options, {**hosts, **options.env})


def _explain(log: str) -> str:
    log = plain(log)
    symptom = diagnose(log)
    if symptom and symptom.cause == NO_NETWORK:
        return (
            f"\nThe build had no network:\n{indent(symptom.quote)}\n"
            "If only the host has one, set SEATRIAL_BUILD_NETWORK=host."
        )
    lines = last_lines(log, 8)
    return f" It printed:\n{indent(lines)}\nCorrect that step, and rerun." if lines else ""
