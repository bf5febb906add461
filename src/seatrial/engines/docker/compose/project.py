"""A Compose task made ready to start: its file read and checked, and its images built."""

import json
import time
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from seatrial._util.cancel import Cancel
from seatrial._util.files import origin_of, read_text
from seatrial._util.hashes import hash_entries, hash_text
from seatrial._util.tree import Entry, TooLargeError, join, read_tree
from seatrial.engines.docker.compose.access import (
    HostAccess,
    host_accesses,
    is_of_the_task,
    require_consent,
)
from seatrial.engines.docker.compose.model import (
    MAIN,
    Model,
    literal,
    read_model,
    replace_log_mounts,
    variables_of,
)
from seatrial.engines.protocol import (
    BuildError,
    Image,
    ImageSource,
    ProjectSource,
    UnsupportedError,
    Wiring,
)
from seatrial.task.compose import demands_of

COPIED = "seatrial-copy:"
"""Starts a mount's source once the task's files are read. The number of the copy follows."""

# Ports and fixed names would clash between trials. The rest has done its work by now.
_DROPPED = ("ports", "build", "develop", "profiles", "env_file", "label_file")
_NEEDS_BUILDKIT = ("additional_contexts", "entitlements", "privileged", "secrets", "ssh")


@dataclass(frozen=True)
class Project(Image):
    """What is left out of its ``repr``, which keys caches, may hold secrets. The ID covers it."""

    model: Model = field(default_factory=dict, repr=False, compare=False)
    copies: tuple[Entry, ...] = field(default=(), repr=False, compare=False)
    """The task's files that services mount."""
    secrets: Mapping[str, str] = field(default_factory=dict, repr=False, compare=False)
    """The variables that secrets and configs are made from."""
    timeout: float | None = None

    @property
    def is_idle(self) -> bool:
        return False

    @property
    def wiring(self) -> Wiring:
        services = self.model["services"]
        main, hosts = services[MAIN], []
        for name in sorted(services.keys() - {MAIN}):
            networks = filter(None, services[name].get("networks", {}).values())
            hosts += [name, *(alias for joined in networks for alias in joined.get("aliases", []))]
        lenders = [
            services.get(name.partition(":")[0], {}) for name in main.get("volumes_from", [])
        ]
        mounts = [
            literal(mount["target"])
            for service in (main, *lenders)
            for mount in service.get("volumes", [])
            if mount["type"] != "bind" or mount["source"].startswith(COPIED)
        ]
        return Wiring(tuple(hosts), tuple(mounts), tuple(main.get("environment", {})))


def build_project(
    program: Sequence[str],
    source: ProjectSource,
    allowed: Collection[str],
    build: Callable[[ImageSource], Image],
    cancel: Cancel,
) -> Project:
    model = allowed_model(program, source, allowed, cancel)
    _locate_outside_contexts(model, source.task)
    image = _build_services(model, source.main, build)[MAIN]
    copies, secrets = _take_copies(model, source.task), _take_secrets(model, source)
    _make_repeatable(model)
    digest = hash_text(json.dumps([model, hash_entries(copies), secrets], sort_keys=True))
    main = model["services"][MAIN]
    entrypoint = image.entrypoint if main.get("entrypoint") is None else main["entrypoint"]
    return Project(
        id=digest,
        user=main.get("user") or image.user,
        workdir=literal(main.get("working_dir", "")) or image.workdir,
        entrypoint=tuple(entrypoint),
        model=model,
        copies=tuple(copies),
        secrets=secrets,
        timeout=source.main.timeout,
    )


def allowed_model(
    program: Sequence[str], source: ProjectSource, allowed: Collection[str], cancel: Cancel
) -> Model:
    """Raises `UnsupportedError` if the project reaches the host in a way that is not allowed."""
    outside = demands_of(source.main.context, source.task).outside
    require_consent((HostAccess(key, f"{key} reads {path}") for key, path in outside), allowed)
    model = read_model(program, source, cancel)
    replace_log_mounts(model)
    require_consent(host_accesses(model, source.task), allowed)
    return model


def mounts_of(model: Model) -> Iterator[tuple[Model, str]]:
    """Each table that names a path on the host, with the key that holds the path."""
    for service in model["services"].values():
        yield from ((m, "source") for m in service.get("volumes", []) if m["type"] == "bind")
    for kind in ("configs", "secrets"):
        yield from ((item, "file") for item in model.get(kind, {}).values() if "file" in item)


def _locate_outside_contexts(model: Model, task: Path) -> None:
    """A snapshot holds only the task, so a context outside it is read where it is."""
    for build in filter(None, (service.get("build") for service in model["services"].values())):
        if not is_of_the_task(build["context"], task):
            build["context"] = str(origin_of(Path(build["context"])))


