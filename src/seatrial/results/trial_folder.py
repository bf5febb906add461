"""A trial's folder: Harbor's ``result.json``, and ``seatrial.json`` for what Harbor lacks."""

import json
import re
import uuid
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from seatrial import __version__
from seatrial._util.errors import SeatrialError
from seatrial._util.files import read_text, require_version, short_path, write_atomic, write_json
from seatrial.engines.protocol import Change
from seatrial.results import fields
from seatrial.results.harbor_result import PHASES, USAGE_KEYS, from_result, span_of
from seatrial.results.logs import is_file_within
from seatrial.results.records import Circumstances, Span, Trial
from seatrial.results.steps import leading_error
from seatrial.results.trajectory.subagents import with_whole_usage

FORMAT_VERSION = 1
RESULT_FILE = "result.json"
PHASE_FOLDERS = ("agent", "verifier", "artifacts")

_EXTRAS_FILE = "seatrial.json"
# In a job of Seatrial 0.1.0, only this note marks a regraded trial.
_REGRADED = re.compile(r"Regraded from (.+)\.")


def write_trial(trial: Trial, *, verifier_mode: str | None = None) -> None:
    """Record a finished trial. ``result.json`` comes last, so that it marks a whole folder."""
    config: dict[str, Any] = {
        "task": {"path": str(trial.task_path)},
        "trial_name": trial.name,
        "trials_dir": str(trial.path.parent),
        "agent": {"name": trial.agent},
    }
    if source := trial.regraded_from:
        config["source_trial"] = {"action": "regrade", "type": "local", "path": str(source)}
    write_json(trial.path / "config.json", config)
    write_json(trial.path / _EXTRAS_FILE, _extras(trial))
    write_atomic(trial.path / "trial.log", "".join(f"{note}\n" for note in trial.notes))
    if trial.error:
        write_atomic(trial.path / "exception.txt", f"{trial.error}\n")
    model = {"name": trial.model} if trial.model else None
    result = {
        "id": str(uuid.uuid4()),
        "task_name": trial.task,
        "trial_name": trial.name,
        "trial_uri": trial.path.as_uri(),
        "task_id": config["task"],
        "source": trial.dataset,
        "task_checksum": trial.circumstances.checksum,
        "config": config,
        "agent_info": {"name": trial.agent, "version": __version__, "model_info": model},
        "verifier_environment_mode": verifier_mode,
        "reward_valid": trial.reward is not None,
        **_outcome(trial),
    }
    if trial.steps:
        result["step_results"] = [{"step_name": s.step, **_outcome(s)} for s in trial.steps]
    write_json(trial.path / RESULT_FILE, result)


def _outcome(trial: Trial) -> dict[str, Any]:
    """What a trial's result and a step's have in common. Nothing of a step's is repeated above."""
    usage = dict(zip(USAGE_KEYS, astuple(trial.usage), strict=True))
    is_own_error = trial.error != leading_error(trial.steps)
    return {
        "agent_result": usage if trial.model and not trial.steps else None,
        "verifier_result": {"rewards": dict(trial.rewards)} if trial.rewards else None,
        "exception_info": _exception_info(trial) if is_own_error else None,
        **_times(trial.timings["trial"]),
        **{phase: _times(trial.timings[phase]) for phase in PHASES if phase in trial.timings},
    }


def read_trial(path: Path) -> Trial:
    """Read a trial that Seatrial or Harbor wrote."""
    file = path / RESULT_FILE
    try:
        trial = from_result(path, _read_json(file))
        file = path / _EXTRAS_FILE
        trial = _with_extras(trial, file) if file.exists() else trial
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise SeatrialError(
            f"{short_path(file)} is not a trial's result: {cause}. Rerun that trial."
        ) from error
    # Seatrial's own agents have no subagents, but a regraded trial may be of Harbor's.
    return trial if trial.engine and not trial.regraded_from else with_whole_usage(trial)


def _read_json(file: Path) -> dict[str, Any]:
    # Only a link can lead out of the folder, and resolving every path would slow a large job.
    if not (is_file_within(file, file.parent) if file.is_symlink() else file.is_file()):
        raise ValueError("it is not a file in the trial's folder")
    try:
        data = json.loads(read_text(file))
    except RecursionError:
        raise ValueError("it is nested too deeply") from None
    if not isinstance(data, dict):
        raise TypeError("it is not a JSON object")
    return data


