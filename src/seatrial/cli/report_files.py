"""The files that ``check`` writes for a CI system."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from seatrial.errors import SeatrialError, describe_os_error
from seatrial.files import write_atomic
from seatrial.gate.results import Gate
from seatrial.task.history import Changes
from seatrial.views.gate_reports import Report, junit_report, markdown_report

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
            if file and (is_final or not _is_stream(file)):
                _write(file, render(report))

    write(Report(error=_UNFINISHED), is_final=False)
    try:
        yield lambda gates, changes: write(Report(gates, changes))
    except SeatrialError as error:
        with suppress(SeatrialError):
            write(Report(error=str(error)))
        raise


def _is_stream(file: Path) -> bool:
    return file.is_char_device() or file.is_fifo() or file.parts[:2] == ("/", "dev")


def _write(file: Path, text: str) -> None:
    try:
        if _is_stream(file):
            with file.open("ab") as stream:
                stream.write(text.encode())
        else:
            file.parent.mkdir(parents=True, exist_ok=True)
            write_atomic(file.resolve(), text)
    except OSError as error:
        cause = describe_os_error(OSError(error.errno, error.strerror, str(file)))
        raise SeatrialError(f"{cause} Give the report a file that you can write.") from error
