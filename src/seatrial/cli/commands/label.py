"""``seatrial label``."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import output
from seatrial.cli.commands import Topic

TOPIC = Topic.READ


def label(
    path: Annotated[
        Path, typer.Argument(metavar="TRIAL", help="A trial's folder; with --from, the job's.")
    ],
    verdict: Annotated[
        str | None,
        typer.Argument(help="fair-failure, task-fault, harness-fault, hack or earned-pass."),
    ] = None,
    note: Annotated[str, typer.Option(help="What you saw.")] = "",
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Default: your user name.")] = None,
    by_kind: Annotated[str, typer.Option(metavar="person|model|program")] = "person",
    source: Annotated[
        Path | None, typer.Option("--from", metavar="FILE", help="Add those saved from a report.")
    ] = None,
) -> None:
    """Record whose fault a failure was, or whether a pass was earned, beside the job."""
    from seatrial._util.files import absolute, short_path
    from seatrial.analysis.review import labels
    from seatrial.cache.kept_work import copy_of
    from seatrial.results.job_folder import read_job, read_jobs
    from seatrial.views.phrases import count
    from seatrial.views.terminal import line

    if verdict and not source:
        jobs = [read_job(absolute(path).parent)]
        new = [labels.new_label(absolute(path).name, verdict, note, by, by_kind)]
    elif source and not verdict:
        jobs, (new, problems) = read_jobs([path]), labels.read_labels(source)
        if problems:
            raise SeatrialError(f"{problems[0]} Nothing was saved.")
        saved = [label for job in jobs for label in labels.load_labels(job.path)[0]]
        new = [label for label in new if label not in saved]
    else:
        raise SeatrialError(f"Give either --from FILE, or one of: {', '.join(labels.VERDICTS)}.")
    files = labels.save_labels(jobs, new)
    lines = [f"Saved {count(len(new), 'label')}. {', '.join(map(short_path, files))}"]
    copies = filter(None, (copy_of(file.parent) for file in files))
    lines += [f"That is in the cache, so a copy is kept in {copy}." for copy in copies]
    output.print_lines(map(line, lines))
