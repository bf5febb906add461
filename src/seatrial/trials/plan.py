"""What a task asks of a trial, and whether Seatrial can give it."""

from dataclasses import dataclass

from seatrial.settings import Settings
from seatrial.task.config import NetworkMode
from seatrial.task.folder import COMPOSE_FILE, EnvironmentDefinition, TaskFolder
from seatrial.trials.faults import unsupported

_USE_HARBOR = "Run it with `harbor run`."


@dataclass(frozen=True)
class Network:
    """Whether one container is connected: between phases, and in each phase."""

    baseline: bool
    agent: bool
    verifier: bool


def require_runnable(task: TaskFolder) -> None:
    if task.config.steps:
        raise unsupported(f"task.toml: Seatrial cannot run multi-step tasks yet. {_USE_HARBOR}")
    for definition in filter(None, (task.environment, task.verifier_environment())):
        if definition.uses_compose:
            file = f"{definition.context.name}/{COMPOSE_FILE}"
            raise unsupported(f"{file}: Seatrial cannot run Compose tasks yet. {_USE_HARBOR}")
        if definition.config.os != "linux":
            raise unsupported(f"task.toml: Seatrial runs only Linux containers. {_USE_HARBOR}")


def network_for(task: TaskFolder, definition: EnvironmentDefinition, settings: Settings) -> Network:
    def connected(override: NetworkMode | None) -> bool:
        mode = override or definition.config.network
        if mode == "allowlist" and settings.network != "none":
            raise unsupported(
                "task.toml: Seatrial cannot enforce a network allowlist, and will not give a task "
                f"more than it asks for. Cut the network off with --network none. Or: {_USE_HARBOR}"
            )
        return mode == "public" and settings.network != "none"

    config = task.config
    return Network(*map(connected, (None, config.agent.network_mode, config.verifier.network_mode)))


def limits_of(task: TaskFolder, settings: Settings) -> dict[str, str | float]:
    """The resources and timeouts that are set. Scores move with them."""
    config = task.config
    limits = {
        **config.environment.model_dump(include={"cpus", "memory_mb", "storage_mb", "gpus"}),
        "agent.timeout_sec": config.agent.timeout_sec,
        "verifier.timeout_sec": config.verifier.timeout_sec,
        "network": "no-network" if settings.network == "none" else config.environment.network,
    }
    return {key: value for key, value in limits.items() if value is not None}
