"""The trials of one task, shared among its checks."""

import threading
from collections.abc import Iterable
from concurrent.futures import Future

from seatrial.runs.records import Trial
from seatrial.task.folder import TaskFolder
from seatrial.trials.agents import Agent, Nop, Oracle
from seatrial.trials.runner import Runner
from seatrial.trials.trial import ONE_USER_NOTE

FULL_REWARD = 1.0
ORACLE_TRIES = 5


class Bench:
    def __init__(self, task: TaskFolder, runner: Runner, *, quick: bool) -> None:
        self.task, self.runner, self.quick = task, runner, quick
        self._started: dict[tuple[str, int], Future[Trial]] = {}
        self._lock = threading.Lock()

    def run(self, agents: Iterable[Agent], tries: int = 1) -> list[Trial]:
        """Trials of these agents. One that another check has asked for is not run again."""
        futures = [self._start(agent, number) for agent in agents for number in range(tries)]
        return [future.result() for future in futures]

    def nop(self) -> Trial:
        return self.run([Nop()])[0]

    def oracle(self) -> list[Trial]:
        return self.run([Oracle()], 1 if self.quick else ORACLE_TRIES)

    @property
    def honours_users(self) -> bool:
        """False if the task relies on users that the engine cannot tell apart."""
        return self.runner.engine.enforces_users or ONE_USER_NOTE not in self.nop().notes

    def _start(self, agent: Agent, number: int) -> Future[Trial]:
        with self._lock:
            if (agent.name, number) not in self._started:
                self._started[agent.name, number] = self.runner.submit(self.task, agent)
            return self._started[agent.name, number]
