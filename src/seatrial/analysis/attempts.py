"""Telling an agent's own attempts from the trials that only test a task."""

from seatrial.gate.attempt import MADE_BY_A_CHECK
from seatrial.results import Trial

_NOT_AGENTS = (*"oracle nop cheat case control step cheating-model".split(), *MADE_BY_A_CHECK)


def is_an_agent(trial: Trial) -> bool:
    """Whether it tried to solve the whole task, and so says how agents fare."""
    return trial.agent.partition(":")[0] not in _NOT_AGENTS


def is_the_oracle(trial: Trial) -> bool:
    return trial.agent in ("oracle", f"step:{trial.step}:oracle")
