"""The files that ``check`` writes for a CI system."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.gate import Gate
from seatrial.task.git_changes import Changes
from seatrial.views.gate_reports import Report, junit_report, markdown_report
from seatrial.views.output_files import is_stream, write_output

_UNFINISHED = "The check did not finish."


@contextmanager
def report_files(
    junit: Path | None, markdown: Path | None
) -> Iterator[Callable[[Sequence[Gate], Changes | None], None]]:
    """The files first say that the check is unfinished, so no old report passes for this one."""
    if junit and markdown and junit.resolve() == markdown.resolve():
        raise SeatrialError(f"--junit and --markdown are both {junit}. Give each its own file.")
    wanted = ((junit, junit_report), (markdown, markdown_report))

    def write(report: Report, *, is_final: bool = True) -> None:
        for file, render in wanted:
            if file and (is_final or not is_stream(file)):
                write_output(file, render(report), make_folder=True)

    write(Report(error=_UNFINISHED), is_final=False)
    try:
        yield lambda gates, changes: write(Report(gates, changes))
    except SeatrialError as error:
        with suppress(SeatrialError):
            write(Report(error=str(error)))
        raise