def _with_extras(trial: Trial, file: Path) -> Trial:
    extras = _read_json(file)
    require_version(file, extras.get("version"), FORMAT_VERSION)
    steps = fields.table(extras.get("steps"))
    trial = _with_own_extras(trial, extras, extras)
    noted = (Path(found[1]) for found in map(_REGRADED.fullmatch, trial.notes) if found)
    return replace(
        trial,
        regraded_from=trial.regraded_from or next(noted, None),
        step=fields.text(extras.get("step")) or None,
        steps=tuple(_with_own_extras(s, extras, steps.get(s.name, {})) for s in trial.steps),
        steps_not_run=tuple(map(str, extras.get("steps_not_run", ()))),
    )


def _with_own_extras(trial: Trial, extras: dict[str, Any], own: dict[str, Any]) -> Trial:
    """A step has its trial's ``extras``, and some of its ``own``."""
    changes, tests = own.get("changes"), span_of(own.get("tests"))
    peaks = {k: fields.integer(v) for k, v in fields.table(own.get("peak_memory_mb")).items()}
    checksum, keeps_reward = trial.circumstances.checksum, own.get("keeps_reward")
    keeps_reward = keeps_reward if isinstance(keeps_reward, bool) else None
    return replace(
        trial,
        error=trial.error and replace(trial.error, keeps_reward=keeps_reward),
        changes=None if changes is None else tuple(map(_change, changes)),
        peak_memory_mb={phase: peak for phase, peak in peaks.items() if peak},
        notes=tuple(map(str, own.get("notes", ()))),
        timings={**trial.timings, "tests": tests} if tests else trial.timings,
        engine=fields.text(extras.get("engine")) or None,
        approximate=extras.get("approximate") is True,
        condition=fields.text(extras.get("condition")) or None,
        seed=fields.integer(extras.get("seed")),
        full_marks=_full_marks(extras.get("full_marks", 1.0)),
        circumstances=Circumstances(
            checksum=checksum,
            base_checksum=fields.text(extras.get("base_checksum", checksum)),
            limits=fields.table(extras.get("limits")),
            declares_agent=extras.get("declares_agent") is True,
            collect_hooks=fields.text(extras.get("collect_hooks")) or None,
        ),
    )


def _full_marks(full: Any) -> float | dict[str, float]:
    return {k: float(v) for k, v in full.items()} if isinstance(full, dict) else float(full)


def _change(row: dict[str, Any]) -> Change:
    if row["kind"] not in ("added", "modified", "deleted"):
        raise ValueError(f"a file's change is {row['kind']!r:.50}, which is no kind of change")
    return Change(fields.text(row["path"]), row["kind"], fields.integer(row.get("size")) or 0)


def _extras(trial: Trial) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "engine": trial.engine,
        "approximate": trial.approximate,
        **_own_extras(trial),
        "condition": trial.condition,
        "seed": trial.seed,
        "full_marks": trial.full_marks,
        "base_checksum": trial.circumstances.base_checksum,
        "limits": trial.circumstances.limits,
        "declares_agent": trial.circumstances.declares_agent,
        "collect_hooks": trial.circumstances.collect_hooks,
        "step": trial.step,
        "steps": {step.name: _own_extras(step) for step in trial.steps},
        "steps_not_run": trial.steps_not_run,
    }


def _own_extras(trial: Trial) -> dict[str, Any]:
    return {
        "notes": trial.notes,
        "keeps_reward": trial.error.keeps_reward if trial.error else None,
        "peak_memory_mb": trial.peak_memory_mb,
        "tests": _times(trial.timings["tests"]) if "tests" in trial.timings else None,
        "changes": None if trial.changes is None else [asdict(c) for c in trial.changes],
    }


def _exception_info(trial: Trial) -> dict[str, str] | None:
    if trial.error is None:
        return None
    return {
        "exception_type": trial.error.kind,
        "exception_message": trial.error.message,
        "exception_traceback": "",
        "occurred_at": trial.timings["trial"].finished_at.isoformat(),
    }


def _times(span: Span) -> dict[str, str]:
    return {name: time.isoformat() for name, time in asdict(span).items()}
