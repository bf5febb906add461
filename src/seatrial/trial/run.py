"""One trial, in Harbor's order."""

from contextlib import ExitStack
from pathlib import Path

from seatrial.results import Trial, steps
from seatrial.results.records import Circumstances
from seatrial.results.trial_folder import PHASE_FOLDERS, write_trial
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.config_file import unknown_keys
from seatrial.task.seatrial_toml.file import load_full_marks
from seatrial.trial.agents.model import ModelAgent
from seatrial.trial.agents.scripts import Agent, AtStep
from seatrial.trial.artifacts import hash_hooks
from seatrial.trial.containers.container import Container, JobContext
from seatrial.trial.draft import Draft, StepDraft
from seatrial.trial.faults import was_cut_short
from seatrial.trial.options import TrialOptions
from seatrial.trial.plan import limits_of, require_runnable
from seatrial.trial.step_start import agents_container, enter_step
from seatrial.trial.turn import Turn


class TrialRun:
    def __init__(
        self,
        context: JobContext,
        task: TaskFolder,
        agent: Agent,
        folder: Path,
        options: TrialOptions,
    ) -> None:
        self._context, self._task, self._agent, self._options = context, task, agent, options
        self._actor = agent.agent if isinstance(agent, AtStep) else agent
        base = options.applied.base if options.applied else task
        trial = Trial(
            folder,
            task.name,
            base.origin,
            agent.name,
            condition=options.applied.name if options.applied else None,
            seed=options.seed,
            model=self._actor.model if isinstance(self._actor, ModelAgent) else None,
            engine=context.engine.name,
            approximate=context.engine.approximate,
            step=agent.step if isinstance(agent, AtStep) else None,
            full_marks=load_full_marks(base.path),
        )
        self._draft = Draft(trial)
        self._turn = Turn(context, task, self._actor, self._draft, options)

    @property
    def activity(self) -> str:
        draft = self._turn.draft
        return f"{draft.trial.step}: {draft.activity}" if draft.trial.step else draft.activity

    def run(self) -> Trial:
        """Run the trial and write its folder. Whatever goes wrong is recorded, not raised."""
        draft, task = self._draft, self._task
        with draft.timed("trial"), draft.catching():
            draft.set(circumstances=self._circumstances())
            require_runnable(task)
            draft.notes += [key.describe(task.path) for key in unknown_keys(task.path, task.config)]
            if isinstance(self._agent, AtStep):
                self._run_turn(task.at(self._agent.step))
            elif task.config.steps:
                self._run_steps()
            else:
                self._run_turn(task)
        if self._turn.draft is draft:
            self._turn.finish()
        trial = draft.done()
        mode = self._turn.task.config.verifier.mode or "shared"
        write_trial(trial, verifier_mode=None if trial.steps else mode)
        return trial

    def _circumstances(self) -> Circumstances:
        context, applied = self._context, self._options.applied
        base = applied.base if applied else self._task
        return Circumstances(
            checksum=context.checksum(self._task),
            base_checksum=context.checksum(base),
            limits={"engine": context.engine.name, **limits_of(base, context.settings)},
            declares_agent=bool(applied and applied.declares_agent),
            collect_hooks=hash_hooks(self._task),
        )

    def _run_turn(self, task: TaskFolder) -> None:
        turn = self._turn = Turn(self._context, task, self._actor, self._draft, self._options)
        turn.plan()
        if not turn.accept_handoff():
            with ExitStack() as stack:
                turn.work(self._start(task, stack))
        turn.verify_apart()

    def _start(self, task: TaskFolder, stack: ExitStack) -> Container:
        with self._draft.timed("environment_setup"):
            notes, lender = self._draft.notes, self._options.lender
            fresh = agents_container(self._context, task, notes, self._options.busy_loops)
            is_lent = lender and not task.verifier_environment()
            return stack.enter_context(lender(notes, fresh) if lender and is_lent else fresh)

    def _run_steps(self) -> None:
        task, draft = self._task, self._draft
        planned = [self._plan_step(task.at(step.name)) for step in task.config.steps]
        with ExitStack() as stack:
            container = self._start(task, stack)
            for name in PHASE_FOLDERS:
                (draft.trial.path / name).rmdir()
            for stage, turn in planned:
                if not draft.add_step(self._run_step(stage, turn, container, stack), stage):
                    break
        if was_cut_short(draft.trial.steps[-1].error):
            draft.set(rewards={})

    def _plan_step(self, stage: StepFolder) -> tuple[StepFolder, Turn]:
        draft = StepDraft(steps.blank_step(self._draft.trial, stage.step.name))
        turn = Turn(self._context, stage, self._actor, draft, self._options)
        turn.plan()
        return stage, turn

    def _run_step(
        self, stage: StepFolder, turn: Turn, container: Container, stack: ExitStack
    ) -> Trial:
        turn.tokens = self._turn.tokens
        self._turn, draft = turn, turn.draft
        with draft.timed("trial"), draft.catching(), container.masks.blanking_errors():
            draft.activity = "setting up"
            for name in PHASE_FOLDERS:
                (draft.trial.path / name).mkdir(parents=True)
            enter_step(self._context, container, stage)
            turn.work(container)
            if stage.is_last:
                stack.close()
            turn.verify_apart()
        turn.finish()
        return draft.done()
