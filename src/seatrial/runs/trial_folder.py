"""A trial's folder: Harbor's ``result.json``, and ``seatrial.json`` for what Harbor lacks."""

import json
import uuid
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from seatrial import __version__
from seatrial.engines.protocol import Change
from seatrial.errors import SeatrialError
from seatrial.files import read_text, require_version, write_atomic, write_json
from seatrial.runs.records import Span, Trial, TrialError

FORMAT_VERSION = 1
RESULT_FILE = "result.json"

_EXTRAS_FILE = "seatrial.json"
_PHASES = ("environment_setup", "agent_setup", "agent_execution", "verifier")


def write_trial(trial: Trial, *, checksum: str = "", verifier_mode: str | None = None) -> None:
    """Record a finished trial. ``result.json`` comes last, so that it marks a whole folder."""
    config = {
        "task": {"path": str(trial.task_path)},
        "trial_name": trial.name,
        "trials_dir": str(trial.path.parent),
        "agent": {"name": trial.agent},
    }
    write_json(trial.path / "config.json", config)
    write_json(trial.path / _EXTRAS_FILE, _extras(trial))
    write_atomic(trial.path / "trial.log", "".join(f"{note}\n" for note in trial.notes))
    if trial.error:
        write_atomic(trial.path / "exception.txt", f"{trial.error}\n")
    result = {
        "id": str(uuid.uuid4()),
        "task_name": trial.task,
        "trial_name": trial.name,
        "trial_uri": trial.path.as_uri(),
        "task_id": config["task"],
        "task_checksum": checksum,
        "config": config,
        "agent_info": {"name": trial.agent, "version": __version__},
        "verifier_result": {"rewards": dict(trial.rewards)} if trial.rewards else None,
        "verifier_environment_mode": verifier_mode,
        "exception_info": _exception_info(trial),
        "reward_valid": trial.reward is not None,
        **_times(trial.timings["trial"]),
        **{phase: _times(trial.timings[phase]) for phase in _PHASES if phase in trial.timings},
    }
    write_json(trial.path / RESULT_FILE, result)


def read_trial(path: Path) -> Trial:
    """Read a trial that Seatrial or Harbor wrote."""
    file = path / RESULT_FILE
    try:
        result, extras = json.loads(read_text(file)), _read_extras(path / _EXTRAS_FILE)
        error, changes = result.get("exception_info"), extras.get("changes")
        rewards = (result.get("verifier_result") or {}).get("rewards") or {}
        spans = {"trial": result, **{phase: result.get(phase) or {} for phase in _PHASES}}
        spans["tests"] = extras.get("tests") or {}
        return Trial(
            path=path,
            task=str(result["task_name"]),
            task_path=Path((result.get("task_id") or {}).get("path") or result["task_name"]),
            agent=str(result["agent_info"]["name"]),
            rewards={key: float(value) for key, value in rewards.items()},
            error=TrialError(error["exception_type"], error["exception_message"])
            if error
            else None,
            engine=extras.get("engine"),
            approximate=extras.get("approximate", False),
            changes=None if changes is None else tuple(Change(**row) for row in changes),
            peak_memory_mb=extras.get("peak_memory_mb", {}),
            notes=tuple(extras.get("notes", ())),
            timings={name: _span(times) for name, times in spans.items() if _is_timed(times)},
        )
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise SeatrialError(
            f"{file} is not a trial's result: {cause}. Rerun that trial."
        ) from error


def _extras(trial: Trial) -> dict[str, Any]:
    return {
        "version": FORMAT_VERSION,
        "engine": trial.engine,
        "approximate": trial.approximate,
        "notes": trial.notes,
        "peak_memory_mb": trial.peak_memory_mb,
        "tests": _times(trial.timings["tests"]) if "tests" in trial.timings else None,
        "changes": None if trial.changes is None else [asdict(c) for c in trial.changes],
    }


def _read_extras(file: Path) -> dict[str, Any]:
    if not file.exists():
        return {}
    extras: dict[str, Any] = json.loads(read_text(file))
    require_version(file, extras.get("version"), FORMAT_VERSION)
    return extras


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


def _is_timed(times: dict[str, Any]) -> bool:
    return bool(times.get("started_at") and times.get("finished_at"))


def _span(times: dict[str, str]) -> Span:
    return Span(*(datetime.fromisoformat(times[name]) for name in ("started_at", "finished_at")))
