"""Reading a CSV file as a spreadsheet saved it."""

import csv
import io
import re
import unicodedata
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from seatrial._util.files import UnreadableError

# A sheet has too few words to tell one-byte encodings apart, so only Excel's western one is here.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
_SEPARATORS = ",;\t|"
_ROWS_ABOVE_THE_HEADER = 50


@dataclass(frozen=True)
class SheetRow:
    file: Path
    number: int
    """As a spreadsheet shows it."""
    cells: Mapping[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def is_total(self, column: str) -> bool:
        return _column_name(self[column]) in ("total", "totals", "grand total", "sum")

    def error(self, cause: str) -> UnreadableError:
        return UnreadableError(self.file, f"In row {self.number}, {cause}", self.number)


def read_rows(file: Path, required: Collection[str], aliases: Mapping[str, str]) -> list[SheetRow]:
    """The rows below the header, by column names in lower case. Empty rows are left out."""
    # One name must stay one name, whichever keyboard typed it.
    text = unicodedata.normalize("NFC", _decode(file)).replace("\xa0", " ")
    nearest: set[str] = set()
    for separator in _SEPARATORS:
        for number, record in islice(_records(file, text, separator), _ROWS_ABOVE_THE_HEADER):
            header = [aliases.get(name, name) for name in map(_column_name, record)]
            found = set(required) & set(header)
            if len(found) == len(required):
                _require_distinct(file, number, header, {*required, *aliases.values()})
                below = islice(_records(file, text, separator, strict=True), number, None)
                return list(_rows(file, header, below, aliases))
            nearest = max(nearest, found, key=len)
    missing = ", ".join(name for name in required if name not in nearest)
    raise UnreadableError(file, f"Its header lacks: {missing}. It needs {', '.join(required)}.")


def _decode(file: Path) -> str:
    import chardet

    try:
        data = file.read_bytes()
    except OSError as error:
        raise UnreadableError(file, f"{error.strerror}. Check the path and its mode.") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise UnreadableError(file, "This is a workbook. Save the sheet as CSV.")
    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS)
    try:
        return data.decode(found["encoding"] or "utf-8")
    except UnicodeDecodeError as error:
        raise UnreadableError(file, "Its encoding is unknown. Save it as CSV in UTF-8.") from error


def _records(
    file: Path, text: str, separator: str, *, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict
    )
    try:
        yield from enumerate(reader, 1)
    except csv.Error as error:
        cause = f"This is not valid CSV ({error}). Look for a quotation mark that is never closed."
        raise UnreadableError(file, cause, reader.line_num) from error


def _column_name(cell: str) -> str:
    return re.sub(r"[\s_-]+", " ", cell.lower()).strip(" :\ufeff")


def _require_distinct(file: Path, number: int, header: list[str], known: set[str]) -> None:
    if twice := [name for name in header if name in known and header.count(name) > 1]:
        raise UnreadableError(file, f"Two columns stand for {twice[0]}. Rename one.", number)


def _rows(
    file: Path,
    header: list[str],
    records: Iterator[tuple[int, list[str]]],
    aliases: Mapping[str, str],
) -> Iterator[SheetRow]:
    for number, record in records:
        cells = [cell.strip(" \t\r\n\0\x1a\ufeff") for cell in record]
        names = [aliases.get(name, name) for name in map(_column_name, cells)]
        if not any(cells) or names == header:  # Joined files repeat their header.
            continue
        if cells[0] == "```" and not any(cells[1:]):  # It was copied from a chat or a page.
            continue
        row = SheetRow(file, number, dict(zip(header, cells, strict=False)))
        if any(cells[len(header) :]):
            raise row.error("there are more cells than columns. Quote any that holds a separator.")
        yield row
