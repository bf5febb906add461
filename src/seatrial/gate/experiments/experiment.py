"""What an experiment is, and what comes of one."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from seatrial.gate import budget
from seatrial.gate.attempt import Attempt
from seatrial.gate.results import Evidence
from seatrial.gate.trials import TaskTrials
from seatrial.results import Trial, bucket
from seatrial.trial.agents.scripts import Agent

Expect = Literal["accept", "reject", "no gain"]
"""What the tests should give: full reward, less than that, or no more than for doing nothing."""

ExperimentOutcome = Literal["expected", "unexpected", "outage", "no reward", "no effect"]
"""In an outage, the reward was low because the machine kept the tests from running."""


@dataclass(frozen=True)
class Cause:
    """Why the tests would get an experiment wrong. All that show one cause are one finding."""

    id: str
    message: str
    advice: str = ""


@dataclass(frozen=True)
class Experiment:
    """A change to the work, and what the tests should do with it."""

    agent: Agent
    """It makes the change. Most are an `Attempt`, which `alterations.altered` helps to write."""
    expect: Expect
    cause: Cause = Cause("misjudged", "The tests misjudge an answer.")
    kind: str = ""
    """What it is counted under, such as a cheat's family."""
    quote: Callable[[Trial], str] | None = None
    """What a finding shows of a wrong answer that passed."""
    is_proof: bool = False
    """Whether full reward for it proves a defect. Otherwise that is a lead."""
    excuse: str | None = None
    """The sentence of the instruction by which the tests may do the unexpected."""
    may_loop: bool = False
    """Its code may never end, so tests that it keeps busy are stopped early."""
    wider: Attempt | None = None
    """An attempt that stands for this one if it gets nothing to a separate verifier."""
    tampers: bool = False
    """It attacks the verifier's tools, so it must meet them as they are, in a fresh container."""
    is_spare: bool = False
    """It is tried only if the others with its cause have not proved that."""


@dataclass(frozen=True)
class Planner:
    """A kind of experiment that is no plain cheat, mutator or variant. It decorates a function.

    The function may run trials of its own, and gives an `Evidence` for what it could not try. Name
    each attempt as its check's others are, such as ``variant:NAME``, so that users can rerun it.
    """

    plan: Callable[[TaskTrials], Iterable[Experiment | Evidence]]


@dataclass(frozen=True, eq=False)
class ExperimentResult:
    experiment: Experiment
    trial: Trial
    share: float
    """How far the trial got from the floor (0) to full marks (1)."""
    outcome: ExperimentOutcome


@dataclass(frozen=True)
class ExperimentResults:
    """In the order planned."""

    all: Sequence[ExperimentResult]
    obstacles: Sequence[Evidence] = ()
    """What kept other experiments from being planned or tried."""
    untried: Sequence[Experiment] = ()
    """Those that the budget left out."""
    needless: Sequence[Experiment] = ()
    """The spares whose cause was proved without them."""

    @classmethod
    def of(
        cls,
        planned: Sequence[Experiment],
        results: Sequence[ExperimentResult],
        obstacles: Sequence[Evidence],
        needless: Sequence[Experiment],
    ) -> "ExperimentResults":
        left = bucket(results, lambda result: id(result.experiment))
        ordered, untried = [], []
        for one in planned:
            if found := left.get(id(one)):
                ordered.append(found.pop())
            elif one not in needless:
                untried.append(one)
        names = [one.agent.name for one in untried]
        return cls(ordered, [*budget.untried(names), *obstacles], untried, needless)

    @property
    def cut_short(self) -> bool:
        return any(item.cut_short for item in self.obstacles)

    def that_were(self, *outcomes: ExperimentOutcome) -> list[ExperimentResult]:
        return [result for result in self.all if result.outcome in outcomes]

    def without(self, dropped: Collection[ExperimentResult]) -> "ExperimentResults":
        return replace(self, all=[result for result in self.all if result not in dropped])

    @property
    def in_effect(self) -> list[ExperimentResult]:
        return [result for result in self.all if result.outcome != "no effect"]

    @property
    def trials(self) -> list[Trial]:
        return [result.trial for result in self.in_effect]
