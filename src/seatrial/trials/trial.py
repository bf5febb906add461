"""One trial, step by step in Harbor's order."""

import shutil
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from seatrial.engines.protocol import TimedOutError
from seatrial.errors import SeatrialError
from seatrial.files import hash_tree, write_atomic, write_json
from seatrial.runs.records import AGENT_SCRIPT_FILE, Circumstances, Span, Trial, TrialError
from seatrial.runs.saving import save_tree
from seatrial.runs.script_trajectory import Action, script_trajectory
from seatrial.runs.trial_folder import write_trial
from seatrial.task.config_file import unknown_keys
from seatrial.task.folder import EnvironmentDefinition, TaskFolder
from seatrial.tree import TooLargeError
from seatrial.trials import artifacts, changes
from seatrial.trials.agent_phase import Aftermath
from seatrial.trials.agents import Agent, Script
from seatrial.trials.container import Container, Dock, start_container
from seatrial.trials.faults import Fault, as_trial_error, out_of_memory
from seatrial.trials.model_agent import ModelAgent, Session
from seatrial.trials.plan import limits_of, require_runnable
from seatrial.trials.setup import SEED_VARIABLE, Handoff, Setup
from seatrial.trials.verifier import verify

ONE_USER_NOTE = "This engine has only one user here, so everything ran as root."


