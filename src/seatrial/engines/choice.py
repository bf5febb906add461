"""Picking the engine that the settings ask for."""

from collections.abc import Callable
from dataclasses import dataclass

from seatrial.engines.protocol import Engine, EngineError
from seatrial.errors import unknown_choice
from seatrial.registry import Registry
from seatrial.settings import Settings


def _docker(settings: Settings) -> Engine:
    from seatrial.engines.docker.engine import DockerEngine

    return DockerEngine(settings)


def _local(settings: Settings) -> Engine:
    import sys

    if sys.platform != "linux":
        raise EngineError("The local engine needs Linux. Use Docker or Podman on this system.")
    from seatrial.engines.local.engine import LocalEngine

    return LocalEngine(settings)


ENGINES: Registry[Callable[[Settings], Engine]] = Registry(
    "engine", {"docker": _docker, "local": _local}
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
        try:
            return _choice(_local(settings), ", because Docker did not answer")
        except EngineError as no_local:
            raise EngineError(
                f"No engine can run trials here.\n  docker: {no_docker}\n  local: {no_local}"
            ) from no_local


def _choice(engine: Engine, because: str = "") -> Choice:
    caveat = " Its results are approximate." if engine.approximate else ""
    return Choice(engine, f"Using the {engine.name} engine{because}.{caveat}")
