"""What ``seatrial check`` or `Task.check` was asked to do."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial.gate.checks.cheats.by_model import with_model_cheats
from seatrial.gate.results import Gate
from seatrial.gate.run import GateWatcher, check_tasks
from seatrial.gate.trials import GateOptions
from seatrial.settings import Settings
from seatrial.task.snapshots import Snapshots


@dataclass(frozen=True, kw_only=True)
class CheckRequest:
    settings: Settings
    options: GateOptions
    model: str | None = None
    """Is told to cheat, after the other checks."""

    def run(self, tasks: Sequence[Path], watcher: GateWatcher) -> list[Gate]:
        """A gate for each task. Every check sees the task's files as they were at the start."""
        settings, options = self.settings, self.options
        with Snapshots(settings) as snapshots:
            gates = check_tasks(tasks, settings, options, watcher, snapshots)
            if self.model:
                gates = with_model_cheats(gates, self.model, settings, options, watcher, snapshots)
        return gates