def _build_services(
    model: Model, main: ImageSource, build: Callable[[ImageSource], Image]
) -> dict[str, Image]:
    """Those with a Dockerfile come first, since another service may name what they build."""
    services, started = model["services"], time.monotonic()
    if main.prebuilt and services[MAIN].get("image") == main.prebuilt:
        services[MAIN].pop("build", None)
    images: dict[str, Image] = {}
    tagged: dict[str, Image] = {}
    for name in sorted(services, key=lambda name: "build" not in services[name]):
        service, tag = services[name], services[name].get("image", "")
        left = main.timeout and max(main.timeout - (time.monotonic() - started), 0.001)
        source = ImageSource(main.context, timeout=left, platform=_take_platform(service))
        if "build" in service:
            images[name] = tagged[tag] = _build_service(name, service["build"], source, build)
        else:
            images[name] = tagged.get(tag) or build(replace(source, prebuilt=tag))
        service.update(image=images[name].id, pull_policy="never")
        if images[name].platform:
            service["platform"] = images[name].platform
    return images


def _take_platform(service: Model) -> str | None:
    """Of several that are built, Compose runs the daemon's own."""
    built = service.get("build", {}).get("platforms", [])
    return service.pop("platform", None) or (built[0] if len(built) == 1 else None)


def _build_service(
    name: str, table: Model, common: ImageSource, build: Callable[[ImageSource], Image]
) -> Image:
    if key := next((key for key in _NEEDS_BUILDKIT if table.get(key)), None):
        raise UnsupportedError(
            f"Seatrial cannot build {name} with build.{key}. Build that image yourself and name "
            "it in `image:`, or hand the task to Harbor with `--agent harbor:NAME`."
        )
    context, inline = Path(literal(table["context"])), table.get("dockerfile_inline")
    file = None if inline else context / literal(table.get("dockerfile", "Dockerfile"))
    if not (file.is_file() if file else context.is_dir()):
        raise BuildError(
            f"The service {name} is built from {file or context}, which is missing. Add it"
            + (", or name an image in [environment].docker_image." if name == MAIN else ".")
        )
    given = {key: value for key, value in table.get("args", {}).items() if value is not None}
    source = replace(
        common,
        context=context,
        dockerfile_path=file,
        dockerfile=read_text(file) if file else literal(str(inline)),
        arguments=tuple((key, literal(value)) for key, value in sorted(given.items())),
        target=table.get("target"),
        network=table.get("network") if table.get("network") in ("host", "none") else None,
    )
    try:
        return build(source)
    except BuildError as error:
        error.file, error.line = file, error.line if file else None
        raise


def _take_copies(model: Model, task: Path) -> list[Entry]:
    """A trial mounts a copy, so it cannot change the task, and the daemon need not see our disk."""
    numbers: dict[Path, int] = {}
    entries: list[Entry] = []
    for table, key in mounts_of(model):
        if not is_of_the_task(table[key], task):
            home = table[key].partition("/~")[2]
            table[key] = str(Path(f"~{home}").expanduser()) if "/~" in table[key] else table[key]
            table[key] = str(origin_of(Path(table[key])))
            continue
        path = Path(literal(table[key])).resolve()
        if path not in numbers:
            numbers[path] = len(numbers)
            entries += [e._replace(path=join(str(numbers[path]), e.path)) for e in _read(path)]
        table[key] = f"{COPIED}{numbers[path]}"
    return entries


def _read(path: Path) -> list[Entry]:
    try:
        return read_tree(path) if path.exists() else [Entry(".", "dir", mode=0o755)]
    except TooLargeError as error:
        raise BuildError(f"The mount {error} COPY it into the service's image.") from error


def _take_secrets(model: Model, source: ProjectSource) -> dict[str, str]:
    """Compose reads these from its own variables, so each gets a name that can do no harm."""
    variables, secrets = variables_of(source), dict[str, str]()
    for kind in ("configs", "secrets"):
        for name, item in model.get(kind, {}).items():
            if variable := item.get("environment"):
                if variable not in variables:
                    raise BuildError(
                        f"{kind}.{name} is the variable {variable}, which has no value here. "
                        f"Set it in [environment].env, or pass it on with --allow-env {variable}."
                    )
                item["environment"] = f"SEATRIAL_SECRET_{len(secrets)}"
                secrets[item["environment"]] = variables[variable]
    return secrets


def _make_repeatable(model: Model) -> None:
    """Remove whatever two trials at once could not both have."""
    model.pop("name", None)
    for kind in ("networks", "volumes", "configs", "secrets"):
        for item in model.get(kind, {}).values():
            if not item.get("external"):
                item.pop("name", None)
    for service in model["services"].values():
        for key in _DROPPED:
            service.pop(key, None)
        if alias := service.pop("container_name", None):
            for name, joined in service.get("networks", {}).items():
                aliases = [*(joined or {}).get("aliases", []), alias]
                service["networks"][name] = {**(joined or {}), "aliases": aliases}
