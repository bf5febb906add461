"""The fields of ``task.toml``, with Harbor's defaults, rules and older spellings."""

import re
import unicodedata
from ipaddress import ip_network
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    field_validator,
    model_validator,
)

NetworkMode = Literal["public", "no-network", "allowlist"]

_NAME_PART = r"[a-zA-Z0-9][a-zA-Z0-9._-]*"
_HOST_LABEL = r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?"
_MEGABYTES = {"K": 1 / 1024, "M": 1, "G": 1024}


def _check_host(entry: str) -> str:
    host = entry.strip().lower().rstrip(".")
    if not re.fullmatch(rf"(\*\.)?{_HOST_LABEL}(\.{_HOST_LABEL})*", host):
        try:
            ip_network(host)
        except ValueError:
            raise ValueError("give a host name, *.suffix, IP address or CIDR range") from None
    return host


def _megabytes(key: str, size: str) -> int:
    match = re.fullmatch(r"(\d{1,20}(?:\.\d*)?|\.\d+)\s*([KMG])", size.strip().upper())
    if not match:
        raise ValueError(f'{key} = "{size}" is not a size such as "512M" or "2G"')
    return int(float(match[1]) * _MEGABYTES[match[2]])


class ConfigTable(BaseModel):
    """A table of ``task.toml``. Harbor ignores unknown keys; they are kept so as to be reported."""

    model_config = ConfigDict(extra="allow", frozen=True, defer_build=True)


class NetworkTable(ConfigTable):
    network_mode: NetworkMode | None = None
    allowed_hosts: list[Annotated[str, AfterValidator(_check_host)]] | None = None

    @model_validator(mode="after")
    def _hosts_need_an_allowlist(self) -> Self:
        if self.allowed_hosts and self.network_mode != "allowlist":
            raise ValueError('allowed_hosts needs network_mode = "allowlist"')
        return self


class Author(ConfigTable):
    name: str
    email: str | None = None


class Package(ConfigTable):
    name: str
    version: str | None = Field(default=None, min_length=1)
    description: str = ""
    authors: list[Author] = []
    keywords: list[str] = []

    @field_validator("name")
    @classmethod
    def _is_org_and_name(cls, name: str) -> str:
        if not re.fullmatch(f"{_NAME_PART}/{_NAME_PART}", name) or ".." in name:
            raise ValueError('write it as "org/name", in letters, digits, dots, - and _')
        return name


class Healthcheck(ConfigTable):
    command: str
    interval_sec: float = 5
    timeout_sec: float = 30
    start_period_sec: float = 0
    start_interval_sec: float = 5
    retries: int = 3


class Tpu(ConfigTable):
    type: str = Field(min_length=1)
    topology: str = Field(pattern=r"^\s*[1-9]\d*(x[1-9]\d*)+\s*$")


class McpServer(ConfigTable):
    name: str
    transport: Literal["stdio", "sse", "streamable-http", "http"] = "sse"
    url: str | None = None
    command: str | None = None
    args: list[str] = []
    headers: dict[str, str] = {}

    @model_validator(mode="after")
    def _can_be_reached(self) -> Self:
        needed = "command" if self.transport == "stdio" else "url"
        if not getattr(self, needed):
            raise ValueError(f'the transport "{self.transport}" needs a {needed}')
        return self


