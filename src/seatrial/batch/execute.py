"""One run of one notebook."""

import json
import logging
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from seatrial._util.cancel import Cancel
from seatrial._util.pauses import PausedError, Pauses
from seatrial.batch.notebooks import Notebook, tags_of
from seatrial.batch.reads import reads_in
from seatrial.settings import load_settings

if TYPE_CHECKING:
    from seatrial.batch.kernel import Kernel

Status = Literal["done", "failed", "error", "pending"]

_START_SECONDS = 120
_LONGEST_ERROR = 600


@dataclass(frozen=True)
class NotebookRequest:
    """All that is needed to run a notebook."""

    notebook: Notebook
    parameters: Mapping[str, Any] | None
    """For papermill to inject. With None, nbclient runs the cells as they are."""
    folder: Path
    """The working folder."""
    inputs: tuple[Path, ...]
    jobs_dir: Path
    variables: Mapping[str, str]
    seconds: float


@dataclass(frozen=True)
class Executed:
    notebook: Notebook
    """With the outputs of the cells that ran."""
    status: Status
    """``failed`` if a cell raised, and ``error`` if the run broke off for another reason."""
    error: str | None = None
    seconds: float | None = None
    reads: Mapping[str, str] = field(default_factory=dict)
    """A hash of each file that it read beyond its inputs."""


def execute(order: NotebookRequest, cancel: Cancel) -> Executed:
    """A run that broke off during a pause is made again, since its time limit ran on."""
    try:
        with Pauses() as pauses:
            return pauses.undisturbed(
                lambda: _execute(order, cancel), stands=lambda done: done.status != "error"
            )
    except PausedError as error:
        return Executed(order.notebook, "error", str(error))


def _execute(order: NotebookRequest, cancel: Cancel) -> Executed:
    import nbformat
    from nbclient.exceptions import DeadKernelError

    from seatrial.batch.kernel import StoppedError, kernel_for

    started, since, fault = time.monotonic(), time.time(), None
    notebooks = [nbformat.from_dict(order.notebook)]
    variables = {**order.variables, "SEATRIAL_JOBS_DIR": str(order.jobs_dir)}
    with kernel_for(order.folder, variables, order.seconds, cancel) as kernel:
        try:
            _run(notebooks, order.parameters, kernel)
        except DeadKernelError:
            fault = "The kernel died. Look for a crash, or run fewer at once to save memory."
        except (StoppedError, RuntimeError, OSError) as error:
            fault = f"The kernel could not run: {error}. Check that ipykernel starts."
        known = (*order.inputs, order.jobs_dir, load_settings().cache_dir)
        reads = reads_in(kernel.reads_log, order.folder, known, since)
    notebook = _for_keeping(notebooks[-1])
    raised, seconds = first_error(notebook), round(time.monotonic() - started, 2)
    if kernel.timed_out:
        fault = f"It was stopped after {order.seconds:g} s. Allow more with --timeout."
    status: Status = "error" if fault else "failed" if raised else "done"
    return Executed(notebook, status, fault or raised, seconds, reads)


def first_error(notebook: Notebook) -> str | None:
    for cell in notebook["cells"]:
        errors = (out for out in cell.get("outputs", ()) if out["output_type"] == "error")
        error = next(errors, None)
        if error is None or "raises-exception" in tags_of(cell):
            continue
        if error["ename"] == "SystemExit" and error["evalue"] in ("", "0"):
            return None  # As papermill has it, this ends a notebook early and well.
        cause = ": ".join(filter(None, (error["ename"], error["evalue"][:_LONGEST_ERROR])))
        return f"Cell [{cell['execution_count']}] raised {cause}"
    return None


def _for_keeping(node: Any) -> Notebook:
    notebook: Notebook = json.loads(json.dumps(node))
    notebook["metadata"].pop("papermill", None)  # It holds a second copy of every cell.
    for output in (out for cell in notebook["cells"] for out in cell.get("outputs", ())):
        # With no kernel a widget shows an error. Without this, its fallback is shown.
        output.get("data", {}).pop("application/vnd.jupyter.widget-view+json", None)
    return notebook


def _run(notebooks: list[Any], parameters: Mapping[str, Any] | None, kernel: "Kernel") -> None:
    """Papermill runs a copy, which is added to ``notebooks`` so that it outlasts any error."""
    from nbclient import NotebookClient
    from nbclient.exceptions import CellExecutionError

    log = logging.getLogger("papermill")
    log.setLevel(logging.CRITICAL)  # What it would log is reported with the run.
    options: dict[str, Any] = {
        "km": kernel,
        "on_cell_start": kernel.before_cell,
        "store_widget_state": False,
        "coalesce_streams": True,
    }
    if parameters is None:
        client = NotebookClient(notebooks[0], startup_timeout=_START_SECONDS, log=log, **options)
        with suppress(CellExecutionError):  # It is in the cell's outputs.
            client.execute()
        return
    import papermill  # type: ignore[import-untyped]

    def keep(notebook: Any) -> None:
        notebooks.append(notebook)

    with suppress(papermill.PapermillExecutionError):
        papermill.execute_notebook(
            notebooks[0],
            None,
            dict(parameters),
            progress_bar=False,
            start_timeout=_START_SECONDS,
            on_notebook_start=keep,
            **options,
        )
