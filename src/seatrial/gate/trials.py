"""The trials of one task, shared among its checks."""

import threading
from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace

from seatrial._util.tree import Entry
from seatrial.engines.protocol import Change
from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import cached_survey
from seatrial.jobs.runner import Runner
from seatrial.results.records import Trial
from seatrial.task.folder import StepFolder, TaskFolder
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.trial.agents.scripts import Agent, AtStep, Nop, Oracle
from seatrial.trial.artifacts import with_files
from seatrial.trial.options import Handoff, TrialOptions
from seatrial.trial.result_cache import ResultCache
from seatrial.trial.turn import ONE_USER_NOTE

ORACLE_TRIES = 5

# A mutant's code may loop for ever, and a verifier's own limit is often ten minutes.
_PATIENCE_SECONDS, _PATIENCE_FACTOR = 20, 5


@dataclass(frozen=True)
class GateOptions:
    quick: bool = False
    only: Sequence[str] = ()
    stress: bool = False
    all_mutants: bool = False
    cache: bool = True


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
        self._cache = cache or ResultCache(runner.context, reads=options.cache)
        self._started: dict[tuple[str, int], Future[Trial]] = {}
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
            return self._steps[step]

    def share(self, trial: Trial) -> float:
        """How far a trial got from the floor (0) to full marks (1)."""
        return self.expectations.reward.share(trial.reward, trial.rewards)

    def start(
        self,
        agent: Agent,
        trial_options: TrialOptions | None = None,
        task: TaskFolder | None = None,
    ) -> Future[Trial]:
        """Start a trial, unless another check has started the same one."""
        trial_options, (task, agent) = (
            trial_options or TrialOptions(),
            _aimed(task or self.task, agent),
        )
        key = (agent.name, trial_options.number)
        with self._lock:
            if key not in self._started:
                self._started[key] = self.runner.submit(task, agent, trial_options, self._cache)
            return self._started[key]

    def start_afresh(self, agent: Agent) -> Future[Trial]:
        """For an agent that may act differently each time."""
        return self.runner.submit(*_aimed(self.task, agent))

    def nop(self) -> Trial:
        return self.start(Nop()).result()

    def oracle(self) -> Trial:
        """The first of the oracle's trials."""
        return self.start(Oracle()).result()

    def oracle_repeats(self) -> list[Trial]:
        tries = 1 if self.options.quick else ORACLE_TRIES
        return wait_for(self.start(Oracle(), TrialOptions(number)) for number in range(tries))

    def try_out(
        self, attempt: Attempt, *, keep: str | None = None, may_loop: bool = False
    ) -> Future[Trial]:
        """Start one of the gate's own attempts, by the shortest way that gives the same reward.

        One that ``may_loop`` is stopped early if it keeps the tests busy.
        """
        trial_options = TrialOptions(
            handoff=self._handoff(attempt),
            same_as=None if keep or attempt.after_oracle else self.nop(),
            verifier_timeout=self._patience() if may_loop else None,
            keep=keep,
        )
        return self.start(attempt, trial_options)

    def facts(self) -> TaskFacts:
        with self._survey_lock:
            if self._facts is None:
                context = self.runner.context
                survey = self.runner.call(lambda: cached_survey(context, self.task, self._cache))
                facts = TaskFacts(self.task, survey, self.expectations.reward)
                self._facts = replace(facts, works_in_services=self._needs_services(facts))
            return self._facts

    @property
    def honours_users(self) -> bool:
        """False if the task relies on users that the engine cannot tell apart."""
        return self.runner.engine.enforces_users or all(
            ONE_USER_NOTE not in part.notes for part in self.nop().parts
        )

    def _needs_services(self, facts: TaskFacts) -> bool:
        """A service may keep its state anywhere, so only a trial without that state can tell."""
        if not (facts.survey.wiring.hosts and self.task.has_solution):
            return False
        writes = {file.path: file.after for file in facts.deliverables}
        control = Attempt("control:files-alone", "writes only the solution's files", writes)
        return not writes or self.share(self.start(control).result()) < 1

    def _patience(self) -> float:
        spans = [trial.timings.get("tests") for trial in (self.nop(), self.oracle())]
        return _PATIENCE_SECONDS + _PATIENCE_FACTOR * max(s.seconds if s else 0 for s in spans)

    def _handoff(self, attempt: Attempt) -> Handoff | None:
        """A separate verifier sees only artifacts, so known writes need no agent's container."""
        config = self.task.config
        reacts = config.verifier.collect or self.task.environment.uses_compose
        if attempt.commands or reacts or not self.task.verifier_environment():
            return None
        survey = self.facts().survey
        modes = {change.path: change.mode for change in survey.changes}
        if survey.leaves_processes or not modes.keys() >= attempt.writes.keys():
            return None  # Only where the oracle wrote is an agent sure to be allowed to.
        files = {
            path: None if data is None else Entry(path, data=data, mode=_mode(modes[path], data))
            for path, data in attempt.writes.items()
        }
        start = survey.solved if attempt.after_oracle else survey.untouched
        changes = [
            Change(path, "modified" if path in survey.files else "added", len(file.data))
            if file
            else Change(path, "deleted")
            for path, file in files.items()
        ]
        return Handoff(tuple(with_files(item, files) for item in start), tuple(changes))


def wait_for(futures: Iterable[Future[Trial]]) -> list[Trial]:
    """Start all, and only then wait."""
    return [future.result() for future in list(futures)]


def _aimed(task: TaskFolder, agent: Agent) -> tuple[TaskFolder, Agent]:
    """A trial is of a whole task, so at one step it is the agent that says which."""
    if isinstance(task, StepFolder):
        return task.whole, AtStep(task.step.name, agent)
    return task, agent


def _mode(oracles: int, data: bytes) -> int:
    return oracles | 0o111 if data.startswith(b"#!") else oracles
