"""One trial, step by step in Harbor's order."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from seatrial.engines.protocol import EngineError, TimedOutError, UnsupportedError
from seatrial.errors import SeatrialError, describe_os_error
from seatrial.files import write_atomic, write_json
from seatrial.runs.diagnosis import indent, last_lines
from seatrial.runs.records import Span, Trial, TrialError
from seatrial.runs.saving import save_tree
from seatrial.runs.trajectory import Action, script_trajectory
from seatrial.runs.trial_folder import write_trial
from seatrial.task.encodings import cannot_start
from seatrial.task.folder import TaskFolder
from seatrial.tree import Entry, TooLargeError
from seatrial.trials import artifacts, changes
from seatrial.trials.agents import Agent, Script
from seatrial.trials.container import (
    BETWEEN_PHASES_SECONDS,
    Container,
    Dock,
    run_healthcheck,
    start_container,
)
from seatrial.trials.faults import Fault
from seatrial.trials.plan import require_runnable
from seatrial.trials.verifier import verify

ONE_USER_NOTE = "This engine has only one user here, so everything ran as root."

_AGENT_LOGS = "/logs/agent"


def run_script(container: Container, task: TaskFolder, script: Script, env: dict[str, str]) -> int:
    """Run an agent's script as the task's agent user. At the timeout it is left running."""
    config = task.config.agent
    with container.phase(connected=container.network.agent):
        container.sandbox.put(script.files)
        container.as_root(f"chmod +x {script.path}")
        command = container.command(script.command, config.user, env, config.timeout_sec)
        return container.sandbox.call(command)


class TrialRun:
    def __init__(self, dock: Dock, task: TaskFolder, agent: Agent, folder: Path) -> None:
        self._dock, self._task, self._agent, self._folder = dock, task, agent, folder
        self._trial = Trial(
            folder,
            task.name,
            task.path,
            agent.name,
            engine=dock.engine.name,
            approximate=dock.engine.approximate,
        )
        self._notes: list[str] = []
        self._timings: dict[str, Span] = {}
        self._action: Action | None = None
        self.activity = "building"

    def run(self) -> Trial:
        """Run the trial and write its folder. Whatever goes wrong is recorded, not raised."""
        instruction = checksum = ""
        with self._timed("trial"):
            try:
                instruction, checksum = self._task.instruction, self._task.digest()
                self._run_phases()
            except (SeatrialError, OSError, TimedOutError, TooLargeError) as error:
                self._record(_as_trial_error(error), final=True)
        trial = replace(self._trial, notes=tuple(dict.fromkeys(self._notes)), timings=self._timings)
        trajectory = script_trajectory(trial, instruction, self._action)
        write_json(self._folder / "agent" / "trajectory.json", trajectory)
        mode = self._task.config.verifier.mode or "shared"
        write_trial(trial, checksum=checksum, verifier_mode=mode)
        return trial

    def _run_phases(self) -> None:
        dock, task, notes = self._dock, self._task, self._notes
        require_runnable(task)
        separate = task.verifier_environment()
        verifier_env = dock.variables.fill(task.config.verifier.env, notes)
        with ExitStack() as stack:
            with self._timed("environment_setup"):
                container = stack.enter_context(
                    start_container(dock, task, task.environment, notes)
                )
                self._await_environment(container)
            self._run_agent(container)
            collected = self._collect(container)
            self.activity = "verifying"
            with self._timed("verifier"):
                if separate:
                    stack.close()
                    container = stack.enter_context(start_container(dock, task, separate, notes))
                    container.expect_running_processes()
                    container.empty_folder("/logs/verifier")
                    artifacts.restore(container, collected)
                self._verify(container, verifier_env)

    def _await_environment(self, container: Container) -> None:
        self.activity = "starting"
        if healthcheck := self._task.config.environment.healthcheck:
            run_healthcheck(container, healthcheck)
        container.expect_running_processes()
        config = self._task.config
        users = (config.agent.user, config.verifier.user, container.image.user)
        if not self._dock.engine.enforces_users and any(map(_is_ordinary_user, users)):
            self._notes.append(ONE_USER_NOTE)

    def _run_agent(self, container: Container) -> None:
        self.activity = "running the agent"
        with self._timed("agent_execution"):
            try:
                script = self._agent.script(self._task)
            except Fault as fault:
                self._record(fault.error)
                return
            if script is None:
                return
            env = self._dock.variables.fill(script.env, self._notes)
            try:
                code = run_script(container, self._task, script, env)
            except TimedOutError:
                code = None
        self._action = Action(script.path, script.source.decode(errors="replace"), code)
        stragglers = container.let_stragglers_run(BETWEEN_PHASES_SECONDS)
        self._save_agent_logs(container, code)
        self._judge_agent(container, script, code, stragglers)

    def _save_agent_logs(self, container: Container, code: int | None) -> None:
        try:
            entries = container.sandbox.get_contents(_AGENT_LOGS) or []
        except TooLargeError as error:
            self._notes.append(f"The agent's output was not kept: {error}")
            entries = []
        # A trajectory is written there later, so nothing of the agent's may hold its name.
        kept = [entry for entry in entries if entry.path.partition("/")[0] != "trajectory.json"]
        save_tree(kept, self._folder / "agent")
        if code and not any(entry.path == "exit-code.txt" for entry in entries):
            write_atomic(self._folder / "agent" / "exit-code.txt", str(code))
            container.sandbox.put([Entry(f"{_AGENT_LOGS}/exit-code.txt", data=b"%d" % code)])

    def _judge_agent(
        self, container: Container, script: Script, code: int | None, stragglers: list[str]
    ) -> None:
        if code is None:
            ran_on = " It ran on, as under Harbor, so later work may count." if stragglers else ""
            message = (
                f"The agent had not finished after {self._task.config.agent.timeout_sec:g} s."
                f"{ran_on} Make it quicker, or raise [agent].timeout_sec in task.toml."
            )
            self._record(TrialError("AgentTimeoutError", message))
        elif stragglers:
            self._notes.append(f"The agent left running: {'; '.join(stragglers[:3]):.200}")
        if not code:
            return
        if container.sandbox.ran_out_of_memory():
            self._record(_out_of_memory("agent", container))
        elif reason := cannot_start(script.path.lstrip("/"), script.source):
            self._record(TrialError("NonZeroAgentExitCodeError", reason))
        elif script.failing_is_an_error:
            printed = indent(last_lines(self._trial.agent_output, 3))
            message = f"The script ended with exit code {code}.\n{printed}".rstrip()
            self._record(TrialError("NonZeroAgentExitCodeError", message))
        else:
            self._notes.append(f"{script.path} ended with exit code {code}.")

    def _collect(self, container: Container) -> list[artifacts.Collected]:
        changed = changes.agent_changes(container) if self._action else []
        if len(changed) > changes.MAX_LISTED:
            self._notes.append(f"{len(changed)} files changed. {changes.MAX_LISTED} are listed.")
        self._trial = replace(self._trial, changes=tuple(changed[: changes.MAX_LISTED]))
        changes.save_small_files(container, changed, self._folder / "changes")
        artifacts.run_hooks(container, self._task.config.verifier.collect, self._notes)
        collected = artifacts.collect(container, self._task, self._notes)
        artifacts.save(collected, self._folder / "artifacts")
        return collected

    def _verify(self, container: Container, env: dict[str, str]) -> None:
        was_short_of_memory = container.sandbox.ran_out_of_memory()
        rewards = verify(container, self._task, env, self._folder / "verifier", self._notes)
        self._trial = replace(self._trial, rewards=rewards)
        if not was_short_of_memory and container.sandbox.ran_out_of_memory():
            self._record(_out_of_memory("verifier", container))

    def _record(self, error: TrialError, *, final: bool = False) -> None:
        """Keep one error. The one that cost the trial its reward matters most."""
        earlier = self._trial.error
        if earlier:
            self._notes.append(str(earlier if final else error))
        if final or not earlier:
            self._trial = replace(self._trial, error=error)

    @contextmanager
    def _timed(self, phase: str) -> Iterator[None]:
        started = datetime.now(UTC)
        try:
            yield
        finally:
            self._timings[phase] = Span(started, datetime.now(UTC))


def _is_ordinary_user(user: str | int | None) -> bool:
    return str(user or "root").partition(":")[0] not in ("root", "0")


def _out_of_memory(who: str, container: Container) -> TrialError:
    return TrialError(
        "OutOfMemoryError",
        f"A process of the {who} was killed at the limit of {container.definition.config.memory_mb}"
        " MB. Make it use less, or raise memory_mb in task.toml.",
    )


def _as_trial_error(error: Exception) -> TrialError:
    match error:
        case Fault():
            return error.error
        case UnsupportedError():
            return TrialError("UnsupportedTaskError", str(error))
        case EngineError():
            return TrialError("EngineError", str(error))
        case TimedOutError():
            return TrialError("EngineError", "The container stopped responding. Rerun the trial.")
        case OSError():
            return TrialError("HostError", f"{describe_os_error(error)} Put that right, and rerun.")
        case _:
            return TrialError("InvalidTaskError", str(error))
