"""Results as flat rows, for a pandas DataFrame or a CSV file."""

import csv
import io
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seatrial._util.errors import SeatrialError
from seatrial.analysis.comparison import Comparison
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.review.run import Review
from seatrial.analysis.summary import Stats
from seatrial.judge.calibration.run import Calibration
from seatrial.judge.results import Grades
from seatrial.results import fields
from seatrial.results.logs import plain
from seatrial.results.records import Job, Trial
from seatrial.results.trajectory.records import Trajectory
from seatrial.views.data import Data
from seatrial.views.grades_data import calibration_rows, grades_rows
from seatrial.views.output_files import write_output
from seatrial.views.runs_data import measured_data, pair_data, trial_identity

if TYPE_CHECKING:
    import pandas as pd

Tabular = (
    Job | Sequence[Job] | Trajectory | Stats | Review | Comparison | Outcomes | Grades | Calibration
)

_STARTS_A_FORMULA = ("=", "+", "-", "@")


def frame(result: Tabular) -> "pd.DataFrame":
    import pandas as pd

    def storable(value: Any) -> Any:
        # JSON can hold half of a surrogate pair, and pandas cannot.
        return value.encode(errors="replace").decode() if isinstance(value, str) else value

    return pd.DataFrame([{k: storable(v) for k, v in row.items()} for row in _rows(result)])


def csv_text(result: Tabular) -> str:
    return rows_as_csv(list(_rows(result)))


def rows_as_csv(rows: Sequence[Data]) -> str:
    out = io.StringIO()
    columns = list(dict.fromkeys(name for row in rows for name in row))
    writer = csv.writer(out, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(map(_cell, columns))
    writer.writerows([_cell(row.get(name)) for name in columns] for row in rows)
    # The mark tells spreadsheets that this is UTF-8.
    return f"\ufeff{out.getvalue()}"


def write_csv(result: Tabular, file: Path) -> None:
    write_output(file, csv_text(result))


def _cell(value: Any) -> Any:
    """Text that a terminal will not obey, and that a spreadsheet will not run as a formula."""
    if value is None or isinstance(value, Number):
        return value
    text = plain(fields.text(value) if isinstance(value, list | dict) else str(value))
    return f"'{text}" if text.lstrip().startswith(_STARTS_A_FORMULA) else text


def _rows(result: Tabular) -> Iterator[Data]:  # noqa: C901 - one case for each kind of result
    match result:
        case Job():
            yield from (_trial_row(trial) for trial in (*result.trials, *result.incomplete))
        case Trajectory():
            yield from _step_rows(result)
        case Stats():
            yield from _stats_rows(result)
        case Review():
            yield from _review_rows(result)
        case Comparison():
            for effect in (result.reward, *result.outcomes):
                yield from ({"measure": effect.measure, **pair_data(p)} for p in effect.tasks)
        case Outcomes():
            yield from map(measured_data, result.rows)
        case Grades():
            yield from grades_rows(result)
        case Calibration():
            yield from calibration_rows(result)
        case [*jobs]:
            yield from (row for job in jobs for row in _rows(job))
        case _:
            raise SeatrialError(f"A {type(result).__name__} has no table. Give a job or a result.")


def _trial_row(trial: Trial) -> Data:
    span = trial.timings.get("trial")
    return {
        "job": trial.path.parent.name,
        **trial_identity(trial),
        "error_kind": trial.error and trial.error.kind,
        "error": trial.error and trial.error.message,
        "started_at": span and span.started_at,
        "seconds": trial.seconds,
        **asdict(trial.usage),
        **{f"reward.{key}": value for key, value in trial.rewards.items() if key != "reward"},
    }


def _step_rows(trajectory: Trajectory) -> Iterator[Data]:
    for step in trajectory.steps:
        yield {
            "step": step.number,
            "source": step.source,
            "timestamp": step.timestamp,
            "message": step.message,
            "reasoning": step.reasoning,
            "calls": [{"name": c.name, "arguments": dict(c.arguments)} for c in step.calls],
            "results": "\n".join(result.text for result in step.all_results),
            "tokens": step.tokens,
            "cost_usd": step.cost_usd,
        }


def _stats_rows(stats: Stats) -> Iterator[Data]:
    for group in stats.groups:
        measures = [
            ("mean", None, group.mean),
            ("mean_with_errors", None, group.mean_with_errors),
            *((f"mean.{key}", None, e) for key, e in group.means.items() if len(group.means) > 1),
            *(("pass_at_k", k, estimate) for k, estimate in group.pass_at_k.items()),
            *(("pass_hat_k", k, estimate) for k, estimate in group.pass_hat_k.items()),
        ]
        who = {**group.group._asdict(), "n_trials": group.n_trials, "n_errors": group.n_errors}
        for measure, k, estimate in measures:
            yield {**who, "measure": measure, "k": k, **(asdict(estimate) if estimate else {})}


def _review_rows(review: Review) -> Iterator[Data]:
    queue = {item.trial.path: place for place, item in enumerate(review.queue, 1)}
    for item in review.trials:
        yield {
            **trial_identity(item.trial),
            "passed": item.passed,
            "n_steps": item.n_steps,
            "flags": " ".join(flag.kind for flag in item.flags),
            "quotes": "\n".join(flag.quote for flag in item.flags),
            "failures": "\n".join(map(str, item.failures)),
            "error": item.error,
            "queue": queue.get(item.trial.path),
            "verdicts": " ".join(label.verdict for label in item.labels),
            "labelled_by": "\n".join(f"{label.by} ({label.by_kind})" for label in item.labels),
            "notes": "\n".join(label.note for label in item.labels),
        }
