"""What a task's last checks found, so that an author can refer to it by name."""

import json
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path, write_json
from seatrial._util.hashes import hash_text
from seatrial.gate.results import Gate
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.settings import Settings
from seatrial.task.folder import TaskFolder
from seatrial.trial import result_cache
from seatrial.trial.agents.scripts import Script, TextAgent, read_script
from seatrial.trial.containers.container import JobContext

MADE_BY_A_CHECK = ("mutant", "variant", "replay", "tamper", "probe")
"""The kinds of agent that only a check can make, and that can then be run again by name."""


@dataclass(frozen=True)
class LastCheck:
    """Trial folders, by the ID of the finding that each proves and by its agent's name."""

    findings: dict[str, str] = field(default_factory=dict)
    trials: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class RememberedAgent:
    """An agent such as ``mutant:1a2b3c4d``."""

    name: str

    def script(self, task: TaskFolder, context: JobContext) -> Script:
        return self.portable(task, context.settings).script(task, context)

    def portable(self, task: TaskFolder, settings: Settings) -> TextAgent:
        """The same agent, in a form that needs nothing from this machine's cache."""
        folder = recall(task.origin, settings).trials.get(task.label(self.name))
        if folder is None:
            raise SeatrialError(
                f"No check of this task has made {self.name}. "
                f"Run `seatrial check {short_path(task.path)}`, and use a name that it prints."
            )
        return TextAgent(self.name, read_script(Path(folder, "agent", AGENT_SCRIPT_FILE)))


def remember(gate: Gate, settings: Settings) -> None:
    last = recall(gate.path, settings)
    for item in (item for check in gate.checks for item in check.evidence):
        last.trials.update({trial.agent: str(trial.path) for trial in item.trials})
        if item.id:
            last.findings[item.id] = str(item.trials[0].path) if item.trials else ""
    with suppress(OSError):
        write_json(entry_for("findings", gate.path, settings), asdict(last))


def recall(task_path: Path, settings: Settings) -> LastCheck:
    with suppress(OSError, ValueError, LookupError, TypeError):
        found = json.loads(entry_for("findings", task_path, settings).read_bytes())
        return LastCheck(dict(found["findings"]), dict(found["trials"]))
    return LastCheck()


def entry_for(kind: str, task_path: Path, settings: Settings) -> Path:
    """The cache's file for one kind of record about a task."""
    key = hash_text(str(task_path.resolve()))[:32]
    return result_cache.entry_folder(settings) / f"{kind}-{key}"
