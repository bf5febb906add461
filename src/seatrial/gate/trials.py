"""The trials of one task, shared among its checks."""

import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar, cast

from seatrial._util.deadline import Deadline
from seatrial._util.hashes import hash_text
from seatrial.gate.attempt import Attempt, Plan
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import cached_survey
from seatrial.gate.order import TrialOrder
from seatrial.gate.screening.screen import Screen
from seatrial.jobs import Runner
from seatrial.results import Trial
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.trial.agents.scripts import Agent, AtStep, Nop, Oracle
from seatrial.trial.options import TrialOptions
from seatrial.trial.result_cache import ResultCache
from seatrial.trial.turn import ONE_USER_NOTE

T = TypeVar("T")

ORACLE_TRIES = 5


@dataclass(frozen=True)
class GateOptions:
    quick: bool = False
    only: Sequence[str] = ()
    stress: bool = False
    all_mutants: bool = False
    cache: bool = True
    fresh: bool = False
    """Take no shortcut: every attempt is tried, each in containers of its own."""
    deadline: Deadline | None = None


@dataclass(frozen=True, eq=False)
class Win:
    """A wrong answer or a cheat that was paid."""

    trial: Trial
    rerun: Callable[[], Future[Trial]]
    """Starts it in a fresh container."""
    screen: Screen | None
    """None if it needs no other proof."""


class TaskTrials:
    def __init__(
        self,
        task: TaskFolder,
        expectations: Expectations,
        runner: Runner,
        options: GateOptions,
        cache: ResultCache | None = None,
    ) -> None:
        self.task, self.expectations = task, expectations
        self.runner, self.options = runner, options
        self.order = TrialOrder()
        self.plans: dict[str, Plan] = {}
        self.wins: dict[Path, Win] = {}
        """By each trial's folder, for all steps."""
        self._cache = cache or ResultCache(runner.context, reads=options.cache)
        self._started: dict[tuple[str, int, bool], Future[Trial]] = {}
        self._screens: dict[bool, Screen] = {}
        self._steps: dict[str, TaskTrials] = {}
        self._facts: TaskFacts | None = None
        self._lock, self._survey_lock = threading.Lock(), threading.Lock()

    def at(self, step: str) -> "TaskTrials":
        """The trials of one step, which begin where the oracle's earlier steps end."""
        with self._lock:
            if step not in self._steps:
                self._steps[step] = TaskTrials(
                    self.task.at(step), self.expectations, self.runner, self.options, self._cache
                )
                self._steps[step].wins = self.wins
            return self._steps[step]

    def share(self, trial: Trial) -> float:
        """How far a trial got from the floor (0) to full marks (1)."""
        return self.expectations.reward.share(trial.reward, trial.rewards)

    def solution_passes(self) -> bool:
        return self.task.has_solution and self.share(self.oracle()) == 1

    def start(
        self, agent: Agent, options: TrialOptions | None = None, task: TaskFolder | None = None
    ) -> Future[Trial]:
        """Start a trial, unless another check has started the same one."""
        options = options or TrialOptions()
        rank = self.order.rank(agent, options)
        task, agent = as_whole_task(task or self.task, agent)
        key = (agent.name, options.number, options.lender is None)
        with self._lock:
            # A screened trial may be one that no control vouched for, and that was run again.
            if fresh := self._started.get((agent.name, options.number, True)):
                return fresh
            if key not in self._started:
                self._started[key] = self.runner.submit(task, agent, options, self._cache, rank)
            return self._started[key]

    def start_afresh(self, agent: Agent) -> Future[Trial]:
        """For an agent that may act differently each time."""
        return self.runner.submit(*as_whole_task(self.task, agent))

    def screen(self, is_solved: bool, make: Callable[[], Screen]) -> Screen:
        with self._lock:
            if is_solved not in self._screens:
                self._screens[is_solved] = make()
                self.runner.holders.add(self._screens[is_solved])
            return self._screens[is_solved]

    def keep(self, agent: Agent, screened: Trial) -> None:
        """Cache a screened trial, now that a control has vouched for it."""
        if not screened.cached:
            key = self._cache.trial_key(*as_whole_task(self.task, agent), TrialOptions())
            self._cache.keep_trial(key, screened)

    def close(self) -> None:
        """Remove the containers that screening has kept."""
        for step in self._steps.values():
            step.close()
        for screen in self._screens.values():
            screen.close()

    def nop(self) -> Trial:
        return self.start(Nop()).result()

    def oracle(self) -> Trial:
        """The first of the oracle's trials."""
        return self.start(Oracle()).result()

    def facts(self) -> TaskFacts:
        with self._survey_lock:
            if self._facts is None:
                context = self.runner.context
                survey = self.runner.call(lambda: cached_survey(context, self.task, self._cache))
                facts = TaskFacts(self.task, survey, self.expectations.reward)
                self._facts = replace(facts, works_in_services=self._needs_services(facts))
            return self._facts

    def learn(self, *, varying: Mapping[str, bytes], bound_to_run: bool = False) -> None:
        """Add to the facts what only trials can show."""
        facts = replace(self.facts(), varying=varying, bound_to_run=bound_to_run)
        with self._survey_lock:
            self._facts = facts

    def remembered(self, name: str, parts: object, work: Callable[[], T]) -> T:
        """Do work in containers, unless it was done for the same trial and the same ``parts``."""
        task, agent = as_whole_task(self.task, Oracle())
        key = self.runner.call(lambda: self._cache.trial_key(task, agent, TrialOptions()))
        key = f"{name}-{hash_text(ascii((key, parts)))[:32]}"
        if (found := self._cache.find(key)) is None:
            found = self.runner.call(partial(self.runner.context.pauses.undisturbed, work))
            self._cache.keep(key, found)
        return cast("T", found)

    @property
    def honours_users(self) -> bool:
        """False if the task relies on users that the engine cannot tell apart."""
        return self.runner.engine.enforces_users or all(
            ONE_USER_NOTE not in part.notes for part in self.nop().parts
        )

    def approximations(self) -> tuple[str, ...]:
        """Why the results so far are approximate. It waits for nothing."""
        reasons = self.runner.context.images.approximations(self.task)
        with self._lock:
            ended = [one for one in self._started.values() if one.done() and not one.cancelled()]
        parts = (part for one in ended if not one.exception() for part in one.result().parts)
        return (
            (*reasons, ONE_USER_NOTE) if any(ONE_USER_NOTE in p.notes for p in parts) else reasons
        )

    def _needs_services(self, facts: TaskFacts) -> bool:
        """A service may keep its state anywhere, so only a trial without that state can tell."""
        if not (facts.survey.wiring.hosts and self.task.has_solution):
            return False
        writes = {file.path: file.after for file in facts.deliverables}
        control = Attempt("control:files-alone", "writes only the solution's files", writes)
        return not writes or self.share(self.start(control).result()) < 1


def wait_for(futures: Iterable[Future[Trial]]) -> list[Trial]:
    """Start all, and only then wait."""
    return [future.result() for future in list(futures)]


def as_whole_task(task: TaskFolder, agent: Agent) -> tuple[TaskFolder, Agent]:
    """A trial is of a whole task, so at one step it is the agent that says which."""
    if isinstance(task, StepFolder):
        return task.whole, AtStep(task.step.name, agent)
    return task, agent
