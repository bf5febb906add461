"""Calling outcome functions on trials. Whatever one does wrong spoils that value alone."""

import json
import math
import sys
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import redirect_stdout, suppress
from dataclasses import dataclass, replace
from numbers import Integral, Real
from statistics import fmean
from typing import Any

from seatrial._util.errors import SeatrialError
from seatrial.analysis.outcomes.outcome import Outcome, OutcomeFunction, Scalar
from seatrial.results import Trial, bucket, by_group, fields
from seatrial.results.records import Group
from seatrial.results.state import State
from seatrial.results.trajectory.records import Trajectory

Functions = Mapping[str, OutcomeFunction | None]
"""By ID. With None, the value is the one that the task recorded."""


@dataclass(frozen=True)
class Measured:
    trial: Trial
    id: str
    outcome: Outcome
    failed: bool = False
    """Whether the function raised, or returned what it may not."""


@dataclass(frozen=True)
class OutcomeSummary:
    id: str
    group: Group
    n_measured: int
    mean: float | None
    """Of numbers and booleans."""
    counts: Mapping[str, int]
    """Of texts."""
    reasons: Mapping[str, int]
    """Why the other trials have no value."""


@dataclass(frozen=True, repr=False)
class Outcomes:
    rows: tuple[Measured, ...]
    problems: tuple[str, ...] = ()

    @property
    def summaries(self) -> list[OutcomeSummary]:
        groups = list(by_group(row.trial for row in self.rows))
        cells = bucket(self.rows, lambda row: (row.id, row.trial.group))
        ids = dict.fromkeys(row.id for row in self.rows)
        return [
            _summary(cells[key, group]) for key in ids for group in groups if (key, group) in cells
        ]

    def __repr__(self) -> str:
        measured = sum(row.outcome.value is not None for row in self.rows)
        return f"Outcomes({measured} of {len(self.rows)} values measured)"


def measure(trial: Trial, functions: Functions) -> list[Measured]:
    trajectory = trial.trajectory if any(functions.values()) else Trajectory()
    # Counting in half a trajectory would give a wrong number, where None is the right one.
    whole = trajectory if trajectory.is_whole else None
    return [_measure(trial, key, function, whole) for key, function in functions.items()]


def recorded_ids(trial: Trial) -> list[str]:
    with suppress(SeatrialError):  # Measuring reports it.
        return list(fields.table(trial.state.get("outcomes")))
    return []


def _measure(
    trial: Trial, key: str, function: OutcomeFunction | None, trajectory: Trajectory | None
) -> Measured:
    try:
        with redirect_stdout(sys.stderr):  # A function's prints must not spoil our JSON.
            state = trial.state
            returned = function(trajectory, state) if function else _recorded(key, state)
        return Measured(trial, key, _checked(key, returned))
    except (Exception, SystemExit) as error:
        reason = str(error) if isinstance(error, SeatrialError) else _raised(error, trajectory)
        return Measured(trial, key, Outcome(key, None, reason=reason), failed=True)


def _raised(error: BaseException, trajectory: Trajectory | None) -> str:
    lacking = trajectory is None and "NoneType" in str(error)
    hint = " The trial has no whole trajectory." if lacking else ""
    return f"The function raised {type(error).__name__}: {str(error).rstrip('.'):.300}.{hint}"


def _recorded(key: str, state: State) -> Outcome:
    value = fields.table(state.get("outcomes")).get(key)
    if value is None:
        return Outcome(key, None, reason=f'The state has no value for "{key}" in "outcomes".')
    return Outcome(key, value, f'"outcomes" in the state has {key} = {value!r:.200}')


def _checked(key: str, returned: Any) -> Outcome:
    outcome = returned if isinstance(returned, Outcome) else Outcome(key, returned)
    if outcome.id not in (None, key):
        raise SeatrialError(
            f"The function for {key!r} returned an Outcome with the ID {outcome.id!r}. "
            "Make them the same, or return the value alone."
        )
    value = _scalar(outcome.value)
    reason = None
    if value is None:
        given = outcome.reason or (outcome.evidence if isinstance(outcome.evidence, str) else None)
        reason = str(given or f"The function returned {outcome.value}.")
    evidence, metadata = _as_json(outcome.evidence), _as_json(dict(outcome.metadata or {}))
    return replace(
        outcome, id=key, value=value, evidence=evidence, metadata=metadata, reason=reason
    )


def _scalar(value: Any) -> Scalar | None:
    if getattr(value, "shape", None) == ():  # One of NumPy's scalars.
        value = value.item()
    if value is None or isinstance(value, bool | str):
        return value
    if isinstance(value, Real):
        number = int(value) if isinstance(value, Integral) else float(value)
        return number if math.isfinite(number) else None
    raise SeatrialError(
        f"The value is a {type(value).__name__}. Make it a number, a boolean, text or None."
    )


def _as_json(value: object) -> Any:
    """Plain data, so that it can be printed and pickled."""
    try:
        return json.loads(json.dumps(value, default=str), parse_constant=str)
    except (TypeError, ValueError):
        return repr(value)


def _summary(rows: Sequence[Measured]) -> OutcomeSummary:
    values = [row.outcome.value for row in rows if row.outcome.value is not None]
    numbers = [value for value in values if not isinstance(value, str)]
    are_numbers = len(numbers) == len(values)
    return OutcomeSummary(
        rows[0].id,
        rows[0].trial.group,
        len(values),
        fmean(numbers) if numbers and are_numbers else None,
        {} if are_numbers else dict(Counter(map(str, values)).most_common()),
        dict(Counter(row.outcome.reason for row in rows if row.outcome.reason).most_common()),
    )