class TrialRun:
    def __init__(
        self, dock: Dock, task: TaskFolder, agent: Agent, folder: Path, setup: Setup
    ) -> None:
        self._dock, self._task, self._agent = dock, task, agent
        self._folder, self._setup = folder, setup
        engine = dock.engine
        self._trial = Trial(
            folder,
            task.name,
            (setup.applied.base if setup.applied else task).path,
            agent.name,
            condition=setup.applied.name if setup.applied else None,
            seed=setup.seed,
            model=agent.model if isinstance(agent, ModelAgent) else None,
            engine=engine.name,
            approximate=engine.approximate,
        )
        self._notes: list[str] = []
        self._timings: dict[str, Span] = {}
        self._action: Action | None = None
        self._session: Session | None = None
        self.activity = "building"

    def run(self) -> Trial:
        """Run the trial and write its folder. Whatever goes wrong is recorded, not raised."""
        instruction = ""
        with self._timed("trial"):
            try:
                instruction = self._task.instruction
                self._trial = replace(self._trial, circumstances=self._circumstances())
                self._run_phases()
            except (SeatrialError, OSError, TimedOutError, TooLargeError) as error:
                self._record(as_trial_error(error), final=True)
        trial = replace(self._trial, notes=tuple(dict.fromkeys(self._notes)), timings=self._timings)
        if self._session:
            trial = replace(trial, usage=self._session.trajectory.usage)
        else:
            trajectory = script_trajectory(trial, instruction, self._action)
            write_json(self._folder / "agent" / "trajectory.json", trajectory)
        mode = self._task.config.verifier.mode or "shared"
        write_trial(trial, verifier_mode=mode)
        return trial

    def _circumstances(self) -> Circumstances:
        dock, applied = self._dock, self._setup.applied
        base = applied.base if applied else self._task
        return Circumstances(
            dock.checksum(self._task),
            dock.checksum(base),
            {"engine": dock.engine.name, **limits_of(base, dock.settings)},
            declares_agent=bool(applied and applied.declares_agent),
        )

    def _run_phases(self) -> None:
        task = self._task
        require_runnable(task)
        self._notes += [key.describe(task.path) for key in unknown_keys(task.path, task.config)]
        separate, script = task.verifier_environment(), self._script()
        env = self._dock.variables.fill(task.config.verifier.env, self._notes)
        if script and self._setup.handoff:
            collected = self._accept_handoff(script, self._setup.handoff)
        else:
            with ExitStack() as stack:
                with self._timed("environment_setup"):
                    container = stack.enter_context(self._start(task.environment, for_agent=True))
                if isinstance(self._agent, ModelAgent):
                    self._run_model(container, self._agent)
                else:
                    self._run_script(container, script)
                collected = self._collect(container)
                if not separate:
                    with self._timed("verifier"):
                        self._verify(container, env)
        if separate and not self._borrow_verdict():
            with self._timed("verifier"), self._start(separate, for_agent=False) as container:
                container.empty_folder("/logs/verifier")
                artifacts.restore(container, collected)
                self._verify(container, env)

    def _script(self) -> Script | None:
        try:
            return self._agent.script(self._task, self._dock)
        except Fault as fault:
            if fault.error.kind != "FileNotFoundError":
                raise
            self._record(fault.error)
            return None

    @contextmanager
    def _start(self, definition: EnvironmentDefinition, *, for_agent: bool) -> Iterator[Container]:
        dock, config = self._dock, self._task.config
        with start_container(dock, self._task, definition, self._notes, for_agent=for_agent) as box:
            users = (config.agent.user, config.verifier.user, box.image.user)
            if not dock.engine.enforces_users and any(map(_is_ordinary_user, users)):
                self._notes.append(ONE_USER_NOTE)
            for _ in range(self._setup.busy_loops):
                box.as_root("while :; do :; done &>/dev/null &")
            box.expect_running_processes()
            yield box

    def _run_model(self, container: Container, agent: ModelAgent) -> None:
        def show(activity: str) -> None:
            self.activity = activity

        self._session = Session(agent, self._task, self._dock, self._folder, show)
        with self._timed("agent_execution"):
            error = self._session.run(container, self._seeded({}))
        if error:
            self._record(error)
        self._note_memory("agent", container)

    def _seeded(self, env: dict[str, str]) -> dict[str, str]:
        return env if self._setup.seed is None else {**env, SEED_VARIABLE: str(self._setup.seed)}

    def _run_script(self, container: Container, script: Script | None) -> None:
        self.activity = "running the agent"
        with self._timed("agent_execution"):
            if script is None:
                return
            env = self._seeded(self._dock.variables.fill(script.env, self._notes))
            try:
                code = script.run(container, self._task, env)
            except TimedOutError:
                code = None
        self._action = Action(script.path, script.source.decode(errors="replace"), code)
        logs = self._folder / "agent"
        if error := Aftermath(container, self._task, script, code, logs, self._notes).record():
            self._record(error)
        self._note_memory("agent", container)

    def _collect(self, container: Container) -> Sequence[artifacts.Collected]:
        changed = changes.agent_changes(container) if self._action or self._session else []
        if len(changed) > changes.MAX_LISTED:
            self._notes.append(f"{len(changed)} files changed. {changes.MAX_LISTED} are listed.")
        self._trial = replace(self._trial, changes=tuple(changed[: changes.MAX_LISTED]))
        changes.save_small_files(container, changed, self._folder / "changes")
        artifacts.run_hooks(container, self._task.config.verifier.collect, self._notes)
        collected = artifacts.collect(container, self._task, self._notes)
        artifacts.save(collected, self._folder / "artifacts")
        return collected

    def _accept_handoff(self, script: Script, handoff: Handoff) -> Sequence[artifacts.Collected]:
        with self._timed("agent_execution"):
            write_atomic(self._folder / "agent" / AGENT_SCRIPT_FILE, script.source)
            artifacts.save(handoff.artifacts, self._folder / "artifacts")
        self._action = Action(script.path, script.source.decode(errors="replace"), 0)
        self._trial = replace(self._trial, changes=handoff.changes)
        self._notes.append("The script only writes files, so they went straight to the verifier.")
        return handoff.artifacts

    def _borrow_verdict(self) -> bool:
        other = self._setup.same_as
        if not other or not has_same_artifacts(self._trial, other):
            return False
        logs = self._folder / "verifier"
        shutil.copytree(other.path / "verifier", logs, symlinks=True, dirs_exist_ok=True)
        self._trial = replace(self._trial, rewards=other.rewards)
        if other.error:
            self._record(other.error, final=True)
        self._notes.append(f"Its artifacts were those of {other.agent}, so the verdict is too.")
        return True

    def _verify(self, container: Container, env: dict[str, str]) -> None:
        self.activity = "verifying"
        was_short_of_memory = container.sandbox.ran_out_of_memory()
        limits = (self._task.config.verifier.timeout_sec, self._setup.verifier_timeout)
        with self._timed("tests"):
            timeout, logs = min(filter(None, limits), default=0), self._folder / "verifier"
            rewards = verify(container, self._task, env, timeout, logs, self._notes)
        self._trial = replace(self._trial, rewards=rewards)
        if not was_short_of_memory and container.sandbox.ran_out_of_memory():
            self._record(out_of_memory("verifier", container.definition.config.memory_mb))
        self._note_memory("verifier", container)
        if self._setup.keep:
            save_tree(container.sandbox.get(self._setup.keep) or [], self._folder / "kept")

    def _note_memory(self, phase: str, container: Container) -> None:
        if peak := container.sandbox.peak_memory_mb():
            peaks = {**self._trial.peak_memory_mb, phase: peak}
            self._trial = replace(self._trial, peak_memory_mb=peaks)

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


def has_same_artifacts(one: Trial, other: Trial) -> bool:
    return hash_tree(one.path / "artifacts") == hash_tree(other.path / "artifacts")


def _is_ordinary_user(user: str | int | None) -> bool:
    return str(user or "root").partition(":")[0] not in ("root", "0")
