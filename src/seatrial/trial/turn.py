"""One instruction: the agent's work on it, and the verifier's verdict."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from seatrial._util.errors import SeatrialError
from seatrial._util.files import write_atomic, write_json
from seatrial._util.hashes import hash_tree
from seatrial.engines.protocol import TimedOutError
from seatrial.results import Trial
from seatrial.results.records import AGENT_SCRIPT_FILE
from seatrial.results.sandbox_files import save_tree
from seatrial.results.trajectory.of_script import ScriptRun, script_trajectory
from seatrial.task import StepFolder, TaskFolder
from seatrial.trial import artifacts, changes
from seatrial.trial.agent_phase import AgentResult
from seatrial.trial.agents.model import ModelAgent, Session
from seatrial.trial.agents.scripts import Agent, Script
from seatrial.trial.containers.container import Container, JobContext, start_container
from seatrial.trial.draft import Draft
from seatrial.trial.faults import Fault, out_of_memory
from seatrial.trial.masks import Masks, holds_mask
from seatrial.trial.options import SEED_VARIABLE, STEP_VARIABLE, TrialOptions
from seatrial.trial.saved_artifacts import cannot_regrade
from seatrial.trial.variables import asked_by
from seatrial.trial.verifier import verify

ONE_USER_NOTE = "This engine has only one user here, so everything ran as root."


class Turn:
    """The whole of an ordinary trial, or one step of a multi-step one."""

    def __init__(
        self,
        context: JobContext,
        task: TaskFolder,
        agent: Agent,
        draft: Draft,
        options: TrialOptions,
    ) -> None:
        self.task, self.draft = task, draft
        self._context, self._agent, self._options = context, agent, options
        self._folder, self._notes = draft.trial.path, draft.notes
        self._script: Script | None = None
        self._env: dict[str, str] = {}
        self._collected: Sequence[artifacts.Collected] = ()
        self._action: ScriptRun | None = None
        self._session: Session | None = None
        self.tokens = 0
        """What a model has used in the trial, which has one budget for all its steps."""

    def plan(self) -> None:
        """Raise, before any container starts, if the agent or the verifier could not."""
        try:
            self._script = self._agent.script(self.task, self._context)
        except Fault as fault:
            if fault.error.kind != "FileNotFoundError":
                raise
            self.draft.record(fault.error)
        self._env = self._context.variables.fill(self.task.config.verifier.env, self._notes)

    def accept_handoff(self) -> bool:
        """Whether the agent's artifacts are known, so that it needs no container."""
        script, handoff = self._script, self._options.handoff
        if not (script and handoff):
            return False
        with self.draft.timed("agent_execution"):
            write_atomic(self._folder / "agent" / AGENT_SCRIPT_FILE, script.source)
        self._action = ScriptRun(script.path, script.source.decode(errors="replace"), 0)
        self.draft.set(changes=handoff.changes)
        self._notes.append("The script only writes files, so they went straight to the verifier.")
        self.take(handoff.artifacts)
        return True

    def take(self, collected: Sequence[artifacts.Collected]) -> None:
        """Keep, for a separate verifier, artifacts that were saved or surveyed, and so blanked."""
        masks = self._context.masks(self.task)
        restored = [item.restored(masks) for item in collected]
        for name in sorted({*asked_by(self.task), *masks.values}):
            if any(holds_mask(item.entries, name) for item in restored):
                raise cannot_regrade(
                    f"Its artifacts held the value of {name}, which was blanked. Give it that "
                    f"value again, and pass it on with --allow-env {name}."
                )
        self._keep(restored, masks)

    def _keep(self, collected: Sequence[artifacts.Collected], masks: Masks) -> None:
        artifacts.save(collected, self._folder / "artifacts", masks)
        self._collected = collected

    def work(self, container: Container) -> None:
        """All that happens in the agent's container, a shared verifier included."""
        self._note_shortfalls(container)
        is_a_step = isinstance(self.task, StepFolder)
        before = changes.Baseline.of(container) if is_a_step and not container.reuse else None
        if isinstance(self._agent, ModelAgent):
            self._run_model(container, self._agent)
        else:
            self._run_script(container)
        if not container.reuse:
            self._record_changes(container, before)
        self._collect(container)
        if not self.task.verifier_environment():
            with self.draft.timed("verifier"):
                if is_a_step:
                    clear_tests(container)
                self._verify(container)

    def verify_apart(self) -> None:
        """Run the separate verifier, if there is one."""
        separate = self.task.verifier_environment()
        if not separate or self._borrow_verdict():
            return
        loops, lender = self._options.busy_loops, self._options.lender
        fresh = start_container(
            self._context, self.task, separate, self._notes, for_agent=False, busy_loops=loops
        )
        started = lender(self._notes, fresh) if lender else fresh
        with self.draft.timed("verifier"), started as container:
            self._note_shortfalls(container)
            if not container.reuse:
                container.empty_folder("/logs/verifier")
            artifacts.restore(container, self._collected)
            self._verify(container)

    def finish(self) -> None:
        """Write the trajectory of a script. A model's is written as it goes."""
        # Its artifacts or its verdict may have come from an image that it never started.
        if reasons := self._context.images.approximations(self.task):
            self._notes += reasons
            self.draft.set(approximate=True)
        if self._session:
            self.draft.set(usage=self._session.trajectory.usage)
            return
        instruction = ""
        with suppress(SeatrialError, OSError):
            instruction = self.task.instruction
        trajectory = script_trajectory(self.draft.trial, instruction, self._action)
        write_json(self._folder / "agent" / "trajectory.json", trajectory)

    def _note_shortfalls(self, container: Container) -> None:
        if container.image.approximations:
            self.draft.set(approximate=True)
        config = self.task.config
        users = (config.agent.user, config.verifier.user, container.image.user)
        if not self._context.engine.enforces_users and any(map(_is_ordinary_user, users)):
            self._notes.append(ONE_USER_NOTE)
            self.draft.set(approximate=True)

    def _run_model(self, container: Container, agent: ModelAgent) -> None:
        def show(activity: str) -> None:
            self.draft.activity = activity

        self._session = Session(agent, self.task, self._context, self._folder, show, self.tokens)
        with self.draft.timed("agent_execution"):
            error = self._session.run(container, self._variables())
        self.tokens = self._session.tokens
        if error:
            self.draft.record(error)
        self._note_memory("agent", container)

    def _variables(self) -> dict[str, str]:
        step = self.task.step.name if isinstance(self.task, StepFolder) else None
        given = {SEED_VARIABLE: self._options.seed, STEP_VARIABLE: step}
        return {name: str(value) for name, value in given.items() if value is not None}

    def _run_script(self, container: Container) -> None:
        script, self.draft.activity = self._script, "running the agent"
        with self.draft.timed("agent_execution"):
            if script is None:
                return
            if container.reuse and container.reuse.is_solved:
                script = replace(script, first=None)
            env = self._context.variables.fill(script.env, self._notes) | self._variables()
            try:
                code = script.run(container, self.task, env)
            except TimedOutError:
                code = None
        source = container.masks.blank(script.source)
        self._action = ScriptRun(script.path, source.decode(errors="replace"), code)
        logs = self._folder / "agent"
        if error := AgentResult(container, self.task, script, code, logs, self._notes).record():
            self.draft.record(error)
        self._note_memory("agent", container)

    def _record_changes(self, container: Container, before: changes.Baseline | None) -> None:
        changed = changes.agent_changes(container, before) if self._action or self._session else []
        if len(changed) > changes.MAX_LISTED:
            self._notes.append(f"{len(changed)} files changed. {changes.MAX_LISTED} are listed.")
        self.draft.set(changes=tuple(changed[: changes.MAX_LISTED]))
        changes.save_small_files(container, changed, self._folder / "changes")

    def _collect(self, container: Container) -> None:
        is_last = not isinstance(self.task, StepFolder) or self.task.is_last
        is_done = is_last and bool(self.task.verifier_environment())
        gathered = artifacts.gather(container, self.task, self._notes, stop_main=is_done)
        self._keep(gathered, container.masks)

    def _borrow_verdict(self) -> bool:
        other = self._options.same_as
        if not other or not has_same_artifacts(self.draft.trial, other):
            return False
        logs = self._folder / "verifier"
        shutil.copytree(other.path / "verifier", logs, symlinks=True, dirs_exist_ok=True)
        self.draft.set(rewards=other.rewards)
        if other.error:
            self.draft.record(other.error, final=True)
        self._notes.append(f"Its artifacts were those of {other.agent}, so the verdict is too.")
        return True

    def _verify(self, container: Container) -> None:
        self.draft.activity = "verifying"
        was_short_of_memory = container.sandbox.ran_out_of_memory()
        limits = (self.task.config.verifier.timeout_sec, self._options.verifier_timeout)
        with self.draft.timed("tests"):
            timeout, logs = min(filter(None, limits), default=0), self._folder / "verifier"
            rewards = verify(container, self.task, self._env, timeout, logs, self._notes)
        self.draft.set(rewards=rewards)
        if not was_short_of_memory and container.sandbox.ran_out_of_memory():
            self.draft.record(out_of_memory("verifier", container.definition.config.memory_mb))
        self._note_memory("verifier", container)
        if self._options.keep:
            save_tree(container.sandbox.get(self._options.keep) or [], self._folder / "kept")

    def _note_memory(self, phase: str, container: Container) -> None:
        if not container.reuse and (peak := container.sandbox.peak_memory_mb()):
            self.draft.set(peak_memory_mb={**self.draft.trial.peak_memory_mb, phase: peak})


def clear_tests(container: Container) -> None:
    """Harbor does this before and after a step's shared verifier, and never without steps."""
    container.empty_folder("/logs/verifier")
    container.empty_folder("/tests", opened=False)


def has_same_artifacts(one: Trial, other: Trial) -> bool:
    return hash_tree(one.path / "artifacts") == hash_tree(other.path / "artifacts")


def _is_ordinary_user(user: str | int | None) -> bool:
    return str(user or "root").partition(":")[0] not in ("root", "0")
