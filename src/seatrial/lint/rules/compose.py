"""Rules about what a Compose task is allowed to do to its host."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from seatrial.lint.facts.compose import Mount, Service, as_list, compose_files
from seatrial.lint.facts.stage import Stage
from seatrial.lint.rule import Hit, rule


@rule("verifier", "warning")
def compose_privileged(stage: Stage) -> Iterator[Hit]:
    """A Compose service, or one of its hooks, is privileged.

    An agent that reaches it controls the host, and with it the reward.

    Bad `environment/docker-compose.yaml`:

        services:
          main:
            privileged: true

    Good `environment/docker-compose.yaml`, missing.
    """
    for service in _services(stage):
        hooks = [
            hook
            for key in ("post_start", "pre_stop")
            for hook in as_list(service.settings.get(key))
        ]
        if any(
            isinstance(part, dict) and part.get("privileged") in (True, "true")
            for part in (service.settings, *hooks)
        ):
            message = f"The service {service.name} is privileged, so it controls the host."
            yield Hit(service.place("privileged"), service.name, message, "Remove privileged.")


@rule("verifier", "warning")
def compose_additional_capabilities(stage: Stage) -> Iterator[Hit]:
    """A Compose service is given extra Linux capabilities.

    Some let a process leave its container, and many sandboxes refuse them.

    Bad `environment/docker-compose.yaml`:

        services:
          main:
            cap_add: [SYS_ADMIN]

    Good `environment/docker-compose.yaml`, missing.
    """
    for service in _services(stage):
        if added := [
            name for name in as_list(service.settings.get("cap_add")) if isinstance(name, str)
        ]:
            message = f"The service {service.name} is given {', '.join(added)}."
            yield Hit(
                service.place("cap_add"), service.name, message, "Keep only what the task needs."
            )


@rule("verifier", "warning")
def compose_writable_bind_mount(stage: Stage) -> Iterator[Hit]:
    """A Compose service can write to a folder of the host.

    One trial can then change the task for the next.

    Bad `environment/docker-compose.yaml`:

        services:
          main:
            volumes: ["./data:/data"]

    Good `environment/docker-compose.yaml`:

        services:
          main:
            volumes: ["./data:/data:ro"]
    """
    for service, mount in _mounts(stage):
        if not mount.is_read_only:
            message = f"The service {service.name} can write to {mount.source} on the host."
            yield Hit(
                service.place(mount.source), mount.source, message, "Add :ro, or use a volume."
            )


@rule("reproducibility", "warning")
def compose_external_bind_mount(stage: Stage) -> Iterator[Hit]:
    """A Compose service mounts a path from outside the task.

    Another machine will not have it, or will have something else there.

    Bad `environment/docker-compose.yaml`:

        services:
          main:
            volumes: ["/srv/data:/data:ro"]

    Good `environment/docker-compose.yaml`:

        services:
          main:
            volumes: ["./data:/data:ro"]
    """
    for service, mount in _mounts(stage):
        path = _host_path(stage, service, mount)
        if path is None or not Path(os.path.realpath(path)).is_relative_to(
            stage.task.path.resolve()
        ):
            message = (
                f"The service {service.name} mounts {mount.source}, which is outside the task."
            )
            yield Hit(
                service.place(mount.source), mount.source, message, "Keep the files in the task."
            )


@rule("reproducibility", "warning")
def compose_symlink_bind_mount(stage: Stage) -> Iterator[Hit]:
    """A Compose service mounts a path of the task that leads out of it through a link.

    The task looks self-contained, but gives its container files of the host.

    Bad `environment/docker-compose.yaml`:

        services:
          main:
            volumes: ["./data:/data:ro"]

    Bad `environment/data`, a link to `/srv`.

    Good `environment/data`, missing.
    """
    root = stage.task.path.resolve()
    for service, mount in _mounts(stage):
        path = _host_path(stage, service, mount)
        if (
            path
            and path.is_relative_to(root)
            and not Path(os.path.realpath(path)).is_relative_to(root)
        ):
            message = f"The service {service.name} mounts {mount.source}, a link out of the task."
            yield Hit(
                service.place(mount.source), mount.source, message, "Put a copy in its place."
            )


def _services(stage: Stage) -> list[Service]:
    return [service for file in compose_files(stage) for service in file.services]


def _mounts(stage: Stage) -> list[tuple[Service, Mount]]:
    return [(service, mount) for service in _services(stage) for mount in service.mounts()]


def _host_path(stage: Stage, service: Service, mount: Mount) -> Path | None:
    """None for a path that depends on the host's variables."""
    source = re.sub(r"^\$\{?CONTEXT_DIR\}?", ".", mount.source)
    source = re.sub(r"\$\{\w+:?-([^}]*)\}", r"\1", source)
    folder = (stage.task.path.resolve() / service.file.name).parent
    return None if source.startswith(("$", "~")) else Path(os.path.normpath(folder / source))
