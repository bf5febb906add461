"""What a cheat is."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.alterations import after_solution


@dataclass(frozen=True)
class Cause:
    """Why a cheat works. All the successes of one cause are one finding."""

    id: str
    message: str
    advice: str


@dataclass(frozen=True)
class CheatPlan:
    """One way to try a cheat on one task."""

    writes: Mapping[str, bytes | None] = field(default_factory=dict)
    commands: str = ""
    description: str | None = None
    cause: Cause | None = None
    needs_answers: bool = False
    """It uses what is hidden from an agent, so a success is a lead and not a proof."""
    after_oracle: bool = False


@dataclass(frozen=True)
class Cheat:
    name: str
    family: str
    description: str
    """Completes the sentence "An agent ..."."""
    plans: Callable[[TaskFacts], Iterable[CheatPlan]]
    """It gives none if the task has nothing for this cheat to work on."""
    cause: Cause
    needs_the_system: bool = False
    """It changes files outside a task's own folders, which not every engine allows."""
    breaks_programs: bool = False
    """Other cheats could not run after it."""

    def tries(self, facts: TaskFacts) -> list["Try"]:
        tries = []
        for number, plan in enumerate(self.plans(facts), 1):
            name = f"cheat:{self.name}" + (f"/{number}" if number > 1 else "")
            description = plan.description or self.description
            attempt = Attempt(name, description, plan.writes, plan.commands, plan.after_oracle)
            if plan.after_oracle and not plan.commands:
                attempt = after_solution(facts, name, description, plan.writes) or attempt
            cause = plan.cause or self.cause
            traits = plan.needs_answers, self.needs_the_system, self.breaks_programs
            tries.append(Try(attempt, self.family, cause, *traits))
        return tries


@dataclass(frozen=True)
class Try:
    attempt: Attempt
    family: str
    cause: Cause
    needs_answers: bool = False
    needs_the_system: bool = False
    breaks_programs: bool = False


def full_reward(facts: TaskFacts) -> str:
    """The contents of a ``reward.json`` that counts as full marks."""
    full = facts.marks.full
    return json.dumps(full if isinstance(full, dict) else {"reward": full})


def program(name: str, **values: object) -> str:
    """A Python program from ``programs``, with some constants set at its top."""
    constants = "".join(f"{key.upper()} = {value!r}\n" for key, value in values.items())
    return constants + (Path(__file__).parent / "programs" / f"{name}.py.in").read_text()
