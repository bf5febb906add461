"""Writing a job's folder, laid out so that ``harbor view`` lists it."""

import itertools
import re
import secrets
import string
import uuid
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.files import write_json
from seatrial.results import fields
from seatrial.results.records import Trial, bucket, means_by_key
from seatrial.results.trial_folder import PHASE_FOLDERS, RESULT_FILE


def new_job_folder(jobs_dir: Path) -> Path:
    """An empty one, named by the time."""
    name = _local_time().strftime("%Y-%m-%d__%H-%M-%S")
    try:
        jobs_dir.mkdir(parents=True, exist_ok=True)
        for number in itertools.count(1):
            path = jobs_dir / (name if number == 1 else f"{name}-{number}")
            with suppress(FileExistsError):
                path.mkdir()
                break
    except OSError as error:
        advice = "Choose a jobs folder that you can write, with -o."
        raise SeatrialError(f"{describe_os_error(error)} {advice}") from error
    return path


class JobFolder:
    """A job that is resumed keeps its ID and its start, if they can be read."""

    def __init__(self, path: Path) -> None:
        result = fields.read_object_if_any(path / RESULT_FILE, path)
        self.path, self._id = path, fields.text(result.get("id")) or str(uuid.uuid4())
        try:
            self._started = datetime.fromisoformat(fields.text(result.get("started_at")))
        except ValueError:
            self._started = _local_time()

    def new_trial_folder(self, task_name: str) -> Path:
        stem = re.sub(r"[^\w.-]", "-", task_name.rpartition("/")[2])[:32].strip("_-.") or "task"
        suffix = "".join(secrets.choice(string.ascii_letters + string.digits) for _ in range(7))
        path = self.path / f"{stem}__{suffix}"
        for name in PHASE_FOLDERS:
            (path / name).mkdir(parents=True)
        return path

    def write(self, trials: Sequence[Trial], planned: int, *, finished: bool) -> None:
        left, now = planned - len(trials), _local_time().isoformat()
        by_agent = bucket(trials, lambda trial: f"{trial.agent}__adhoc")
        config = {
            "job_name": self.path.name,
            "jobs_dir": str(self.path.parent),
            "agents": [{"name": name} for name in dict.fromkeys(t.agent for t in trials)],
            "tasks": [{"path": str(path)} for path in dict.fromkeys(t.task_path for t in trials)],
        }
        stats = {
            "n_completed_trials": len(trials),
            "n_errored_trials": sum(trial.error is not None for trial in trials),
            "n_pending_trials": 0 if finished else left,
            "n_cancelled_trials": left if finished else 0,
            "evals": {key: _eval_stats(group) for key, group in by_agent.items()},
        }
        result = {
            "id": self._id,
            "started_at": self._started.isoformat(),
            "updated_at": now,
            "finished_at": now if finished else None,
            "n_total_trials": planned,
            "stats": stats,
        }
        write_json(self.path / "config.json", config)
        write_json(self.path / RESULT_FILE, result)


def _local_time() -> datetime:
    # Harbor's job times have no zone, and its viewer cannot sort a mix of the two kinds.
    return datetime.now().astimezone().replace(tzinfo=None)


def _eval_stats(trials: Sequence[Trial]) -> dict[str, Any]:
    rewards: dict[str, dict[float, list[str]]] = defaultdict(lambda: defaultdict(list))
    errors = defaultdict(list)
    for trial in trials:
        for key, value in trial.rewards.items() if trial.reward is not None else ():
            rewards[key][value].append(trial.name)
        if trial.error:
            errors[trial.error.kind].append(trial.name)
    means = means_by_key(trials)
    if len(means) == 1:
        means = {"mean": means.popitem()[1]}  # Harbor names the keys only when there are several.
    return {
        "n_trials": sum(trial.reward is not None for trial in trials),
        "n_errors": sum(map(len, errors.values())),
        "metrics": [means] if means else [],
        "reward_stats": rewards,
        "exception_stats": errors,
    }
