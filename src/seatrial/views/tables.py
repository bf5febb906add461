"""Any result's rows, for a pandas DataFrame or a CSV file."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from numbers import Number
from pathlib import Path
from typing import TYPE_CHECKING, Any

from seatrial._util.errors import SeatrialError
from seatrial._util.plain_text import plain
from seatrial.analysis.comparison import Comparison
from seatrial.analysis.difficulty import TaskStats
from seatrial.analysis.outcomes.run import Outcomes
from seatrial.analysis.review.run import Review
from seatrial.analysis.summary import Stats
from seatrial.judge import Grades
from seatrial.judge.calibration.run import Calibration
from seatrial.results import Job, fields
from seatrial.results.trajectory.records import Trajectory
from seatrial.views.calibration import calibration_rows
from seatrial.views.comparison import comparison_rows
from seatrial.views.grades import grades_rows
from seatrial.views.json_data import Data
from seatrial.views.outcomes import measured_data
from seatrial.views.output_files import write_output
from seatrial.views.review import review_rows
from seatrial.views.stats import stats_rows, task_row
from seatrial.views.trial import trajectory_rows, trial_row

if TYPE_CHECKING:
    import pandas as pd

Tabular = (
    Job
    | Sequence[Job]
    | Trajectory
    | Stats
    | TaskStats
    | Sequence[TaskStats]
    | Review
    | Comparison
    | Outcomes
    | Grades
    | Calibration
)

_STARTS_A_FORMULA = ("=", "+", "-", "@")
_ROWS: dict[type, Callable[[Any], Iterable[Data]]] = {
    Calibration: calibration_rows,
    Comparison: comparison_rows,
    Grades: grades_rows,
    Job: lambda job: map(trial_row, (*job.trials, *job.incomplete)),
    Outcomes: lambda outcomes: map(measured_data, outcomes.rows),
    Review: review_rows,
    Stats: stats_rows,
    TaskStats: lambda task: [task_row(task)],
    Trajectory: trajectory_rows,
}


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


def _rows(result: Tabular) -> Iterable[Data]:
    if isinstance(result, Sequence) and not isinstance(result, str):
        return (row for one in result for row in _rows(one))
    for kind, rows in _ROWS.items():
        if isinstance(result, kind):
            return rows(result)
    raise SeatrialError(f"A {type(result).__name__} has no table. Give a job or a result.")
