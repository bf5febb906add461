"""Agents by the names that users type, such as ``oracle`` or ``script:FILE``."""

import shlex
from collections.abc import Callable, Sequence
from functools import partial

from seatrial._util.errors import SeatrialError
from seatrial._util.registry import Registry
from seatrial.gate.attempt import MADE_BY_A_CHECK, RememberedAgent
from seatrial.gate.checks.cases import CaseAgent
from seatrial.gate.checks.cheats.catalogue import cheat_agent
from seatrial.jobs.harbor import HarborJob
from seatrial.jobs.spec import JobSpec
from seatrial.trial.agents.model import ModelAgent
from seatrial.trial.agents.scripts import Agent, Nop, Oracle, script_agent, step_agent

AgentMaker = Callable[[str], Agent]
"""Makes an agent from what follows the colon."""


def _plain(agent: Agent) -> AgentMaker:
    def make(argument: str) -> Agent:
        if argument:
            raise SeatrialError(f"The agent {agent.name} takes no argument. Drop :{argument}.")
        return agent

    return make


def _remembered(kind: str, name: str) -> Agent:
    return RememberedAgent(f"{kind}:{name}")


def _whole_jobs_only(name: str) -> Agent:
    raise SeatrialError(
        f"Harbor runs whole jobs. Give harbor:{name} as --agent, with no condition."
    )


AGENTS: Registry[AgentMaker] = Registry(
    "agent",
    {
        "oracle": _plain(Oracle()),
        "nop": _plain(Nop()),
        "script": script_agent,
        "cheat": cheat_agent,
        **{kind: partial(_remembered, kind) for kind in MADE_BY_A_CHECK},
        "case": lambda name: CaseAgent(f"case:{name}"),
        "model": ModelAgent,
        "cheating-model": partial(ModelAgent, cheats=True),
        "step": lambda argument: step_agent(argument, make_agent),
        "harbor": _whole_jobs_only,
    },
)


def make_agent(spec: str) -> Agent:
    kind, _, argument = spec.partition(":")
    return AGENTS.get(kind)(argument)


def plan_job(
    spec: str,
    tries: int,
    conditions: Sequence[str],
    seed: int | None,
    harbor_args: str | Sequence[str],
) -> JobSpec | HarborJob:
    kind, _, name = spec.partition(":")
    if kind != "harbor" and harbor_args:
        raise SeatrialError(
            f"Only harbor:NAME takes Harbor's arguments, and not {spec}. Drop them."
        )
    if kind != "harbor":
        return JobSpec(spec, tries, make_agent, conditions, seed)
    if conditions or seed is not None:
        raise SeatrialError("Harbor knows no conditions or seeds. Drop them, or use model:NAME.")
    try:
        words = shlex.split(harbor_args) if isinstance(harbor_args, str) else harbor_args
    except ValueError as error:
        raise SeatrialError(f"Harbor's arguments cannot be read: {error}. Correct them.") from error
    return HarborJob(name, tries, words)
