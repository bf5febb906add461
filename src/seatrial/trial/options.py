"""Ways in which a check or an experiment may vary a trial."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import dataclass

from seatrial.engines.protocol import Change
from seatrial.results import Trial
from seatrial.task import TaskFolder
from seatrial.trial.artifacts import Collected
from seatrial.trial.containers.container import Container

SEED_VARIABLE = "SEATRIAL_SEED"
STEP_VARIABLE = "SEATRIAL_STEP"
SCREENED_NOTE = (
    "It was screened: the tests ran in a container that other attempts also used, "
    "with their installs done beforehand. Rerun it for an ordinary trial."
)

Lender = Callable[[list[str], AbstractContextManager[Container]], AbstractContextManager[Container]]
"""Given a trial's notes and the fresh container that it would start, it gives one to use."""


@dataclass(frozen=True)
class Handoff:
    """What an agent would hand to a separate verifier, when that is known without running it."""

    artifacts: tuple[Collected, ...]
    changes: tuple[Change, ...]


@dataclass(frozen=True)
class Applied:
    """The condition that made the trial's task out of another."""

    name: str
    base: TaskFolder
    declares_agent: bool


@dataclass(frozen=True)
class TrialOptions:
    number: int = 0
    """Tells repeats of one trial apart in the cache."""
    handoff: Handoff | None = None
    same_as: Trial | None = None
    """If a separate verifier would get the same artifacts as in this trial, take its verdict."""
    verifier_timeout: float | None = None
    """After this long, tests that are still busy are stopped. Those that wait keep their limit."""
    keep: str | None = None
    """A folder to copy out of the verifier's container, into ``kept``."""
    busy_loops: int = 0
    """Processes that compete for the CPU in each container."""
    lender: Lender | None = None
    """Supplies the container in which the tests run."""
    applied: Applied | None = None
    seed: int | None = None
    """Given to the agent, and recorded, so that tries can be paired across conditions."""
