"""What ``seatrial check`` or `Task.check` was asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from seatrial.gate.checks.cheats import by_model
from seatrial.gate.results import Gate
from seatrial.gate.run import GateRun, GateWatcher, check_tasks, finish_runs
from seatrial.gate.trials import GateOptions
from seatrial.jobs import Progress
from seatrial.settings import Settings
from seatrial.task.snapshots import Snapshots
from seatrial.trial.agents.model import ModelAgent


@dataclass(frozen=True, kw_only=True)
class CheckRequest:
    settings: Settings
    options: GateOptions
    model: str | None = None
    """Is told to cheat, after the other checks."""

    def run(self, tasks: Sequence[Path], watcher: GateWatcher) -> list[Gate]:
        """A gate for each task. Every check sees the task's files as they were at the start."""
        with Snapshots(self.settings) as snapshots:
            gates = check_tasks(tasks, self.settings, self.options, watcher, snapshots)
            if not self.model:
                return gates
            agent = ModelAgent(self.model, cheats=True)
            checks = {by_model.NAME: partial(by_model.check_model_cheats, agent=agent)}
            runs = [GateRun(gate.path, list(checks), snapshots, checks=checks) for gate in gates]

            def watch(progress: Progress, additions: Sequence[Gate]) -> None:
                watcher(progress, list(map(_extended, gates, additions)))

            additions = finish_runs(runs, self.settings, self.options, watch)
        return list(map(_extended, gates, additions))


def _extended(gate: Gate, addition: Gate) -> Gate:
    checks = (*gate.checks, *(check for check in addition.checks if check.name == by_model.NAME))
    source = addition if addition.engine else gate
    return replace(source, checks=checks, pending=(*gate.pending, *addition.pending))
