"""Picking the engine that the settings ask for."""

import sys
from collections.abc import Callable
from dataclasses import dataclass

from seatrial._util.errors import unknown_choice
from seatrial._util.registry import Registry
from seatrial.engines.protocol import Engine, EngineError, NoAccessError
from seatrial.engines.reach import reach_of
from seatrial.settings import Settings


def _docker(settings: Settings) -> Engine:
    from seatrial.engines.docker.engine import DockerEngine

    return DockerEngine(settings)


def _local(settings: Settings) -> Engine:
    if sys.platform != "linux":
        raise EngineError("The local engine needs Linux. Use Docker or Podman on this system.")
    from seatrial.engines.local.engine import LocalEngine

    return LocalEngine(settings)


def _inplace(settings: Settings) -> Engine:
    if sys.platform != "linux":
        raise EngineError("The inplace engine runs only in a Linux container. Use Docker.")
    from seatrial.engines.inplace.engine import InplaceEngine

    return InplaceEngine(settings)


ENGINES: Registry[Callable[[Settings], Engine]] = Registry(
    "engine", {"docker": _docker, "local": _local, "inplace": _inplace}
)


@dataclass(frozen=True)
class Choice:
    engine: Engine
    reason: str
    """Which engine it is and why, as a sentence for the user."""


def choose_engine(settings: Settings) -> Choice:
    """Open an engine. ``auto`` takes Docker if it answers, else the local engine."""
    if settings.engine != "auto":
        if settings.engine not in ("docker", "local") and settings.engine not in ENGINES.names():
            raise unknown_choice("engine", settings.engine, ["auto", *ENGINES.names()])
        return _choice(ENGINES.get(settings.engine)(settings))
    try:
        return _choice(_docker(settings))
    except EngineError as no_docker:
        cause = "refused this user" if isinstance(no_docker, NoAccessError) else "did not answer"
        try:
            return _choice(_local(settings), f", because Docker {cause}")
        except EngineError as no_local:
            raise EngineError(
                f"No engine can run trials here.\n  docker: {no_docker}\n  local: {no_local}"
            ) from no_local


def expected_engine(settings: Settings) -> str:
    """The engine that a job would use. It asks whether Docker answers, and starts nothing."""
    if settings.engine not in ("auto", "docker"):
        ENGINES.get(settings.engine)
        return settings.engine
    from seatrial.engines.docker.client import connect

    try:
        connect().close()
    except EngineError:
        if settings.engine == "docker" or sys.platform != "linux":
            raise
        return "local"
    return "docker"


def _choice(engine: Engine, because: str = "") -> Choice:
    caveat = " Its results are approximate." if engine.approximate else ""
    reason = f"Using the {engine.name} engine{because}.{caveat} {reach_of(engine).caveat}"
    return Choice(engine, reason.rstrip())
