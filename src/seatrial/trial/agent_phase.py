"""The agent's part of a trial."""

from dataclasses import dataclass
from pathlib import Path

from seatrial._util.files import write_atomic
from seatrial._util.tree import Entry, TooLargeError
from seatrial.results import TrialError
from seatrial.results.diagnosis import cannot_start, indent, last_lines
from seatrial.results.logs import read_log
from seatrial.results.sandbox_files import save_tree
from seatrial.task import TaskFolder
from seatrial.trial.agents.scripts import Script
from seatrial.trial.containers.container import BETWEEN_PHASES_SECONDS, Container
from seatrial.trial.faults import out_of_memory

_LOGS = "/logs/agent"


@dataclass(frozen=True)
class AgentResult:
    """Looks at what a script left behind. ``code`` is None if it passed its timeout."""

    container: Container
    task: TaskFolder
    script: Script
    code: int | None
    folder: Path
    notes: list[str]

    def record(self) -> TrialError | None:
        """Save the agent's logs, and return its error if it has one."""
        stragglers = self.container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
        self._save_logs()
        if self.code is None:
            ran_on = " It ran on, as under Harbor, so later work may count." if stragglers else ""
            return TrialError(
                "AgentTimeoutError",
                f"The agent had not finished after {self.task.config.agent.timeout_sec:g} s."
                f"{ran_on} Make it quicker, or raise [agent].timeout_sec in task.toml.",
            )
        if stragglers:
            self.notes.append(f"The agent left running: {'; '.join(stragglers[:3]):.200}")
        return self._why_it_failed() if self.code else None

    def _save_logs(self) -> None:
        try:
            entries = self.container.sandbox.get_contents(_LOGS) or []
        except TooLargeError as error:
            self.notes.append(f"The agent's output was not kept: {error}")
            entries = []
        # A trajectory is written there later, so nothing of the agent's may hold its name.
        kept = [entry for entry in entries if entry.path.partition("/")[0] != "trajectory.json"]
        save_tree(kept, self.folder)
        if self.code and not any(entry.path == "exit-code.txt" for entry in entries):
            write_atomic(self.folder / "exit-code.txt", str(self.code))
            self.container.sandbox.put([Entry(f"{_LOGS}/exit-code.txt", data=b"%d" % self.code)])

    def _why_it_failed(self) -> TrialError | None:
        if self.container.sandbox.ran_out_of_memory():
            return out_of_memory("agent", self.container.definition.config.memory_mb)
        if reason := cannot_start(self.script.path.lstrip("/"), self.script.source):
            return TrialError("NonZeroAgentExitCodeError", reason)
        if not self.script.failing_is_an_error:
            self.notes.append(f"{self.script.path} ended with exit code {self.code}.")
            return None
        printed = indent(last_lines(read_log(self.folder, Path(self.script.output).name), 3))
        message = f"The script ended with exit code {self.code}.\n{printed}".rstrip()
        return TrialError("NonZeroAgentExitCodeError", message)
