"""A started environment, prepared as Harbor prepares it."""

import shlex
import time
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.pauses import Pauses
from seatrial._util.plain_text import plain
from seatrial._util.tree import Entry, placed, read_tree
from seatrial.cache.limit import trim_now_and_then
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import (
    Command,
    ComposeEngine,
    Engine,
    Image,
    Sandbox,
    SandboxOptions,
    ServiceError,
    TimedOutError,
)
from seatrial.results.diagnosis import indent, last_lines
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.config import Healthcheck
from seatrial.task.folder import COMPOSE_FILE, EnvironmentDefinition
from seatrial.task.hashes import task_checksum
from seatrial.trial.containers.images import Images
from seatrial.trial.containers.masked_sandbox import masked
from seatrial.trial.containers.warm_pool import ContainerSpec, WarmPool
from seatrial.trial.faults import Fault
from seatrial.trial.masks import Masks
from seatrial.trial.plan import Network, connections, network_for, resources_of
from seatrial.trial.variables import HostVariables, asked_by

LOG_FOLDERS = ("/logs/agent", "/logs/verifier", "/logs/artifacts")

# Harbor takes about this long between steps, and a process left running can use that time.
# Seatrial waits as long, but only when there is such a process.
BETWEEN_PHASES_SECONDS = 1.0
BEFORE_REWARD_SECONDS = 0.3

_HOUSEKEEPING_SECONDS = 120


@dataclass(frozen=True)
class JobContext:
    """What all the trials of a job share."""

    engine: Engine
    engine_reason: str
    settings: Settings
    cancel: Cancel
    images: Images
    pauses: Pauses
    warm_pool: WarmPool | None = None
    _checksums: dict[Path, str] = field(default_factory=dict)

    def checksum(self, task: TaskFolder) -> str:
        """Once for the job, since a task may hold many files."""
        if task.path not in self._checksums:
            self._checksums[task.path] = task_checksum(task.path)
        return self._checksums[task.path]

    @property
    def variables(self) -> HostVariables:
        return HostVariables.of(self.settings)

    def masks(self, task: TaskFolder) -> Masks:
        return self.variables.masks(asked_by(task))


@contextmanager
def open_job_context(settings: Settings, warm_pool: WarmPool | None = None) -> Iterator[JobContext]:
    """A ``warm_pool`` brings its own engine, which stays open afterwards."""
    choice, cancel = warm_pool.choice if warm_pool else choose_engine(settings), Cancel()
    scratch = Path(warm_pool.scratch.name) if warm_pool else None
    with nullcontext() if warm_pool else closing(choice.engine), Pauses() as pauses:
        images = Images(choice.engine, cancel, HostVariables.of(settings), pauses, scratch)
        yield JobContext(choice.engine, choice.reason, settings, cancel, images, pauses, warm_pool)
        trim_now_and_then(settings, choice.engine)


@dataclass(frozen=True)
class Reuse:
    """What has been done once in a container that serves many attempts."""

    is_solved: bool
    tests: Sequence[Entry]
    """The verifier's files, without the installs."""


@dataclass
class Container:
    bare: Sandbox
    """What comes out of it may hold the values of the host's variables. Prefer `sandbox`."""
    masks: Masks
    image: Image
    definition: EnvironmentDefinition
    network: Network
    cancel: Cancel
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Values from the host that may be among its variables, under any name."""
    reuse: Reuse | None = None
    _expected: Counter[str] = field(default_factory=Counter)

    @property
    def sandbox(self) -> Sandbox:
        return masked(self.bare, self.masks)

    @property
    def workdir(self) -> str:
        return self.definition.config.workdir or self.image.workdir

    def command(
        self,
        text: str,
        user: str | int | None = None,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> Command:
        name = None if user is None else str(user)
        return Command(text, name, self.definition.config.workdir, env or {}, timeout)

    def as_root(self, text: str) -> int:
        """Run one of Harbor's own housekeeping commands."""
        return self.sandbox.call(self.command(text, "root", timeout=_HOUSEKEEPING_SECONDS))

    def make_open_folders(self, *folders: str) -> int:
        names = shlex.join(folders)
        return self.as_root(f"mkdir -p {names} && chmod 777 {names}")

    def empty_folder(self, folder: str, *, opened: bool = True) -> None:
        name = shlex.quote(folder)
        chmod = f" && chmod 777 {name}" if opened else ""
        self.as_root(
            f"if [ -L {name} ] || [ -e {name} -a ! -d {name} ]; then rm -rf {name}; fi; "
            f"mkdir -p {name} && find {name} -mindepth 1 -delete{chmod}"
        )

    def expect_running_processes(self) -> None:
        """Count what runs now as part of the environment."""
        self._expected = Counter(self.sandbox.processes())

    def let_stragglers_run(self, seconds: float) -> list[str]:
        """Wait until only expected processes run, or for ``seconds``. Return the others."""
        deadline = time.monotonic() + seconds
        while stragglers := Counter(self.sandbox.processes()) - self._expected:
            if time.monotonic() > deadline:
                break
            self.cancel.sleep(0.05)
        return list(stragglers)

    @contextmanager
    def phase(self, *, connected: bool) -> Iterator[None]:
        self.sandbox.set_network(connected)
        try:
            yield
        finally:
            self.sandbox.set_network(self.network.baseline)


