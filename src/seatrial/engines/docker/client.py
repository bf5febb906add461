"""Reaching the daemon, and turning its failures into messages."""

import os
import socket
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from http.client import HTTPException

import docker
from docker.context import ContextAPI
from docker.context.config import get_current_context_name
from docker.errors import APIError, DockerException
from urllib3.exceptions import HTTPError

from seatrial.engines.docker import ssh
from seatrial.engines.protocol import EngineError, NoAccessError

_FIRST_ANSWER_SECONDS = 10
_ANSWER_SECONDS = 120
_DENIED = "Permission"

CONNECTION_FAILURES = (DockerException, OSError, HTTPException, HTTPError)


def connect(pool_size: int = 10) -> docker.APIClient:
    """A client for the daemon that ``DOCKER_HOST`` or the current Docker context names."""
    url, _ = _endpoint()
    try:
        if url.startswith("ssh://"):
            api = ssh.connect(url, _FIRST_ANSWER_SECONDS, pool_size)
        else:
            api = docker.from_env(timeout=_FIRST_ANSWER_SECONDS, max_pool_size=pool_size).api
    except (*CONNECTION_FAILURES, ValueError) as error:
        _close_unconnected_socket(error)
        kind = NoAccessError if _DENIED in str(error) else EngineError
        raise kind(_why_unreachable(str(error))) from error
    api.timeout = _ANSWER_SECONDS
    return api


@contextmanager
def reporting(action: str) -> Iterator[None]:
    """Report a failed call to the daemon. ``action`` completes "Docker could not ..."."""
    try:
        yield
    except APIError as error:
        raise EngineError(f"Docker could not {action}: {advised(error.explanation)}") from error
    except CONNECTION_FAILURES as error:
        _close_unconnected_socket(error)
        raise EngineError(
            f"Docker could not {action}: the daemon at {_address()} stopped answering. "
            "Start it again, then rerun."
        ) from error


def advised(report: object) -> str:
    """The daemon's words, with the next step where they give none."""
    text = str(report)
    if "could not select device driver" in text:
        return f"{text}. The task asks for a GPU. Install the NVIDIA Container Toolkit there"
    return text


def _close_unconnected_socket(error: BaseException) -> None:
    """The SDK leaves open a Unix socket that did not connect, and only the traceback holds it."""
    while error.__context__:
        error = error.__context__
    for frame, _ in traceback.walk_tb(error.__traceback__):
        found = frame.f_locals.get("sock") if frame.f_code.co_name == "connect" else None
        if isinstance(found, socket.socket):
            found.close()


def _endpoint() -> tuple[str, str | None]:
    """The daemon's URL, and the context that gave it. No URL means the default socket."""
    if url := os.environ.get("DOCKER_HOST"):
        return url, None
    name = os.environ.get("DOCKER_CONTEXT") or get_current_context_name()
    if not name or name == "default":
        return "", None
    try:
        context = ContextAPI.get_context(name)
    except Exception:  # The SDK raises nothing narrower for a damaged one.
        context = None
    if not (context and context.Host):
        raise EngineError(
            f"The Docker context {name} is missing or damaged. Choose one of `docker context ls`."
        )
    return context.Host, name


def _address() -> str:
    url, context = _endpoint()
    return f"{url} (context {context})" if context else url or "the default socket"


def _why_unreachable(report: str) -> str:
    if _endpoint()[0].startswith("ssh://"):
        cause = (
            f"cannot be reached ({report}). "
            "See that `ssh` logs in there with no prompt, and that `docker version` works there"
        )
    elif _DENIED in report:
        cause = "refused this user. Join the docker group, or use rootless Docker or Podman"
    elif "timed out" in report:
        cause = f"did not answer in {_FIRST_ANSWER_SECONDS} s. Restart it"
    elif any(sign in report for sign in ("No such file", "refused", "CreateFile")):
        cause = (
            "is not running. Install or start Docker, "
            "or run `podman system service` and set DOCKER_HOST to its socket"
        )
    else:
        cause = f"cannot be reached ({report}). Check DOCKER_HOST and `docker context ls`"
    return f"The Docker daemon at {_address()} {cause}."
