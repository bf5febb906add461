"""Parquet files and spreadsheets as rows, the first of which names the columns."""

import io
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from importlib.util import find_spec
from itertools import zip_longest
from typing import Any

from seatrial.gate.deliverables.media.limits import MAX_UNPACKED_BYTES, open_zip

Rows = list[list[Any]]

_MAX_CELLS = 200_000
_MAX_SHEETS = 10


@dataclass(frozen=True)
class Table:
    name: str
    rows: Rows
    write: Callable[[Rows], bytes]
    """The file with other rows here. It is as it was if the format cannot hold them."""

    def blank_rows(self) -> Rows:
        blanks = {int: 0, float: 0.0, str: "", bool: False}
        return [*self.rows[:1], *([blanks.get(type(c), c) for c in row] for row in self.rows[1:])]


def library_for(data: bytes) -> str | None:
    if data.startswith(b"PAR1"):
        return "pyarrow"
    return "openpyxl" if data.startswith(b"PK") and b"xl/workbook.xml" in data else None


def missing_library(data: bytes) -> str | None:
    name = library_for(data)
    return name if name and not find_spec(name) else None


@lru_cache(maxsize=4)
def tables_in(data: bytes) -> list[Table]:
    if library := library_for(data):
        with suppress(Exception):  # A reader may be missing, or raise anything on a damaged file.
            return list(_parquet(data) if library == "pyarrow" else _sheets(data))
    return []


def _parquet(data: bytes) -> Iterator[Table]:
    from pyarrow import parquet

    about = parquet.read_metadata(io.BytesIO(data))
    size = sum(about.row_group(n).total_byte_size for n in range(about.num_row_groups))
    if about.num_rows * about.num_columns > _MAX_CELLS or size > MAX_UNPACKED_BYTES:
        return
    # As a dictionary, one long text that many rows repeat is held once.
    file = parquet.ParquetFile(io.BytesIO(data), read_dictionary=about.schema.names)
    if any(map(_expands_too_far, file.read().columns)):
        return
    table = parquet.ParquetFile(io.BytesIO(data)).read()
    columns = [column.to_pylist() for column in table.columns]
    rows = [table.column_names, *map(list, zip(*columns, strict=True))]
    yield Table("", rows, partial(_write_parquet, data, table.schema))


def _expands_too_far(column: Any) -> bool:
    from pyarrow import compute, types

    if types.is_nested(column.type):
        return bool(column.nbytes > _MAX_CELLS * 8)
    chunks = [chunk for chunk in column.chunks if types.is_dictionary(chunk.type)]
    lengths = (compute.binary_length(chunk.dictionary).take(chunk.indices) for chunk in chunks)
    return bool(sum(compute.sum(one).as_py() or 0 for one in lengths) > MAX_UNPACKED_BYTES)


def _write_parquet(original: bytes, schema: Any, rows: Rows) -> bytes:
    import pyarrow as pa
    from pyarrow import parquet

    with suppress(pa.ArrowException, OverflowError, TypeError, ValueError):
        records = [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
        buffer = io.BytesIO()
        parquet.write_table(pa.Table.from_pylist(records, schema), buffer)
        return buffer.getvalue()
    return original


def _sheets(data: bytes) -> Iterator[Table]:
    """openpyxl reads XML through defusedxml, which refuses entities."""
    from openpyxl import load_workbook

    open_zip(data)
    sheets = load_workbook(io.BytesIO(data), read_only=True).worksheets
    room = _MAX_CELLS
    found = []
    for sheet in sheets:
        rows = []
        for row in sheet.iter_rows(values_only=True):
            if (room := room - max(1, len(row))) < 0:
                return
            rows.append(list(row))
        found.append(Table(sheet.title, rows, partial(_write_sheet, data, sheet.title, rows)))
    yield from found[:_MAX_SHEETS]


def _write_sheet(original: bytes, title: str, old: Rows, rows: Rows) -> bytes:
    from openpyxl import load_workbook

    with suppress(Exception):
        book, buffer = load_workbook(io.BytesIO(original)), io.BytesIO()
        for number, (was, now) in enumerate(zip_longest(old, rows, fillvalue=()), 1):
            for column, (before, value) in enumerate(zip_longest(was, now), 1):
                if before != value:
                    book[title].cell(number, column).value = value
        if len(rows) < len(old):
            book[title].delete_rows(len(rows) + 1, len(old) - len(rows))
        book.save(buffer)
        return _without_times(buffer.getvalue())
    return original


def _without_times(data: bytes) -> bytes:
    """The same change must give the same bytes, or its trial could not be reused."""
    source, buffer = zipfile.ZipFile(io.BytesIO(data)), io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as target:
        for name in source.namelist():
            content = re.sub(
                rb"(<dcterms:modified[^>]*>)[^<]*", rb"\g<1>2000-01-01T00:00:00Z", source.read(name)
            )
            target.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return buffer.getvalue()
