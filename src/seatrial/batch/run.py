"""Running a batch."""

import json
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path

from seatrial import __version__
from seatrial._util.cancel import Cancel
from seatrial._util.hashes import hash_text
from seatrial._util.threads import run_each
from seatrial.batch import inputs
from seatrial.batch.execute import NotebookRequest
from seatrial.batch.folder import BatchFolder
from seatrial.batch.places import place_for
from seatrial.batch.plan import BatchPlan, PlannedRun
from seatrial.batch.results import Batch, RunResult
from seatrial.batch.rows import merged, named_among
from seatrial.settings import Settings

Watcher = Callable[[Batch, RunResult | None], None]
"""Called at the start, and then with each run that ends."""

_PUBLISH_SECONDS = 5


def run_batch(
    plan: BatchPlan,
    output: Path,
    settings: Settings,
    seconds: float,
    watch: Watcher,
    *,
    rerun: bool,
) -> None:
    """The table and the index are written however this ends, with the rows of earlier batches."""
    folder, digest = BatchFolder(output), cache(inputs.digest)
    with folder.held():
        earlier = folder.earlier()
        plan = named_among(plan, earlier)
        keys = {run.name: _key(plan, run, settings, digest) for run in plan.runs}
        runs = {
            run.name: (not rerun and folder.resume(run, keys[run.name]))
            or RunResult(run.name, run.parameters)
            for run in plan.runs
        }
        pending = [run for run in plan.runs if runs[run.name].status == "pending"]
        cancel, next_publish = Cancel(), 0.0

        def so_far() -> Batch:
            return Batch(plan.source, folder.path, tuple(runs.values()))

        def publish() -> None:
            folder.publish(Batch(plan.source, folder.path, merged(earlier, tuple(runs.values()))))

        def work(run: PlannedRun) -> RunResult:
            here, jobs, variables = Path.cwd(), folder.jobs_dir(run), place.variables
            order = NotebookRequest(
                plan.notebook, run.parameters, here, run.inputs, jobs, variables, seconds
            )
            runs[run.name] = folder.save(run, keys[run.name], place.execute(order, cancel))
            return runs[run.name]

        def finished(ran: RunResult) -> None:
            nonlocal next_publish
            watch(so_far(), ran)
            if time.monotonic() > next_publish:
                publish()
                next_publish = time.monotonic() + _PUBLISH_SECONDS

        try:
            watch(so_far(), None)
            if pending:
                with place_for(settings, len(pending)) as place:
                    run_each(pending, work, place.at_once, cancel, finished=finished)
        finally:
            publish()
            watch(so_far(), None)


def _key(
    plan: BatchPlan, run: PlannedRun, settings: Settings, digest: Callable[[Path], str]
) -> str:
    """A hash of all that is known to decide a run's results."""
    cells = [
        (cell["cell_type"], cell["source"], cell["metadata"].get("tags", []))
        for cell in plan.notebook["cells"]
    ]
    conditions = [__version__, settings.engine, settings.network, sorted(settings.allow_env)]
    content = [cells, run.parameters, list(map(digest, run.inputs)), conditions]
    return hash_text(json.dumps(content, sort_keys=True))
