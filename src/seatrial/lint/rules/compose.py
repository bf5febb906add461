"""Rules about what a Compose task is allowed to do to its host, and about its sidecars."""

import os
import posixpath
from collections.abc import Iterator
from itertools import product
from pathlib import Path

from seatrial._util.tree import is_within, join
from seatrial.lint.facts.compose import MAIN, Mount, Service, as_list
from seatrial.lint.facts.sources import Place
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit, rule
from seatrial.task.config_file import FILE
from seatrial.task.folder import COMPOSE_FILE

_OTHER_NAMES = ("docker-compose.yml", "compose.yaml", "compose.yml")
_ENGINE_SOCKETS = ("docker.sock", "podman.sock", "containerd.sock")


@rule("format", "warning")
def misnamed_compose_file(stage: Stage) -> Iterator[Hit]:
    """A Compose file has a name that Harbor does not read, so its services never start.

    One that the Dockerfile or the instruction names is taken for the task's own data.

    Bad `environment/docker-compose.yml`:

        services:
          store:
            image: redis:7.4

    Good `environment/docker-compose.yml`, missing.
    """
    for folder, name in product(("environment", "tests"), _OTHER_NAMES):
        if f"{folder}/{name}" in stage.sources and f"{folder}/{COMPOSE_FILE}" not in stage.sources:
            dockerfile = stage.sources.read(f"{folder}/Dockerfile")
            if name not in stage.told.text + (dockerfile.text if dockerfile else ""):
                message = f"Harbor does not read {name}, so its services never start."
                yield Hit(Place(f"{folder}/{name}", 1), "", message, f"Rename it {COMPOSE_FILE}.")


@rule("verifier", "warning")
def compose_privileged(stage: Stage) -> Iterator[Hit]:
    """A Compose service, or one of its hooks, is privileged or has the host's Docker socket.

    An agent that reaches it controls the host, and with it the reward. It is an error for `main`,
    where the agent runs.

    Bad `environment/docker-compose.yaml`:

        services:
          database:
            image: postgres:17
            privileged: true

    Good `environment/docker-compose.yaml`, missing.
    """
    for service in stage.services:
        severity: Severity | None = "error" if service is stage.compose.main else None
        settings = service.settings
        parts = [settings, *as_list(settings.get("post_start")), *as_list(settings.get("pre_stop"))]
        if any(isinstance(p, dict) and p.get("privileged") in (True, "true") for p in parts):
            message = f"The service {service.name} is privileged, so it controls the host."
            place = service.place("privileged")
            yield Hit(place, service.name, message, "Remove privileged.", severity)
        for mount in filter(_is_engine_socket, service.mounts()):
            message = f"The service {service.name} has {mount.source}, so it controls the host."
            advice = "Remove that mount. Making it read-only does not help."
            yield Hit(service.place(mount.source), service.name, message, advice, severity)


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
    for service in stage.services:
        capabilities = as_list(service.settings.get("cap_add"))
        if added := [name for name in capabilities if isinstance(name, str)]:
            message = f"The service {service.name} is given {', '.join(added)}."
            advice = "Keep only what the task needs."
            yield Hit(service.place("cap_add"), service.name, message, advice)


@rule("verifier", "warning", merges=True)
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
        if not mount.is_read_only and not _is_engine_socket(mount):
            doing = f"can write to {mount.source} on the host"
            yield _mount_hit(service, mount, doing, "Add :ro, or use a volume.")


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
        if path is None or _leads_out(stage, path):
            doing = f"mounts {mount.source}, which is outside the task"
            yield _mount_hit(service, mount, doing, "Keep the files in the task.")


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
    for service, mount in _mounts(stage):
        path = _host_path(stage, service, mount)
        if path and path.is_relative_to(stage.task.path.resolve()) and _leads_out(stage, path):
            doing = f"mounts {mount.source}, a link out of the task"
            yield _mount_hit(service, mount, doing, "Put a copy in its place.")


