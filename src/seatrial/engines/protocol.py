"""What every engine provides. ``tests/engines/conformance`` holds them all to it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol, runtime_checkable

from seatrial._util.cancel import Cancel
from seatrial._util.errors import SeatrialError
from seatrial._util.tree import Entry

KEEP_ALIVE = ("sh", "-c", "sleep infinity")
"""Harbor's main command. An image's ENTRYPOINT receives these words."""

IDLE_PROCESSES = (" ".join(KEEP_ALIVE), KEEP_ALIVE[-1])

MAX_OUTPUT_BYTES = 1 << 20
"""How much of the end of a command's output is kept."""


class EngineError(SeatrialError):
    """The engine, or a sandbox in it, cannot be used."""


class NoAccessError(EngineError):
    """The engine is there, but not for this user."""


class UnsupportedError(EngineError):
    """The task needs something that this engine cannot give."""


class BuildError(EngineError):
    """An image could not be built."""

    def __init__(self, message: str, line: int | None = None, log: str = "") -> None:
        super().__init__(message)
        self.line = line
        self.log = log
        self.file: Path | None = None
        """The Dockerfile at fault, among a Compose task's several."""
        self.stand_ins: tuple[str, ...] = ()
        self.approximations: tuple[str, ...] = ()
        """As in `Image`, for the stages that had begun."""


class ServiceError(EngineError):
    """A service of a Compose task would not start."""


class TimedOutError(Exception):
    """A build or command passed its time limit. A command is left running, as in Harbor."""


def container_exited(code: int, log: str) -> EngineError:
    printed = f" It printed: {log}" if log else ""
    return EngineError(
        f"The container's main process ended with code {code}, which stops the container."
        f'{printed}\nAn ENTRYPOINT must end with `exec "$@"`, and nothing may kill its `sleep`.'
    )


@dataclass(frozen=True)
class ImageSource:
    context: Path
    prebuilt: str | None = None
    timeout: float | None = None
    # Only a Compose file sets the rest.
    dockerfile: str | None = None
    """Text to use in place of the context's own Dockerfile."""
    dockerfile_path: Path | None = None
    """Where that text is from. An ignore file may lie beside it."""
    platform: str | None = None
    arguments: tuple[tuple[str, str], ...] = ()
    target: str | None = None
    network: str | None = None


@dataclass(frozen=True)
class ProjectSource:
    """A folder with a Compose file, which is merged over ``main``."""

    main: ImageSource
    task: Path
    """The file may read and mount only what is in this folder."""
    options: "SandboxOptions"
    variables: Mapping[str, str] = field(repr=False)
    """All that the file may fill in."""


@dataclass(frozen=True)
class Image:
    id: str
    user: str = ""
    workdir: str = "/"
    entrypoint: tuple[str, ...] = ()
    has_healthcheck: bool = False
    notes: tuple[str, ...] = ()
    stand_ins: tuple[str, ...] = ()
    """The base images, of any stage, for which the host stood in."""
    approximations: tuple[str, ...] = ()
    """A sentence for each way in which it is not the image that Harbor would build."""
    platform: str | None = None
    """Set only if one was asked for."""

    @property
    def is_idle(self) -> bool:
        """Whether its containers do nothing until they are told to, however long they wait."""
        return not (self.entrypoint or self.has_healthcheck)


@dataclass(frozen=True)
class SandboxOptions:
    env: Mapping[str, str] = field(default_factory=dict)
    cpus: float | None = None
    memory_mb: int | None = None
    storage_mb: int | None = None
    gpus: int | None = None
    network: bool = False
    network_later: bool = False
    """Whether `Sandbox.set_network` may turn the network on."""
    network_always: bool = False
    """Whether it will never be asked to turn the network off."""


@dataclass(frozen=True)
class Command:
    """Text for ``bash -c``. A user or folder of None means the image's."""

    text: str
    user: str | None = None
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float | None = None


@dataclass(frozen=True)
class Completed:
    code: int
    output: str


@dataclass(frozen=True)
class Change:
    """A file or link that differs from the image. A folder counts only when it is deleted."""

    path: str
    kind: Literal["added", "modified", "deleted"]
    size: int = 0


class Sandbox(Protocol):
    """One started container. It serves one trial, from one thread."""

    def run(self, command: Command) -> Completed:
        """Run a command, and collect its standard output and error together."""

    def call(self, command: Command) -> int:
        """Run a command for its exit code alone, which may be much faster."""

    def put(self, entries: Sequence[Entry]) -> None:
        """Write entries with absolute paths, owned by root. Missing parents are made."""

    def get(self, path: str) -> list[Entry] | None:
        """The tree at an absolute path, or None if nothing is there."""

    def get_contents(self, path: str) -> list[Entry] | None:
        """Like `get`, and maybe much faster, but modes and times may be lost."""

    def changes(self) -> list[Change]:
        """What differs from the image, sorted by path."""

    def processes(self) -> list[str]:
        """The command lines of live processes, less those that only keep the sandbox up."""

    def health(self) -> str | None:
        """The image's own HEALTHCHECK: starting, healthy or unhealthy. None if it isn't run."""

    def ran_out_of_memory(self) -> bool:
        """Whether the memory limit has killed a process."""

    def peak_memory_mb(self) -> int | None:
        """The most memory in use so far, if the engine can tell."""

    def set_network(self, connected: bool) -> None: ...

    def terminal(self, command: Command) -> int:
        """Run a command on this process's terminal or standard input."""

    def kill(self) -> None:
        """Make every blocked or later call fail. Any thread may call this."""

    def close(self) -> None:
        """Remove the sandbox. That is complete once `Engine.close` returns."""


class Engine(Protocol):
    """Builds images and starts sandboxes. Making one raises `EngineError` if it can't work here."""

    name: str
    approximate: bool
    """Whether all its results are. Otherwise that depends on each `Image.approximations`."""
    enforces_users: bool
    description: str

    def build(self, source: ImageSource, cancel: Cancel) -> Image:
        """The image for a source, from the cache if its content was built before."""

    def start(self, image: Image, options: SandboxOptions) -> Sandbox: ...

    def clean(self, *, images: bool) -> list[str]:
        """Remove what dead runs left behind, and cached images if asked. Say what went."""

    def close(self) -> None: ...


@runtime_checkable
class ComposeEngine(Protocol):
    """What an engine adds if it can run Compose tasks. The others refuse them."""

    def build_project(self, source: ProjectSource, cancel: Cancel) -> Image:
        """Build each service. The result describes ``main``, and its ID stands for them all."""

    def start_project(self, project: Image, options: SandboxOptions, cancel: Cancel) -> Sandbox:
        """Start each service, and wait until all are healthy. The result is also `Services`."""


@dataclass(frozen=True)
class Wiring:
    """What a Compose file adds to ``main``."""

    hosts: tuple[str, ...] = ()
    """The names by which it reaches the sidecars."""
    mounts: tuple[str, ...] = ()
    """Where it has volumes and the task's files. Folders of the host are left out."""
    variables: tuple[str, ...] = ()
    """Their names."""


@runtime_checkable
class Services(Protocol):
    """What the sandbox of a Compose task's ``main`` adds. Closing it removes every service."""

    def sidecar(self, name: str) -> Sandbox | None:
        """Another service. Only `Sandbox.run`, with ``sh``, and `Sandbox.get` need work."""

    def stop_main(self) -> None: ...

    def failures(self) -> list[str]:
        """A sentence for each sidecar that has ended with an error."""

    def wiring(self) -> Wiring: ...
