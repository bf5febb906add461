"""Building and pulling images, each cached under a tag made from its content."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import docker
from docker.errors import ImageNotFound

from seatrial._util.cancel import Cancel
from seatrial._util.files import read_text
from seatrial._util.hashes import hash_tree
from seatrial.cache.usage import image_record, mark_used, record_image
from seatrial.engines.build.plain_steps import StageState, lower, needs_buildkit
from seatrial.engines.docker import buildx, classic
from seatrial.engines.docker.client import reporting
from seatrial.engines.docker.downloads import require_own_network
from seatrial.engines.docker.events import follow
from seatrial.engines.protocol import BuildError, Image, ImageSource
from seatrial.settings import Settings
from seatrial.task.dockerfile import Instruction, base_images, needed_steps, parse_dockerfile
from seatrial.task.ignore import dockerignore

REPOSITORY = "seatrial-cache"

_FIRST_WITH_HEREDOCS = 23


def build_image(
    api: docker.APIClient, source: ImageSource, settings: Settings, cancel: Cancel
) -> Image:
    def base(name: str, line: int | None) -> dict[str, Any]:
        return _inspect(api, name) or _pull(api, name, line, source, settings, cancel)

    if source.prebuilt:
        return _describe(base(source.prebuilt, None))
    text = source.dockerfile or read_text(source.context / "Dockerfile")
    steps = _needed(parse_dockerfile(text), source)
    names = base_images(steps, dict(source.arguments))
    bases = {name: base(name, line) for name, line in names.items()}
    parts = [details["Id"] for details in bases.values()]
    parts.append(hash_tree(source.context, dockerignore(source.context)))
    # An ignore file may leave the Dockerfile out of the above.
    parts.append(repr((steps, source.arguments, source.network)))
    tag = f"{REPOSITORY}:{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:32]}"
    mark_used(settings.cache_dir, image_record(settings.cache_dir, tag))
    if not (details := _inspect(api, tag)):
        network = "none" if settings.build_network == "none" else source.network
        source = replace(source, dockerfile=text, network=network or settings.build_network)
        require_own_network(steps, source)
        with reporting("describe itself"):
            version = api.version()
        if _suits_buildx(text, steps, version, settings):
            buildx.build(source, steps, tag, cancel)
        else:
            source = classic.with_platform(source, steps, version["Arch"])
            steps = lower(steps, lambda name: _stage(bases.get(name, {})), dict(source.arguments))
            classic.build(source, steps, tag, cancel)
        details = base(tag, None)
        inherited = max((image["Size"] for image in bases.values()), default=0)
        record_image(settings.cache_dir, tag, details["Size"] - inherited)
    return _describe(details)


def _needed(instructions: Sequence[Instruction], source: ImageSource) -> list[Instruction]:
    try:
        return needed_steps(instructions, dict(source.arguments), source.target)
    except KeyError:
        raise BuildError(f"It has no stage {source.target}. Correct build.target.") from None


def _suits_buildx(
    text: str, steps: Sequence[Instruction], version: dict[str, Any], settings: Settings
) -> bool:
    """The classic builder starts sooner, so it has whatever it can build as it stands."""
    if not any(map(needs_buildkit, steps)) or "podman" in str(version.get("Components")).lower():
        return False
    if any(mount.get("from", "").isdecimal() for step in steps for mount in step.mounts):
        return False  # BuildKit may take that stage's number for an image, and try to pull it.
    if re.match(r"(#.*\n)*#\s*syntax\s*=", text, re.IGNORECASE):  # BuildKit would pull that image.
        return settings.pull != "never" and buildx.is_installed()
    major = version["Version"].partition(".")[0]
    is_old = major.isdecimal() and int(major) < _FIRST_WITH_HEREDOCS
    is_too_new = any(step.heredocs or "link" in step.flags for step in steps)
    return not (is_old and is_too_new) and buildx.is_installed()


def _stage(details: dict[str, Any]) -> StageState:
    config = details.get("Config") or {}
    return StageState(
        config.get("User") or "",
        config.get("WorkingDir") or "/",
        dict(variable.partition("=")[::2] for variable in config.get("Env") or []),
        config.get("Shell") or StageState.shell,
    )


def _inspect(api: docker.APIClient, name: str) -> dict[str, Any] | None:
    with reporting(f"look up the image {name}"), suppress(ImageNotFound):
        details: dict[str, Any] = api.inspect_image(name)
        return details
    return None


def _describe(details: dict[str, Any]) -> Image:
    config = details.get("Config") or {}
    return Image(
        id=details["Id"],
        user=config.get("User") or "",
        workdir=config.get("WorkingDir") or "/",
        entrypoint=tuple(config.get("Entrypoint") or ()),
        has_healthcheck=(config.get("Healthcheck") or {}).get("Test", ["NONE"]) != ["NONE"],
    )


def _pull(
    api: docker.APIClient,
    name: str,
    line: int | None,
    source: ImageSource,
    settings: Settings,
    cancel: Cancel,
) -> dict[str, Any]:
    if settings.pull == "never":
        raise BuildError(
            f"The image {name} is not on this machine, and SEATRIAL_PULL is never. "
            f"Run `docker pull {name}`, or allow pulls.",
            line,
        )
    _, failure = follow(lambda own: own.pull(name, stream=True, decode=True), source, cancel)
    if failure or not (details := _inspect(api, name)):
        advice = "Check its name, your network and `docker login`."
        raise BuildError(f"The image {name} could not be pulled: {failure}. {advice}", line)
    return details