@rule("verifier", "warning")
def compose_writable_evidence(stage: Stage) -> Iterator[Hit]:
    """An artifact of a sidecar lies in a volume that the agent can write to.

    The agent can forge it without using the service.

    Bad `task.toml`:

        artifacts = [{ source = "/data/ledger.db", service = "ledger" }]

    Bad `environment/docker-compose.yaml`:

        services:
          main: {volumes: ["state:/mnt/state"]}
          ledger: {build: ledger, volumes: ["state:/data"]}

    Good `environment/docker-compose.yaml`:

        services:
          main: {volumes: ["state:/mnt/state:ro"]}
          ledger: {build: ledger, volumes: ["state:/data"]}
    """
    if not (main := stage.compose.main):
        return
    writable = {mount.source: mount for mount in main.mounts() if not mount.is_read_only}
    for service in stage.compose.sidecars:
        paths = [join("/", a.source) for a in stage.artifacts if a.service == service.name]
        for path, mount in product(paths, service.mounts()):
            if is_within(path, mount.target) and (own := writable.get(mount.source)):
                message = f"The agent can write {service.name}'s artifact {path}, in {own.target}."
                advice = "Add :ro, or take that volume from main."
                yield Hit(main.place(own.source), path, message, advice)


@rule("verifier", "error")
def compose_unreachable_service(stage: Stage) -> Iterator[Hit]:
    """A service is named that does not exist, or a separate verifier calls one of the agent's.

    The tests then never see what the agent did there. It is a warning when the verifier has a
    service of that name, which is a fresh one.

    Bad `task.toml`:

        artifacts = [{ source = "/data/ledger.db", service = "ledger" }]

    Good `environment/docker-compose.yaml`:

        services:
          ledger: {build: ledger}
    """
    known = [MAIN, *(service.name for service in stage.compose.sidecars)]
    named = [a.service for a in stage.artifacts] + [hook.service for hook in stage.hooks]
    for name in named if stage.compose.is_whole else ():
        if name and name not in known:
            lines = enumerate(stage.config_text.split("\n"), 1)
            line = next((n for n, text in lines if "service" in text and name in text), None)
            message = f"The task collects from the service {name}, but has none of that name."
            yield Hit(Place(FILE, line), name, message, f"Name one of: {', '.join(known)}.")
    for service in stage.compose.services if stage.compose.is_whole else ():
        for name in service.needs:
            if name not in known:
                message = f"{service.name} depends on {name}, but no service has that name."
                yield Hit(service.place(name), name, message, f"Name one of: {', '.join(known)}.")
    if stage.task.verifier_environment(stage.step):
        yield from _calls_by_separate_verifier(stage)


def _calls_by_separate_verifier(stage: Stage) -> Iterator[Hit]:
    own = stage.verifier_compose
    advice = "Export its state with a [[verifier.collect]] hook, and declare that as its artifact."
    for fact in stage.seen.of("port", "route", "url") if own.is_whole else ():
        host = fact.value if fact.kind == "url" else fact.how
        if host in stage.compose.hosts and host in own.hosts:
            message = f"The separate verifier calls a fresh {host}, not the one the agent used."
            yield Hit(fact.place, host, message, advice, "warning")
        elif host in stage.compose.hosts:
            message = f"The tests call {host}, which a separate verifier cannot reach."
            yield Hit(fact.place, host, message, advice)


def _is_engine_socket(mount: Mount) -> bool:
    return posixpath.basename(mount.source.rstrip("}")) in _ENGINE_SOCKETS


def _mounts(stage: Stage) -> list[tuple[Service, Mount]]:
    """Those of the host's files."""
    return [(s, mount) for s in stage.services for mount in s.mounts() if mount.is_bind]


def _host_path(stage: Stage, service: Service, mount: Mount) -> Path | None:
    """None for a path that depends on the host's variables."""
    path = service.path_of(mount.source)
    return Path(os.path.normpath(stage.task.path.resolve() / path)) if path else None


def _leads_out(stage: Stage, path: Path) -> bool:
    return not Path(os.path.realpath(path)).is_relative_to(stage.task.path.resolve())


def _mount_hit(service: Service, mount: Mount, doing: str, advice: str) -> Hit:
    message = f"The service {service.name} {doing}."
    return Hit(service.place(mount.source), mount.source, message, advice)