@contextmanager
def start_container(
    context: JobContext,
    task: TaskFolder,
    definition: EnvironmentDefinition,
    notes: list[str],
    *,
    for_agent: bool = True,
    busy_loops: int = 0,
) -> Iterator[Container]:
    """Only the agent's container waits for the task's healthcheck."""
    config, network = definition.config, network_for(task, definition, context.settings)
    options = _sandbox_options(context, task, definition, notes, for_agent=for_agent)
    built = context.images.get(definition)
    notes += (*built.image.notes, *built.image.approximations)
    context.cancel.check()
    masks = context.masks(task)
    sandbox = _start(context, definition, (built.image, options), masks)
    with masks.blanking_errors(), closing(sandbox), context.cancel.interrupting(sandbox.kill):
        if built.files:
            sandbox.put(built.files)
        container = Container(
            sandbox, masks, built.image, definition, network, context.cancel, built.secrets
        )
        _prepare(container)
        if for_agent and config.healthcheck:
            run_healthcheck(container, config.healthcheck)
        for _ in range(busy_loops):
            container.as_root("while :; do :; done &>/dev/null &")
        container.expect_running_processes()
        yield container


def containers_needed(context: JobContext, task: TaskFolder) -> list[ContainerSpec]:
    """What one trial of a task starts. Its images are built if need be."""
    needs = [(task, task.environment, True)]
    needs += [(stage, own, False) for stage in task.stages if (own := stage.verifier_environment())]
    specs = []
    for stage, definition, for_agent in needs:
        options = _sandbox_options(context, stage, definition, [], for_agent=for_agent)
        specs.append((context.images.get(definition).image, options))
    return specs


def _start(
    context: JobContext, definition: EnvironmentDefinition, spec: ContainerSpec, masks: Masks
) -> Sandbox:
    if not (definition.uses_compose and isinstance(context.engine, ComposeEngine)):
        with masks.blanking_errors():
            warm = context.warm_pool.take(spec) if context.warm_pool else None
            return warm or context.engine.start(*spec)
    file = f"{definition.context.name}/{COMPOSE_FILE}"
    try:
        with masks.blanking_errors():
            return context.engine.start_project(*spec, context.cancel)
    except ServiceError as error:
        raise Fault("EnvironmentStartError", plain(f"{file}: {error}")) from error
    except TimedOutError:
        raise Fault(
            "EnvironmentStartTimeoutError",
            f"{file}: its services were not all healthy after "
            f"{definition.config.build_timeout_sec:g} s. "
            "Correct their healthchecks, or raise build_timeout_sec in task.toml.",
        ) from None


def _sandbox_options(
    context: JobContext,
    task: TaskFolder,
    definition: EnvironmentDefinition,
    notes: list[str],
    *,
    for_agent: bool,
) -> SandboxOptions:
    states = connections(task, definition, context.settings, for_agent=for_agent)
    return replace(
        resources_of(definition, context.variables, notes),
        network=network_for(task, definition, context.settings).baseline,
        network_later=any(states),
        network_always=all(states),
    )


def run_healthcheck(
    container: Container, check: Healthcheck, user: str | int | None = None
) -> None:
    command = container.command(check.command, user, timeout=check.timeout_sec)
    free_until, failures = time.monotonic() + check.start_period_sec, 0
    while True:
        is_free = time.monotonic() < free_until
        try:
            done = container.sandbox.run(command)
            if done.code == 0:
                return
            outcome = f"exit code {done.code}\n{indent(last_lines(plain(done.output)))}".rstrip()
        except TimedOutError:
            outcome = f"no answer in {check.timeout_sec:g} s"
        if not is_free:
            failures += 1
        if not is_free and failures >= check.retries:
            raise Fault(
                "HealthcheckError",
                f"task.toml: the healthcheck `{check.command}` failed {failures} times: {outcome}\n"
                "Start the service from the image's ENTRYPOINT (CMD is not run), "
                "or raise start_period_sec.",
            )
        container.cancel.sleep(check.start_interval_sec if is_free else check.interval_sec)


def _prepare(container: Container) -> None:
    if container.image.entrypoint:
        container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
    _await_image_health(container)
    if container.definition.uploads_context:
        container.sandbox.put(placed(read_tree(container.definition.context), container.workdir))
    if container.make_open_folders(*LOG_FOLDERS):
        text = f"mkdir -p {' '.join(LOG_FOLDERS)}"
        output = container.sandbox.run(container.command(text, "root")).output
        raise Fault(
            "EnvironmentStartError",
            f"The container cannot run `{text}` in {container.workdir}:\n"
            f"{indent(last_lines(plain(output)))}\nThe image needs bash, mkdir and that folder.",
        )


def _await_image_health(container: Container) -> None:
    limit = container.definition.config.build_timeout_sec
    deadline = time.monotonic() + limit
    while (health := container.sandbox.health()) == "starting" and time.monotonic() < deadline:
        container.cancel.sleep(0.1)
    if health not in (None, "healthy"):
        raise Fault(
            "EnvironmentStartTimeoutError" if health == "starting" else "HealthcheckError",
            f"The Dockerfile's HEALTHCHECK left the container {health}. "
            "Start the service from the image's ENTRYPOINT (CMD is not run), or remove the check.",
        )
