"""A batch's results as JSON, as CSV and as lines for a terminal."""

import json
from collections.abc import Iterator
from typing import Any

from seatrial._util.plain_text import plain
from seatrial.batch.results import Batch, RunResult
from seatrial.views import tables
from seatrial.views.figures import value_text
from seatrial.views.json_data import Data, picked
from seatrial.views.terminal import flat

_OWN_COLUMNS = ("name", "status", "error", "seconds")
_LINE_WIDTH = 200


def run_data(run: RunResult) -> Data:
    return {
        "name": run.name,
        "path": run.path and str(run.path),
        **picked(run, "parameters", "status", "results", "error", "seconds", "resumed"),
    }


def csv_text(batch: Batch) -> str:
    def column(name: str, taken: list[str], prefix: str) -> str:
        return f"{prefix}.{name}" if name in taken else name

    given = {name: column(name, [*_OWN_COLUMNS], "parameter") for name in batch.parameter_names}
    found = {name: column(name, [*_OWN_COLUMNS, *given], "result") for name in batch.result_names}
    rows: list[dict[str, Any]] = [
        {
            "name": run.name,
            "status": run.status,
            **{title: run.parameters.get(name) for name, title in given.items()},
            **{title: run.results.get(name) for name, title in found.items()},
            "seconds": run.seconds,
            "error": run.error,
        }
        for run in batch.runs
    ]
    return tables.rows_as_csv([{k: _on_one_line(v) for k, v in row.items()} for row in rows])


def _on_one_line(value: Any) -> Any:
    return json.dumps(value, ensure_ascii=False) if isinstance(value, list | dict) else value


def batch_lines(batch: Batch) -> Iterator[str]:
    width = max(len(run.name) for run in batch.runs)
    for run in batch.runs:
        results = "  ".join(f"{name}={value_text(value)}" for name, value in run.results.items())
        detail = " ".join(run.error.split()) if run.error else flat(results, _LINE_WIDTH)
        yield plain(f"{run.status:<8}{run.name:<{width}}  {detail}".rstrip())
    yield batch.summary
