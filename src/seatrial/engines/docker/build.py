"""Building images, each cached under a tag made from its content."""

import re
from collections.abc import Mapping
from dataclasses import replace

from seatrial._util.cancel import Cancel
from seatrial._util.files import read_text
from seatrial._util.hashes import hash_tree
from seatrial.engines.build.plain_steps import StageState, lower, needs_buildkit, require_buildable
from seatrial.engines.build.platforms import asked_platform, automatic_arguments, platform_of
from seatrial.engines.docker import buildx, direct
from seatrial.engines.docker.bases import Bases
from seatrial.engines.docker.downloads import require_own_network
from seatrial.engines.docker.script import Script, names_a_front_end
from seatrial.engines.docker.store import Details, Store
from seatrial.engines.protocol import BuildError, Image, ImageSource
from seatrial.task.dockerfile import Instruction, needed_steps, parse_dockerfile
from seatrial.task.ignore import dockerignore

_FIRST_WITH_HEREDOCS = 23
_FRONT_END_ARGUMENT = "BUILDKIT_SYNTAX"


def build_image(store: Store, source: ImageSource, cancel: Cancel) -> Image:
    asked = asked_platform(source.platform, store.native)
    source = replace(source, platform=asked and str(asked))
    if source.prebuilt:
        # As with `docker run`, any platform will do if none is asked for.
        present = None if asked else store.inspect(source.prebuilt)
        details = present or store.obtain(source.prebuilt, asked, source.timeout, cancel).details
        return _describe(details, source)
    text = source.dockerfile or read_text(source.context / "Dockerfile")
    steps = _needed(text, source, automatic_arguments(store.native, asked or store.native))
    bases = Bases(store, source, steps, cancel)
    files = hash_tree(source.context, dockerignore(source.context, source.dockerfile_path))
    ids = [details["Id"] for details in bases.details.values()]
    # An ignore file may leave the Dockerfile out of the files.
    tag = store.own_tag(ids, files, bases.steps, source.arguments, source.network, source.platform)
    if not (built := store.inspect(tag, asked)):
        with store.offline_names() as rename:
            # With that store BuildKit asks the registry first, unless buildx tells it not to.
            asks = store.is_containerds and not buildx.is_installed()
            used = Bases(store, source, steps, cancel, rename) if asks else bases
            _build(store, source, Script(text, used.steps), used.details, tag, cancel)
        if not (built := store.inspect(tag, asked)):
            raise BuildError("Docker ended the build with no image. See its log, and rerun.")
        store.record(tag, built, list(bases.details.values()))
    return _describe(built, source)


def _needed(text: str, source: ImageSource, automatic: Mapping[str, str]) -> list[Instruction]:
    """The steps that BuildKit would take, led by those of its own arguments that they use."""
    declared = [Instruction("ARG", f"{k}={v}", 1) for k, v in automatic.items() if k in text]
    try:
        steps = [*declared, *parse_dockerfile(text)]
        steps = needed_steps(steps, dict(source.arguments), source.target)
    except KeyError:
        raise BuildError(f"It has no stage {source.target}. Correct build.target.") from None
    require_buildable(steps)
    return steps


def _build(
    store: Store,
    source: ImageSource,
    script: Script,
    bases: Mapping[str, Details],
    tag: str,
    cancel: Cancel,
) -> None:
    settings = store.settings
    network = "none" if settings.build_network == "none" else source.network
    source = replace(source, network=network or settings.build_network)
    require_own_network(script.steps, source)
    has_buildx = not store.is_podman and buildx.is_installed()
    if has_buildx and settings.pull != "never":
        script = replace(script, keeps_front_end=names_a_front_end(script.original))
    else:
        given = tuple(pair for pair in source.arguments if pair[0] != _FRONT_END_ARGUMENT)
        source = replace(source, arguments=given)
    if not script.keeps_front_end:
        steps = lower(
            script.steps,
            lambda name: _stage(bases.get(name, {})),
            dict(source.arguments),
            lambda step: _is_beyond(store, step, has_buildx=has_buildx),
        )
        script = replace(script, steps=steps)
    if has_buildx:
        buildx.build(source, script, tag, cancel)
    else:
        direct.build(source, script, tag, cancel, podman=store.is_podman)


def _is_beyond(store: Store, step: Instruction, *, has_buildx: bool) -> bool:
    """Whether the builder cannot take the step as it stands."""
    if store.is_podman:
        return needs_buildkit(step)
    if not has_buildx and any(mount.get("required", "false") != "false" for mount in step.mounts):
        return True
    major = re.match(r"\d+", store.version)
    is_old = major is not None and int(major[0]) < _FIRST_WITH_HEREDOCS
    return is_old and bool(step.heredocs or "link" in step.flags)


def _stage(details: Details) -> StageState:
    config = details.get("Config") or {}
    return StageState(
        config.get("User") or "",
        config.get("WorkingDir") or "/",
        dict(variable.partition("=")[::2] for variable in config.get("Env") or []),
        config.get("Shell") or StageState.shell,
    )


def _describe(details: Details, source: ImageSource) -> Image:
    config = details.get("Config") or {}
    return Image(
        id=details["Id"],
        user=config.get("User") or "",
        workdir=config.get("WorkingDir") or "/",
        entrypoint=tuple(config.get("Entrypoint") or ()),
        has_healthcheck=(config.get("Healthcheck") or {}).get("Test", ["NONE"]) != ["NONE"],
        platform=source.platform and str(platform_of(details)),
    )
