"""``seatrial label`` and ``freeze``: acting on a trial that has been read."""

from pathlib import Path
from typing import Annotated

import typer

from seatrial._util.errors import SeatrialError
from seatrial.cli import options, output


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
    from seatrial.views.text import line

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


def freeze(
    path: Annotated[Path, typer.Argument(metavar="TRIAL", help="A trial's folder.")],
    reason: options.Reason,
    new: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Start a new task here, with the case.")
    ] = None,
    task: Annotated[
        Path | None, typer.Option(metavar="DIR", help="The trial's task, if it has moved.")
    ] = None,
    expect: Annotated[str, typer.Option(metavar="pass|fail", help="The right verdict.")] = "fail",
    name: Annotated[
        str | None, typer.Option("--name", metavar="NAME", help="The case's name.")
    ] = None,
) -> None:
    """Keep what an agent did as a known-verdict case of its task, or of a new one."""
    from seatrial._util.files import absolute, short_path
    from seatrial.analysis.freeze import ExpectedVerdict
    from seatrial.analysis.freeze import freeze as freeze_trial
    from seatrial.results.trial_folder import read_trial
    from seatrial.settings import load_settings
    from seatrial.views.text import diff_lines, line

    verdict = ExpectedVerdict(reason, expect, name)
    frozen = freeze_trial(read_trial(absolute(path)), verdict, load_settings(), task, new)
    check = output.command_line("check", short_path(frozen.task), "--only", "cases")
    notes = [*frozen.notes, f"Try the case with: {check}"]
    output.print_lines([*diff_lines(frozen.diff), *map(line, notes)])
