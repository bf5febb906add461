"""Freezing a trial: as a case of its task, or as the start of a new task."""

import os
import re
import shutil
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, read_text, short_path, write_atomic
from seatrial._util.plain_text import first_few
from seatrial._util.tree import read_tree
from seatrial.analysis.midway import start_midway
from seatrial.analysis.replay import Replay, replay_of, split_at
from seatrial.gate.settle import save_case
from seatrial.results import Trial
from seatrial.settings import Settings
from seatrial.task import config_file, load_task
from seatrial.task.edits import apply_edits
from seatrial.task.scaffold import DEFAULT_TEMPLATE, scaffold, write_task


@dataclass(frozen=True)
class ExpectedVerdict:
    """What the case must come to, and why."""

    reason: str
    expect: str = "fail"
    name: str | None = None


@dataclass(frozen=True)
class Destination:
    task: Path | None = None
    """Where the trial's task is now."""
    new: Path | None = None
    """A new task to make. The trial's own is then left as it is."""
    at: int | None = None
    """The step before which the new task starts."""


@dataclass(frozen=True)
class Frozen:
    task: Path
    diff: str
    notes: tuple[str, ...]


def freeze(trial: Trial, verdict: ExpectedVerdict, settings: Settings, to: Destination) -> Frozen:
    home = load_task(to.task).path if to.task else _recorded_task(trial)
    if to.at is not None and not (to.new and home):
        raise SeatrialError(
            "--at starts a new task from a copy of the trial's. Name its folder with --new, "
            "and give --task if the trial's task is not where it was."
        )
    if to.new:
        notes = _new_task(trial, replace(to, task=home), verdict, settings)
        return Frozen(to.new, "", tuple(notes))
    if home is None:
        raise SeatrialError(
            f"The task {trial.task} is not at {trial.task_path}. "
            "Give its folder with --task, or start a task with --new."
        )
    return _add_case(trial, replay_of(trial), home, verdict, settings)


def _add_case(
    trial: Trial, replay: Replay, task: Path, verdict: ExpectedVerdict, settings: Settings
) -> Frozen:
    with tempfile.TemporaryDirectory() as scratch:
        script = Path(scratch, f"{trial.name[-90:]}.sh")
        write_atomic(script, replay.script)
        edits = save_case(task, str(script), settings, step=trial.step, **vars(verdict))
    apply_edits(edits)
    return Frozen(task, "".join(edit.diff for edit in edits), tuple(_cautions(trial, replay)))


def _recorded_task(trial: Trial) -> Path | None:
    try:
        task = load_task(trial.task_path)
    except SeatrialError:
        return None
    return task.path if task.name == trial.task else None


def _new_task(
    trial: Trial, to: Destination, verdict: ExpectedVerdict, settings: Settings
) -> list[str]:
    """Make a task with the trial as a case, whole or not at all. Return what to do next."""
    assert to.new
    source, folder = to.task, absolute(to.new)
    if os.path.lexists(folder):
        raise SeatrialError(f"{short_path(folder)} already exists. Name a new folder.")
    if source and folder.resolve().is_relative_to(source.resolve()):
        raise SeatrialError(f"{short_path(folder)} is inside the task. Name a folder beside it.")
    with tempfile.TemporaryDirectory() as scratch:
        draft = Path(scratch, folder.name)
        notes = _copy(source, draft) if source else _from_template(trial, draft, settings)
        replay, more = _from_step(trial, to.at, draft, settings)
        cautions = [*more, *_add_case(trial, replay, draft, verdict, settings).notes]
        write_task(folder, read_tree(draft))
    return [f"Made {short_path(folder)}.", *notes, *cautions]


def _from_step(
    trial: Trial, step: int | None, draft: Path, settings: Settings
) -> tuple[Replay, list[str]]:
    """Move the task's start up to a step. Return the rest of the run, and what to tell."""
    if step is None:
        return replay_of(trial), []
    earlier, rest = split_at(trial, step)
    midway = start_midway(draft, earlier.script, settings)
    notes = [f"It starts as the agent found it at step {step}. Check that the instruction fits."]
    if earlier.left_out:
        notes.append(f"Its start lacks what cannot be repeated: {first_few(earlier.left_out)}.")
    return rest.after(midway.shell), [*notes, *midway.notes]


def _copy(source: Path, draft: Path) -> list[str]:
    import tomlkit

    shutil.copytree(source, draft, symlinks=True, ignore=shutil.ignore_patterns("__pycache__"))
    config = tomlkit.parse(read_text(draft / config_file.FILE))
    if package := config.get("task"):
        # Runs pair by a task's name, so the copy needs its own.
        name = re.sub(r"[^A-Za-z0-9_-]+", "-", draft.name).strip("_-") or "task"
        package["name"] = f"{package['name'].partition('/')[0]}/{name}"
        write_atomic(draft / config_file.FILE, tomlkit.dumps(config))
    return [f"It is a copy of {short_path(source)}. Cut it down to what went wrong."]


def _from_template(trial: Trial, draft: Path, settings: Settings) -> list[str]:
    scaffold(draft, DEFAULT_TEMPLATE, settings.templates)
    told = [step.message for step in trial.trajectory.opening if step.source == "user"]
    if told:
        write_atomic(draft / "instruction.md", told[-1].rstrip() + "\n")
    advice = "Replace them, and cut the agent's own prompt out of instruction.md."
    return [f"{trial.task} is not on this machine, so the other files are a template's. {advice}"]


def _cautions(trial: Trial, replay: Replay) -> list[str]:
    cautions = []
    if replay.left_out:
        cautions.append(
            f"A script cannot repeat these, so check the case: {first_few(replay.left_out)}."
        )
    if trial.condition:
        cautions.append(f"The trial ran under the condition {trial.condition}. Cases do not.")
    return cautions
