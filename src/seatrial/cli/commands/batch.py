"""``seatrial batch``."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output
from seatrial.cli.commands import Topic

if TYPE_CHECKING:
    from seatrial.batch.plan import BatchPlan
    from seatrial.batch.results import Batch, RunResult
    from seatrial.settings import Settings

TOPIC = Topic.RUN


def batch(
    notebook: Annotated[
        str, typer.Argument(metavar="NOTEBOOK", help="A .ipynb file, review-task or compare-jobs.")
    ],
    paths: Annotated[
        list[Path] | None,
        typer.Argument(metavar="[PATH]...", help="Run it for each task in or below these."),
    ] = None,
    grid: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Run it for each row of this YAML or CSV.")
    ] = None,
    parameter: Annotated[
        list[str] | None,
        typer.Option("--parameter", "-p", metavar="NAME=VALUE", help="For every run. Repeatable."),
    ] = None,
    inputs: Annotated[
        list[Path] | None,
        typer.Option("--input", metavar="PATH", help="What it reads that no parameter names."),
    ] = None,
    folder: Annotated[
        Path | None,
        typer.Option("--output", "-o", metavar="DIR", help="Default: batches/NOTEBOOK."),
    ] = None,
    verify: Annotated[
        bool,
        typer.Option("--verify", help="Rerun the saved notebooks or folders given, and compare."),
    ] = False,
    no_cache: Annotated[bool, typer.Option("--no-cache", help="Run every notebook again.")] = False,
    timeout: Annotated[
        int, typer.Option(metavar="SECONDS", min=1, help="The limit for each notebook.")
    ] = 3600,
    at_once: Annotated[
        int | None,
        typer.Option("--at-once", "-n", help="Notebooks to run at once. Default: one a core."),
    ] = None,
    engine: options.Engine = None,
    network: options.Network = None,
    allow_env: options.AllowEnv = None,
    scheduler: options.Scheduler = None,
    as_json: options.Json = False,
) -> None:
    """Run a notebook for each task, or each row of a grid, and gather its results.

    Exits with 0 if every notebook ran to its end, whatever it recorded, and 1 if a cell raised.
    With --verify, it exits with 1 if a recorded result no longer holds.
    """
    from seatrial.batch.plan import plan_batch
    from seatrial.settings import load_settings

    with output.json_on_error(as_json, notebooks=[]):
        settings = load_settings(
            engine=engine,
            at_once=at_once,
            network=network,
            allow_env=allow_env,
            scheduler=scheduler,
        )
        if not verify:
            plan = plan_batch(notebook, paths or (), grid, parameter or (), inputs or ())
            folder = folder or Path("batches", plan.source.stem)
            status = _run(plan, folder, settings, timeout, rerun=no_cache, as_json=as_json)
        elif grid or parameter or folder or no_cache:
            raise SeatrialError(
                "--verify runs saved notebooks as they are. Give it those, or a batch's folder, "
                "without --grid, --parameter, --output or --no-cache."
            )
        else:
            saved = [Path(notebook), *(paths or ())]
            status = _verify(saved, inputs or (), settings, timeout, as_json=as_json)
    raise typer.Exit(status)


def _run(
    plan: "BatchPlan",
    folder: Path,
    settings: "Settings",
    seconds: int,
    *,
    rerun: bool,
    as_json: bool,
) -> int:
    from seatrial._util.files import short_path
    from seatrial.batch import table
    from seatrial.batch.folder import INDEX_FILE, TABLE_FILE
    from seatrial.batch.run import run_batch

    latest: Batch | None = None
    was_interrupted = False

    def watch(so_far: "Batch", ran: "RunResult | None") -> None:
        nonlocal latest
        latest = so_far
        ended = sum(run.status != "pending" for run in so_far.runs)
        show(ended, f"{ran.name}: {ran.status}" if ran else "")

    try:
        with _progress(len(plan.runs)) as show:
            run_batch(plan, folder, settings, seconds, watch, rerun=rerun)
    except KeyboardInterrupt:
        was_interrupted = True
    if latest is None:
        return output.INTERRUPTED
    index, csv = latest.output / INDEX_FILE, latest.output / TABLE_FILE
    if as_json:
        places = {"output": str(latest.output), "index": str(index), "table": str(csv)}
        output.print_json({**places, "notebooks": list(map(table.run_data, latest.runs))})
    else:
        where = f"Open {short_path(index)}. The table is {short_path(csv)}."
        output.print_lines([*table.batch_lines(latest), where])
    if was_interrupted:
        output.tell("Interrupted. The finished notebooks are kept. Rerun the command to resume.")
        return output.INTERRUPTED
    return _status({run.status for run in latest.runs}, good="done", bad="failed")


def _verify(
    paths: Sequence[Path],
    inputs: Sequence[Path],
    settings: "Settings",
    seconds: int,
    *,
    as_json: bool,
) -> int:
    from seatrial.batch import verify

    files, ended = verify.find_notebooks(paths), {}

    def finished(verified: verify.Verified) -> None:
        ended[verified.path] = verified
        show(len(ended), f"{verified.path.name}: {verified.status}")

    try:
        with _progress(len(files)) as show:
            verify.verify(files, inputs, settings, seconds, finished)
        status = _status({item.status for item in ended.values()}, good="holds", bad="changed")
    except KeyboardInterrupt:
        status = output.INTERRUPTED
    every = [ended.get(file, verify.Verified(file)) for file in files]
    if as_json:
        output.print_json({"notebooks": list(map(verify.verified_data, every))})
    else:
        output.print_lines(verify.verified_lines(every))
    return status


def _status(statuses: set[str], *, good: str, bad: str) -> int:
    if bad in statuses:
        return output.FOUND_A_DEFECT
    return output.PASSED if statuses == {good} else output.COULD_NOT_TELL


@contextmanager
def _progress(total: int) -> Iterator[Callable[[int, str], None]]:
    """A line for each notebook that ends, above a bar if there is a terminal."""
    from rich import progress
    from rich.console import Console

    console = Console(stderr=True)
    columns = progress.BarColumn(), progress.MofNCompleteColumn(), progress.TimeElapsedColumn()
    bar = progress.Progress(*columns, console=console, transient=True)
    task = bar.add_task("", total=total)

    def show(ended: int, news: str) -> None:
        bar.update(task, completed=ended)
        if news:
            output.tell(f"[{ended}/{total}] {news}")

    with bar if console.is_terminal else nullcontext():
        yield show
