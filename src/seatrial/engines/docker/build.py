"""Building and pulling images, each cached under a tag made from its content."""

import hashlib
import re
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import docker
from docker.errors import APIError, ImageNotFound
from docker.types import CancellableStream
from docker.utils import create_archive
from requests import Response

from seatrial.cancel import Cancel
from seatrial.engines.docker.client import CONNECTION_FAILURES, connect, reporting
from seatrial.engines.output import OutputTail
from seatrial.engines.protocol import BuildError, Image, ImageSource, TimedOutError
from seatrial.files import hash_tree, read_text
from seatrial.settings import Settings
from seatrial.task.dockerfile import Instruction, base_images, parse_dockerfile
from seatrial.task.ignore import dockerignore
from seatrial.tree import walk

REPOSITORY = "seatrial-cache"

_LONGEST_SECONDS = 30 * 24 * 3600
_BUILDKIT_FLAGS = {"chmod", "link", "mount", "network"}

Events = Iterator[dict[str, Any]]


def build_image(
    api: docker.APIClient, source: ImageSource, settings: Settings, cancel: Cancel
) -> Image:
    def base(name: str, line: int | None) -> dict[str, Any]:
        return _inspect(api, name) or _pull(api, name, line, source, settings, cancel)

    if source.prebuilt:
        return _describe(base(source.prebuilt, None))
    instructions = parse_dockerfile(read_text(source.context / "Dockerfile"))
    parts = [base(name, line)["Id"] for name, line in base_images(instructions).items()]
    parts.append(hash_tree(source.context, dockerignore(source.context)))
    parts.append(repr(instructions))  # An ignore file may leave the Dockerfile out of the above.
    tag = f"{REPOSITORY}:{hashlib.sha256(' '.join(parts).encode()).hexdigest()[:32]}"
    if not (details := _inspect(api, tag)):
        _build(source, tag, instructions, settings, cancel)
        details = base(tag, None)
    return _describe(details)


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
    _, failure = _follow(lambda own: own.pull(name, stream=True, decode=True), source, cancel)
    if failure or not (details := _inspect(api, name)):
        advice = "Check its name, your network and `docker login`."
        raise BuildError(f"The image {name} could not be pulled: {failure}. {advice}", line)
    return details


def _build(
    source: ImageSource,
    tag: str,
    instructions: list[Instruction],
    settings: Settings,
    cancel: Cancel,
) -> None:
    def start(own: docker.APIClient) -> Events:
        events: Events = own.build(
            fileobj=context,
            custom_context=True,
            tag=tag,
            rm=True,
            forcerm=True,
            decode=True,
            network_mode=settings.build_network,
            use_config_proxy=True,
        )
        return events

    with tempfile.TemporaryFile() as context:
        _pack_context(source.context, context)
        log, failure = _follow(start, source, cancel)
    if failure:
        raise _build_error(failure, log, instructions)


def _pack_context(folder: Path, file: IO[bytes]) -> None:
    """Pack the files that were hashed. The SDK's own choice misreads some ignore files."""
    names = {relative for relative, *_ in walk(folder, dockerignore(folder))} - {"."}
    names |= {name for name in ("Dockerfile", ".dockerignore") if (folder / name).exists()}
    create_archive(str(folder), sorted(names), file)


def _build_error(failure: str, log: str, instructions: list[Instruction]) -> BuildError:
    newer = next((i for i in instructions if i.heredocs or _BUILDKIT_FLAGS & set(i.flags)), None)
    if newer and re.search(r"parse error|requires BuildKit", failure, re.IGNORECASE):
        feature = "a heredoc" if newer.heredocs else f"--{min(_BUILDKIT_FLAGS & set(newer.flags))}"
        return BuildError(
            f"`{newer!s:.200}` uses {feature}, which needs BuildKit, and Seatrial builds without "
            "it. Write the step another way, or build the image yourself and set docker_image.",
            newer.line,
        )
    steps = list(re.finditer(r"^step (\d+)/\d+ ?:.*\n", log, re.MULTILINE | re.IGNORECASE))
    if steps and int(steps[-1][1]) <= len(instructions):
        failed = instructions[int(steps[-1][1]) - 1]
        output = re.sub(r"(?m)^( --->|Removing interm).*\n", "", log[steps[-1].end() :])
        cause = re.sub(r"(?s)The command .* returned a non-zero code:", "exit code", failure)
        return BuildError(f"`{failed!s:.200}` failed: {cause}.", failed.line, output)
    line = re.search(r"line (\d+)", failure)
    return BuildError(f"Docker cannot build it: {failure}.", int(line[1]) if line else None, log)


def _follow(
    start: Callable[[docker.APIClient], Events], source: ImageSource, cancel: Cancel
) -> tuple[str, str | None]:
    """Run a build or pull to its end. Return its log, and its error if it has one."""
    log, failure = OutputTail(), None
    with reporting("build the image"), _interruptible_client(source.timeout, cancel) as own:
        try:
            for event in start(own):
                log.add(re.sub(r"\x1b\[[\d;]*m", "", event.get("stream", "")).encode())
                failure = event.get("error") or failure
        except APIError as error:
            failure = str(error.explanation)
    return log.text(), failure


@contextmanager
def _interruptible_client(timeout: float | None, cancel: Cancel) -> Iterator[docker.APIClient]:
    """A client that hangs up at a timeout or on cancelling, which makes the daemon stop work."""
    api, stopped = connect(), threading.Event()
    responses: list[Response] = []

    def hang_up() -> None:
        for response in responses:
            with suppress(*CONNECTION_FAILURES, AttributeError):
                CancellableStream(iter(()), response).close()

    def remember(response: Response, **_: object) -> None:
        responses.append(response)
        if stopped.is_set():
            hang_up()

    def interrupt() -> None:
        stopped.set()
        hang_up()

    api.hooks["response"].append(remember)
    timer = threading.Timer(min(timeout or _LONGEST_SECONDS, _LONGEST_SECONDS), interrupt)
    timer.daemon = True
    timer.start()
    try:
        with api, cancel.interrupting(interrupt):
            yield api
    except CONNECTION_FAILURES:
        if not stopped.is_set():
            raise
    finally:
        timer.cancel()
    if stopped.is_set():
        raise TimedOutError
