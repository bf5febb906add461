"""Putting one saved trial before its task's verifier again, with no agent."""

import re
from dataclasses import replace
from pathlib import Path

from seatrial._util.files import short_path
from seatrial.results import Trial, TrialError
from seatrial.results.records import Span
from seatrial.results.sandbox_files import save_tree
from seatrial.results.trial_folder import PHASE_FOLDERS, write_trial
from seatrial.task import StepFolder, TaskFolder
from seatrial.task.seatrial_toml.file import load_conditions, load_full_marks
from seatrial.trial.agents.scripts import Nop
from seatrial.trial.artifacts import hash_hooks
from seatrial.trial.containers.container import JobContext
from seatrial.trial.draft import Draft, StepDraft
from seatrial.trial.faults import MACHINE_FAULTS, VERIFIER_FAULTS, was_cut_short
from seatrial.trial.options import TrialOptions
from seatrial.trial.plan import require_runnable
from seatrial.trial.saved_artifacts import (
    REGRADE_ERROR,
    cannot_regrade,
    saved_artifacts,
    tree_within,
)
from seatrial.trial.turn import Turn

# With no reward beside it, each of these came from the old verifier or its container.
_OF_THE_VERIFIER = (
    *VERIFIER_FAULTS,
    *MACHINE_FAULTS,
    *"AddTestsDirError DownloadVerifierDirError RuntimeError ValidationError".split(),
    REGRADE_ERROR,
)
_DISPLACED_ERROR = re.compile(r"(\w+Error): (.*)", re.DOTALL)


def regrade_trial(
    context: JobContext, old: Trial, task: TaskFolder | TrialError, folder: Path
) -> Trial:
    """Write a new trial in ``folder``. ``task`` is an error if there is no verifier to use."""
    engine = context.engine
    draft = Draft(_without_verdict(old, folder))
    draft.set(engine=engine.name, approximate=old.approximate or engine.approximate)
    draft.set(regraded_from=old.regraded_from or old.path, replaces=())
    draft.notes.append(f"Regraded from {short_path(old.path)}.")
    with draft.timed("trial"), draft.catching():
        if isinstance(task, TrialError):
            _copy_work(old, draft.trial)
            draft.record(task)
        else:
            draft.set(task_path=task.origin, full_marks=load_full_marks(task.path))
            _regrade(context, old, task, draft)
    # Its time is still the agent's, and not that of the regrading.
    draft.set(timings={**draft.trial.timings, **_spans(old, "trial")})
    write_trial(draft.done(), verifier_mode=None if draft.trial.steps else "separate")
    return draft.done()


def has_no_verdict(trial: Trial) -> bool:
    """Whether something other than the new verifier left a regraded trial without a reward."""
    error = trial.error
    return was_cut_short(error) or (error is not None and error.kind == REGRADE_ERROR)


def require_separate(task: TaskFolder) -> None:
    if shared := next((stage for stage in task.stages if not stage.verifier_environment()), None):
        which = f" at the step {shared.step.name}" if isinstance(shared, StepFolder) else ""
        raise cannot_regrade(
            f"{task.name} has a shared verifier{which}, so it cannot be regraded: its tests need "
            "the agent's container, which is gone. Run the agent again. For next time, declare the "
            'artifacts, and set environment_mode = "separate" under [verifier].'
        )


def _regrade(context: JobContext, old: Trial, task: TaskFolder, draft: Draft) -> None:
    require_runnable(task)
    _require_plain_verifier(old, task)
    if old.circumstances.collect_hooks not in (None, hash_hooks(task)):
        raise cannot_regrade(
            "The collect hooks have changed, and they need the agent's container, which is gone. "
            "Run the agent again."
        )
    base = context.checksum(task)
    own = old.circumstances
    checksum = base if own.checksum == own.base_checksum else own.checksum
    draft.set(circumstances=replace(own, checksum=checksum, base_checksum=base))
    if old.steps or (task.config.steps and not old.step):
        _regrade_steps(context, old, task, draft)
    else:
        _verify(context, old, task.at(old.step) if old.step else task, draft)


def _require_plain_verifier(old: Trial, task: TaskFolder) -> None:
    condition = load_conditions(task.path).get(old.condition or "")
    parts = {part for name in condition.files for part in Path(name).parts} if condition else set()
    if condition and (condition.env or parts & {"tests", "task.toml"}):
        raise cannot_regrade(f"Its condition, {old.condition}, changes the verifier. Run it again.")


def _regrade_steps(context: JobContext, old: Trial, task: TaskFolder, draft: Draft) -> None:
    ran, names = [step.name for step in old.steps], [step.name for step in task.config.steps]
    if not ran or ran != names[: len(ran)]:
        had, has = (", ".join(some) or "none" for some in (ran, names))
        raise cannot_regrade(f"Its steps were {had}, and the task's are {has}. Run it again.")
    for name in PHASE_FOLDERS:
        (draft.trial.path / name).rmdir()
    for before in old.steps:
        stage, path = task.at(before.name), draft.trial.path / "steps" / before.name
        part = StepDraft(_without_verdict(before, path))
        part.set(engine=draft.trial.engine, approximate=draft.trial.approximate)
        path.mkdir(parents=True)
        with part.timed("trial"), part.catching():
            if before.error and "agent_execution" not in before.timings:
                part.record(before.error)  # Its setup failed, which no verifier can change.
            else:
                _verify(context, before, stage, part)
        goes_on = draft.add_step(part.done(), stage)
        if has_no_verdict(part.trial):
            draft.set(rewards={})
        if not goes_on:
            return
    if left := draft.trial.steps_not_run:
        draft.set(rewards={})
        raise cannot_regrade(f"It would now go on to {left[0]}, which never ran. Run it again.")


def _verify(context: JobContext, old: Trial, task: TaskFolder, draft: Draft) -> None:
    _copy_work(old, draft.trial)
    turn = Turn(context, task, Nop(), draft, TrialOptions())
    turn.take(saved_artifacts(old.path, task))
    if error := _agents_error(old):
        draft.record(error)
    turn.plan()
    turn.verify_apart()


def _copy_work(old: Trial, new: Trial) -> None:
    for name in ("agent", "changes"):
        save_tree(tree_within(old.path / name, old.path), new.path / name)


def _agents_error(old: Trial) -> TrialError | None:
    """A timeout or a model's fault still happened, whatever the new verifier says."""
    error = old.error
    if error is None or "of the verifier was killed" in error.message:
        return None
    if old.rewards or error.kind not in _OF_THE_VERIFIER:
        return error
    found = next(filter(None, map(_DISPLACED_ERROR.fullmatch, old.notes)), None)
    return TrialError(found[1], found[2]) if found else None


def _without_verdict(old: Trial, folder: Path) -> Trial:
    return replace(
        old,
        path=folder,
        rewards={},
        error=None,
        notes=(),
        timings=_spans(old, "environment_setup", "agent_setup", "agent_execution"),
        peak_memory_mb={k: peak for k, peak in old.peak_memory_mb.items() if k == "agent"},
        cached=False,
        steps=(),
        steps_not_run=(),
    )


def _spans(trial: Trial, *phases: str) -> dict[str, Span]:
    return {phase: span for phase, span in trial.timings.items() if phase in phases}