class Environment(NetworkTable):
    network_mode: NetworkMode = "public"
    build_timeout_sec: float = 600
    docker_image: str | None = None
    os: Annotated[Literal["linux", "windows"], BeforeValidator(lambda os: str(os).lower())] = (
        "linux"
    )
    cpus: float | None = Field(default=None, allow_inf_nan=False)
    memory_mb: int | None = None
    storage_mb: int | None = None
    gpus: int | None = None
    gpu_types: list[str] | None = None
    tpu: Tpu | None = None
    mcp_servers: list[McpServer] = []
    env: dict[str, str] = {}
    skills_dir: str | None = None
    healthcheck: Healthcheck | None = None
    workdir: str | None = None
    allow_internet: bool | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_older_sizes(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        data = dict(data)
        for key in ("memory", "storage"):
            size = data.pop(key, None)
            if isinstance(size, str):
                megabytes = _megabytes(key, size)
                if data.setdefault(f"{key}_mb", megabytes) != megabytes:
                    raise ValueError(f"{key} and {key}_mb disagree; keep only {key}_mb")
        return data

    @property
    def network(self) -> NetworkMode:
        """The baseline network mode, which ``allow_internet`` sets when nothing newer does."""
        newer = {"network_mode", "allowed_hosts"} & self.model_fields_set
        return "no-network" if self.allow_internet is False and not newer else self.network_mode


class AgentTable(NetworkTable):
    timeout_sec: float | None = None
    user: str | int | None = None


class CollectHook(ConfigTable):
    command: str
    service: str = "main"
    timeout_sec: float = 60
    user: str | int | None = None


class Verifier(NetworkTable):
    timeout_sec: float = 600
    env: dict[str, str] = {}
    user: str | int | None = None
    environment_mode: Literal["shared", "separate"] | None = None
    environment: Environment | None = None
    collect: list[CollectHook] = []

    @model_validator(mode="after")
    def _shared_has_no_environment(self) -> Self:
        if self.environment_mode == "shared" and self.environment:
            raise ValueError('a "shared" verifier cannot have its own [verifier.environment]')
        return self

    @property
    def mode(self) -> Literal["shared", "separate"] | None:
        return self.environment_mode or ("separate" if self.environment else None)


class SolutionTable(ConfigTable):
    env: dict[str, str] = {}


class Artifact(ConfigTable):
    source: str
    destination: str | None = None
    exclude: list[str] = []
    service: str | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_bare_path(cls, data: Any) -> Any:
        return {"source": data} if isinstance(data, str) else data

    @model_validator(mode="after")
    def _stays_inside(self) -> Self:
        if ".." in PurePosixPath(self.source).parts:
            raise ValueError('the source cannot contain ".."')
        if self.service not in (None, "main") and not re.match(r"/|[A-Za-z]:", self.source):
            raise ValueError("a source in another service must be an absolute path")
        if self.destination:
            path = PurePosixPath(self.destination)
            if path.is_absolute() or not path.parts or ".." in path.parts or "\\" in str(path):
                raise ValueError('the destination must be a relative path without ".." or "\\"')
            if str(path) == "manifest.json":
                raise ValueError("the destination manifest.json is reserved")
        return self


class StepTable(ConfigTable):
    name: str
    agent: AgentTable = Field(default_factory=AgentTable)
    verifier: Verifier = Field(default_factory=Verifier)
    min_reward: float | dict[str, float] | None = None
    healthcheck: Healthcheck | None = None
    artifacts: list[Artifact] = []

    @field_validator("name")
    @classmethod
    def _is_a_folder_name(cls, name: str) -> str:
        if not name or name.endswith((".", " ")) or re.search(r'[\x00-\x1f/\\<>:"|?*]', name):
            raise ValueError("use a plain folder name")
        return name


class TaskConfig(ConfigTable):
    schema_version: str = "1.4"
    task: Package | None = None
    metadata: dict[str, Any] = {}
    agent: AgentTable = Field(default_factory=AgentTable)
    verifier: Verifier = Field(default_factory=Verifier)
    environment: Environment = Field(default_factory=Environment)
    solution: SolutionTable = Field(default_factory=SolutionTable)
    source: str | None = None
    multi_step_reward_strategy: Literal["mean", "final"] | None = None
    steps: list[StepTable] = []
    artifacts: list[Artifact] = []

    @model_validator(mode="before")
    @classmethod
    def _read_older_version(cls, data: dict[str, Any]) -> dict[str, Any]:
        data = dict(data)
        if "version" in data:
            data.setdefault("schema_version", data.pop("version"))
        return data

    @field_validator("steps")
    @classmethod
    def _names_differ(cls, steps: list[StepTable]) -> list[StepTable]:
        names = {unicodedata.normalize("NFC", step.name).casefold() for step in steps}
        if len(names) < len(steps):
            raise ValueError("two steps have one name, or names that differ only in letter case")
        return steps

    def at(self, step: StepTable) -> Self:
        """The settings that hold during one step, as those of a task without steps."""
        own, shared = step.verifier, self.verifier
        mode = own.mode or shared.mode
        agent = {"timeout_sec": step.agent.timeout_sec, "user": step.agent.user}
        verifier = {
            "timeout_sec": own.timeout_sec,  # Harbor gives it its default, and never the task's.
            "user": shared.user if own.user is None else own.user,
            "env": {**shared.env, **own.env},
            "environment_mode": mode,
            "environment": (own.environment or shared.environment) if mode == "separate" else None,
            "collect": [*shared.collect, *own.collect],
        }
        agent = {key: value for key, value in agent.items() if value is not None}
        changes = {
            "agent": self.agent.model_copy(update=agent | _network_of(step.agent)),
            "verifier": shared.model_copy(update=verifier | _network_of(own)),
            "artifacts": [*self.artifacts, *step.artifacts],
            "steps": [],
        }
        return self.model_copy(update=changes)


def _network_of(phase: NetworkTable) -> dict[str, Any]:
    fields = {"network_mode": phase.network_mode, "allowed_hosts": phase.allowed_hosts}
    return fields if phase.network_mode else {}
