"""What counts as a pass: a reward of ``pass_at``, or with None, the task's full marks."""

import math
from collections.abc import Mapping

from seatrial._util.errors import SeatrialError
from seatrial.results import Trial
from seatrial.results.records import reaches


def require_pass_mark(pass_at: float | None) -> None:
    if pass_at is not None and not math.isfinite(pass_at):
        raise SeatrialError(f"The pass mark is {pass_at}. Give the lowest reward that passes.")


def passed(trial: Trial, pass_at: float | None = None) -> bool:
    if pass_at is None or trial.reward is None:
        return trial.passed
    return reaches(trial.reward, pass_at)


def passed_on(key: str, trial: Trial, pass_at: float | None) -> bool:
    """Going by one of its reward keys alone."""
    full = trial.full_marks
    main = key if len(trial.rewards) == 1 else "reward"
    marks = full if isinstance(full, Mapping) else {main: full}
    return reaches(trial.rewards[key], marks.get(key, 1.0) if pass_at is None else pass_at)
