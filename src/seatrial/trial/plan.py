"""What a task asks of a trial, and whether Seatrial can give it."""

from dataclasses import dataclass

from seatrial.engines.protocol import SandboxOptions
from seatrial.settings import Settings
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.config import NetworkTable
from seatrial.task.folder import EnvironmentDefinition
from seatrial.trial.faults import unsupported
from seatrial.trial.variables import HostVariables, definitions_of

_USE_HARBOR = "Hand it to Harbor with `--agent harbor:NAME`, such as harbor:oracle."


@dataclass(frozen=True)
class Network:
    """Whether one container is connected: between phases, and in each phase."""

    baseline: bool
    agent: bool
    verifier: bool


def require_runnable(task: TaskFolder) -> None:
    if any(definition.config.os != "linux" for definition in definitions_of(task)):
        raise unsupported(f"task.toml: Seatrial runs only Linux containers. {_USE_HARBOR}")
    if any(definition.config.tpu for definition in definitions_of(task)):
        raise unsupported(
            f"task.toml: Seatrial cannot provide a tpu. {_USE_HARBOR} "
            'Name an environment that has one, as in --harbor-args "--env gke".'
        )


def require_shell_is_enough(task: TaskFolder) -> None:
    """Refuse a model that would lack what the task gives its agents. A script needs none of it."""
    environment = task.config.environment
    # Harbor loads a trajectory only before the first step.
    first = (
        task.step_path(task.whole.config.steps[0]) if isinstance(task, StepFolder) else task.path
    )
    given = {
        "the mcp_servers in task.toml": environment.mcp_servers,
        "the skills_dir in task.toml": environment.skills_dir,
        "the earlier conversation in trajectory.json": (first / "trajectory.json").is_file(),
    }
    if missed := [name for name, value in given.items() if value]:
        raise unsupported(
            f"Seatrial's model agent has only a shell, and cannot use {' or '.join(missed)}. "
            "Hand it to Harbor with `--agent harbor:NAME`, such as harbor:claude-code."
        )


def network_for(task: TaskFolder, definition: EnvironmentDefinition, settings: Settings) -> Network:
    def connected(phase: NetworkTable | None) -> bool:
        table = phase if phase and phase.network_mode else definition.config
        mode = definition.config.network if table is definition.config else table.network_mode
        # An empty allowlist allows nothing, which is easy to enforce.
        if mode == "allowlist" and table.allowed_hosts and settings.network != "none":
            raise unsupported(
                "task.toml: Seatrial cannot enforce a network allowlist, and will not give a task "
                f"more than it asks for. {_USE_HARBOR} Or cut the network off with --network none."
            )
        return mode == "public" and settings.network != "none"

    agent, verifier = task.config.agent, task.config.verifier
    return Network(baseline=connected(None), agent=connected(agent), verifier=connected(verifier))


def connections(
    task: TaskFolder, definition: EnvironmentDefinition, settings: Settings, *, for_agent: bool
) -> set[bool]:
    """Each state of the network that a container will be in, over all the steps that it serves."""
    states = set()
    for stage in task.stages:
        network, separate = network_for(stage, definition, settings), stage.verifier_environment()
        states |= {network.baseline, network.agent if for_agent else network.verifier}
        if for_agent and separate:
            network_for(stage, separate, settings)  # Refuse now, not after the agent's work.
        elif for_agent:
            states.add(network.verifier)
    return states


def resources_of(
    definition: EnvironmentDefinition, variables: HostVariables, notes: list[str]
) -> SandboxOptions:
    """What a container is given, apart from a network."""
    config = definition.config
    env = variables.fill(config.env, notes)
    return SandboxOptions(env, config.cpus, config.memory_mb, config.storage_mb, config.gpus)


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
