"""Which parts of a Compose project reach the host, and so need the user's consent."""

import re
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from seatrial._util.files import is_inside
from seatrial.engines.docker.compose.model import Model, literal
from seatrial.engines.protocol import UnsupportedError

# A list of what is harmless, so that a key of a later Compose is refused until we know it.
_HARMLESS = re.compile(
    r"x-.*|attach|build|cap_drop|command|configs|container_name|cpu_(count|percent|period|quota)"
    r"|cpu_shares|cpus|cpuset|depends_on|deploy|develop|dns|dns_opt|dns_search|domainname"
    r"|entrypoint|env_file|environment|expose|extra_hosts|gpus|group_add|healthcheck|hostname|image"
    r"|init|label_file|labels|links|logging|mac_address|mem_(limit|reservation|swappiness)"
    r"|memswap_limit|networks|pids_limit|platform|ports|profiles|pull_policy|read_only|restart"
    r"|scale|secrets|shm_size|stdin_open|stop_(grace_period|signal)|sysctls|tmpfs|tty|ulimits|user"
    r"|volumes|working_dir|post_start|pre_stop"
)
_HARMLESS_VALUES = {
    "network_mode": r"none|bridge|default|service:.*",
    "ipc": r"none|private|shareable|service:.*",
    "pid": r"service:.*",
    "cgroup": r"private",
    "volumes_from": r"(?!container:).*",
    "security_opt": r"no-new-privileges([:=]true)?",
}


class HostAccess(NamedTuple):
    key: str
    """What the user lists in ``allow_compose`` to allow it."""
    what: str


def require_consent(accesses: Iterable[HostAccess], allowed: Collection[str]) -> None:
    if refused := [access for access in accesses if access.key not in allowed]:
        keys = ",".join(dict.fromkeys([*allowed, *(access.key for access in refused)]))
        raise UnsupportedError(
            f"It asks for access to your machine: {'; '.join(r.what for r in refused)}. "
            f"If you have read the task and trust it, set SEATRIAL_ALLOW_COMPOSE={keys}."
        )


def is_of_the_task(path: str, task: Path) -> bool:
    # Compose is given no HOME, so it takes ~ for the name of a folder.
    has_home = any(part.startswith("~") for part in Path(path).parts)
    return Path(path).is_absolute() and not has_home and is_inside(Path(literal(path)), task)


def host_accesses(model: Model, task: Path) -> Iterator[HostAccess]:
    for name, service in model["services"].items():
        for key, what in _accesses_of(service, task):
            yield HostAccess(key, f"{name} has {what}")
    for kind, driver in (("networks", "bridge"), ("volumes", "local")):
        for name, item in model.get(kind, {}).items():
            if item.get("external"):
                yield HostAccess("external", f"{kind}.{name} is external")
            elif item.get("driver", driver) != driver or _has_options(item):
                yield HostAccess("driver", f"{kind}.{name} sets its driver or its options")
    for kind in ("configs", "secrets"):
        for name, item in model.get(kind, {}).items():
            if "file" in item and not is_of_the_task(item["file"], task):
                yield HostAccess("volumes", f"{kind}.{name} is the file {item['file']}")


def _has_options(item: Model) -> bool:
    options = item.get("driver_opts") or {}
    is_memory = options.get("type") == "tmpfs" and "bind" not in options.get("o", "")
    return bool(options) and not (is_memory and options.get("device") == "tmpfs")


def _accesses_of(service: Model, task: Path) -> Iterator[HostAccess]:
    for key, value in service.items():
        if value and not _is_harmless(key, value):
            yield HostAccess(key, f"{key}: {_shown(value)}")
    for mount in service.get("volumes", []):
        is_copied = mount["type"] == "bind" and is_of_the_task(mount["source"], task)
        if mount["type"] not in ("volume", "tmpfs") and not is_copied:
            yield HostAccess("volumes", f"a mount of {mount.get('source')}")
    if any(h.get("privileged") for key in ("post_start", "pre_stop") for h in service.get(key, [])):
        yield HostAccess("privileged", "a privileged hook")
    if build := service.get("build"):
        for path in (build["context"], str(Path(build["context"], build.get("dockerfile", "")))):
            if not is_of_the_task(path, task):
                yield HostAccess("build", f"a build that reads {path}")
                break
        if build.get("network") == "host":
            yield HostAccess("network_mode", "a build on the host's network")


def _is_harmless(key: str, value: Any) -> bool:
    if pattern := _HARMLESS_VALUES.get(key):
        return all(
            re.fullmatch(pattern, v) for v in (value if isinstance(value, list) else [value])
        )
    return bool(_HARMLESS.fullmatch(key))


def _shown(value: Any) -> str:
    text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
    return "true" if value is True else text[:100]
