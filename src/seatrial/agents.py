"""Agents by the names that users type, such as ``oracle`` or ``script:FILE``."""

from collections.abc import Callable
from functools import partial

from seatrial.errors import SeatrialError
from seatrial.gate.cases import CaseAgent
from seatrial.gate.cheats.catalogue import cheat_agent
from seatrial.gate.last_check import MADE_BY_A_CHECK, RememberedAgent
from seatrial.registry import Registry
from seatrial.trials.agents import Agent, Nop, Oracle, script_agent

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


AGENTS: Registry[AgentMaker] = Registry(
    "agent",
    {
        "oracle": _plain(Oracle()),
        "nop": _plain(Nop()),
        "script": script_agent,
        "cheat": cheat_agent,
        **{kind: partial(_remembered, kind) for kind in MADE_BY_A_CHECK},
        "case": lambda name: CaseAgent(f"case:{name}"),
    },
)


def make_agent(spec: str) -> Agent:
    kind, _, argument = spec.partition(":")
    return AGENTS.get(kind)(argument)
