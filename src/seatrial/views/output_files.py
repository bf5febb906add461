"""Writing a report or a table to the place that a user named."""

import csv
import io
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import drafted
from seatrial._util.spreadsheet import read_rows
from seatrial.task import task_holding

_PARTS_OF_A_TASK = ("instruction.md", "Dockerfile", "*.toml", "*.sh", "*.py")
_RECORDS = ("seatrial-*labels.jsonl", "seatrial-grades*.json", "seatrial-job.json")


def is_stream(file: Path) -> bool:
    """Replacing one of these, as a file is replaced, would break it for every program."""
    is_open_already = file.parent == Path("/dev/fd") or str(file) in ("/dev/stdout", "/dev/stderr")
    return is_open_already or file.is_char_device() or file.is_fifo()


def write_output(file: Path, text: str, *, make_folder: bool = False) -> None:
    try:
        if is_stream(file):
            with file.open("ab") as stream:
                stream.write(text.encode(errors="replace"))
            return
        if make_folder:
            file.parent.mkdir(parents=True, exist_ok=True)
        _replace(file.resolve(), text)
    except OSError as error:
        cause = error.strerror or error
        raise SeatrialError(f"{file} cannot be written: {cause}. Name another file.") from error


def _replace(file: Path, text: str) -> None:
    if file.is_file() and (work := _work_in(file, text)):
        raise SeatrialError(f"{file.name} {work}, so it was not replaced. Name another file.")
    with drafted(file, text) as draft:
        if file.is_file():  # A report that was made private stays so.
            draft.chmod(file.stat().st_mode)
        draft.replace(file)


def _work_in(file: Path, text: str) -> str | None:
    """What would be lost with a file that is more than an earlier output."""
    if any(map(file.match, _PARTS_OF_A_TASK)) and (task := task_holding(file)):
        return f"is part of the task {task.name}"
    is_result = file.name in ("result.json", "config.json") and all(
        file.with_name(name).exists() for name in ("result.json", "config.json")
    )
    if is_result or any(map(file.match, _RECORDS)):
        return "is one of a job's records"
    with suppress(SeatrialError, csv.Error):
        old = _references(row.cells for row in read_rows(file, ("item", "reference"), {}))
        if old and not old <= _references(csv.DictReader(io.StringIO(text.lstrip("\ufeff")))):
            return "has labels in its `reference` column"
    return None


def _references(rows: Iterable[Mapping[str, str]]) -> set[tuple[str | None, ...]]:
    columns = ("system", "item", "criterion", "reference")
    return {tuple(map(row.get, columns)) for row in rows if row.get("reference")}
