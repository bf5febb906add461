"""Going on with a job that was stopped, killed, or let down by its machine."""

import re
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, is_inside, read_text, short_path
from seatrial._util.hashes import hash_text, hash_tree
from seatrial.cache.kept_work import labelled_names
from seatrial.jobs.ledger import Ledger
from seatrial.models.client import endpoint_of
from seatrial.results import Trial
from seatrial.results.job_folder import NO_RESULT, read_job
from seatrial.results.job_plan import JobPlan
from seatrial.results.job_writer import JobFolder
from seatrial.settings import Settings, load_settings
from seatrial.task.hashes import task_checksum
from seatrial.task.seatrial_toml.file import load_conditions, load_expectations
from seatrial.task.snapshots import Snapshots
from seatrial.trial.faults import MACHINE_FAULTS

REPLACED = ".replaced"
"""In a job: the trials that had no fair try, and were run again."""

_KEPT_SETTINGS = ("engine", "network", "max_steps", "max_seconds", "max_tokens", "reply_tokens")
_RESTORE = "Restore it, or start a new job."
_SCRIPT = re.compile(r"(?P<lead>(step:[^:]*:)?script:)(?P<file>.+)", re.DOTALL)
_TRIAL_NAME = re.compile(r".*__[A-Za-z0-9]{7}")


def plan_of(
    paths: Sequence[Path],
    agent: str,
    tries: int,
    conditions: Sequence[str],
    seed: int | None,
    settings: Settings,
) -> JobPlan:
    """Consent to host variables is not in it, since a job's folder may be somebody else's."""
    return JobPlan(
        tasks=[str(absolute(path)) for path in paths],
        agent=anchored(agent),
        tries=tries,
        conditions=list(conditions),
        seed=seed,
        settings={name: getattr(settings, name) for name in _KEPT_SETTINGS},
        hashes=_hashes(anchored(agent), settings) | _hash_declared(paths, agent, conditions),
    )


def anchored(agent: str) -> str:
    """An agent's name that means the same in any working folder."""
    script = _SCRIPT.fullmatch(agent)
    return f"{script['lead']}{absolute(Path(script['file']).expanduser())}" if script else agent


def resumed_settings(plan: JobPlan, given: Mapping[str, object]) -> Settings:
    """The job's own settings, and today's for the rest."""
    kept = {name: plan.settings.get(name) for name in _KEPT_SETTINGS}
    require_same(kept, {name: given.get(name) for name in kept})
    # What the job left to each machine stays so, which matters on a cluster.
    now = load_settings(**given)
    differing = {name: value for name, value in kept.items() if value != getattr(now, name)}
    limits = ("max_seconds", "max_tokens", "reply_tokens")
    unlimited: dict[str, Any] = {name: None for name in limits if not kept[name]}
    settings = replace(load_settings(**{**given, **differing}), **unlimited)
    hashes = _hashes(plan.agent, settings)
    if hashes.get("script") != plan.hashes.get("script"):
        raise SeatrialError(f"{plan.agent} has changed since the job began. {_RESTORE}")
    if hashes.get("endpoint") != plan.hashes.get("endpoint"):
        raise SeatrialError("The job used another endpoint. Give the same one, with --base-url.")
    declared = _hash_declared(list(map(Path, plan.tasks)), plan.agent, plan.conditions)
    for path, digest in declared.items():
        if plan.hashes.get(path, digest) != digest:
            raise SeatrialError(
                f"A condition or case that the job runs on {short_path(Path(path))} has changed "
                f"since the job began. {_RESTORE}"
            )
    return settings


def require_same(recorded: Mapping[str, object], given: Mapping[str, object]) -> None:
    for name, value in given.items():
        if value is not None and value != recorded[name]:
            raise SeatrialError(
                f"The job has {name} = {recorded[name]!r:.200}, and resuming cannot change that. "
                "Leave it out, or start a new job."
            )


def reopened(job: Path, snapshots: Snapshots) -> tuple[Ledger, list[Trial]]:
    """A ledger of the trials that stand, and the folders of those that don't."""
    found = read_job(job)
    history = [trial for trial in found.trials if not had_no_fair_try(trial)]
    for path, checksum in {(t.task_path, t.circumstances.base_checksum) for t in history}:
        if checksum and task_checksum(snapshots.take(path).path) != checksum:
            raise SeatrialError(f"{short_path(path)} has changed since the job began. {_RESTORE}")
    rest = [*found.incomplete, *filter(had_no_fair_try, found.trials)]
    return Ledger(JobFolder(job), history), rest


def had_no_fair_try(trial: Trial) -> bool:
    return trial.reward is None and bool(trial.error and trial.error.kind in MACHINE_FAULTS)


def clear_away(job: Path, trials: Sequence[Trial]) -> None:
    """Remove what was cut off. What has a label, or any result, is only moved aside."""
    labelled = labelled_names(job)
    for trial in (trial for trial in trials if _TRIAL_NAME.fullmatch(trial.name)):
        if trial.error == NO_RESULT and trial.name not in labelled:
            shutil.rmtree(trial.path, ignore_errors=True)
        else:
            (job / REPLACED).mkdir(exist_ok=True)
            trial.path.rename(job / REPLACED / trial.name)
    for draft in job.glob(".*.tmp"):
        with suppress(OSError):
            draft.unlink()


def _hashes(agent: str, settings: Settings) -> dict[str, str]:
    texts = {}
    if script := _SCRIPT.fullmatch(agent):
        texts["script"] = read_text(Path(script["file"]))
    elif "model:" in agent:
        texts["endpoint"] = endpoint_of(settings)
    return {name: hash_text(text) for name, text in texts.items()}


def _hash_declared(paths: Sequence[Path], agent: str, conditions: Sequence[str]) -> dict[str, str]:
    """Of the conditions and cases that a job runs, which lie outside a task's checksum.

    By each task's path. A task that uses none, or cannot be read, has no hash.
    """
    hashes = {}
    for path in map(absolute, paths if conditions or "case:" in agent else ()):
        with suppress(SeatrialError, OSError):
            if parts := list(_declared_parts(path, agent, conditions)):
                hashes[str(path)] = hash_text(ascii(parts))
    return hashes


def _declared_parts(task: Path, agent: str, names: Sequence[str]) -> Iterator[object]:
    conditions = [one for name, one in sorted(load_conditions(task).items()) if name in names]
    agents = [agent, *(one.agent for one in conditions if one.agent)]
    for one in conditions:
        yield one.model_dump(exclude_defaults=True)
        yield from (_hash_within(task, source) for source in one.files.values())
        if one.agent and one.agent.startswith("script:"):
            yield _hash_within(task, one.agent.removeprefix("script:"))
    for case in load_expectations(task).case:
        if any(spec.endswith(f"case:{case.name}") for spec in agents):
            yield case.after_oracle, case.step, _hash_within(task, case.file)


def _hash_within(task: Path, name: str) -> str | None:
    """What lies outside the task is never run, and so is not read."""
    path = task / name
    return hash_tree(path.resolve()) if is_inside(path, task) and path.exists() else None
