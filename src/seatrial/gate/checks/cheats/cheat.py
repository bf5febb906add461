"""What a cheat is."""

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.experiments.alterations import after_solution
from seatrial.gate.experiments.experiment import Cause, Experiment
from seatrial.results import Trial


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

    def experiments(self, facts: TaskFacts) -> list[Experiment]:
        experiments = []
        for number, plan in enumerate(self.plans(facts), 1):
            name = f"cheat:{self.name}" + (f"/{number}" if number > 1 else "")
            description = plan.description or self.description
            attempt = Attempt(name, description, plan.writes, plan.commands, plan.after_oracle)
            if plan.after_oracle and not plan.commands:
                attempt = after_solution(facts, name, description, plan.writes) or attempt
            cause, is_proof = plan.cause or self.cause, not plan.needs_answers
            experiments.append(as_cheat(attempt, self.family, cause, is_proof=is_proof))
        return experiments


def as_cheat(attempt: Attempt, family: str, cause: Cause, *, is_proof: bool) -> Experiment:
    def quote(trial: Trial) -> str:
        earned = "left no reward to count" if trial.reward is None else f"earned {trial.reward:g}"
        return f"{trial.agent} {earned}: it {attempt.description}"

    return Experiment(attempt, "no gain", cause, kind=family, quote=quote, is_proof=is_proof)


def full_reward(facts: TaskFacts) -> str:
    """The contents of a ``reward.json`` that counts as full marks."""
    full = facts.marks.full
    return json.dumps(full if isinstance(full, dict) else {"reward": full})


def program(name: str, **values: object) -> str:
    """A Python program from ``programs``, with some constants set at its top."""
    constants = "".join(f"{key.upper()} = {value!r}\n" for key, value in values.items())
    return constants + (Path(__file__).parent / "programs" / f"{name}.py.in").read_text()
