"""The keys or columns that tests demand by comparing with a whole file of their own."""

import json
from collections.abc import Iterator

from seatrial.lint.facts.observations import Fact
from seatrial.lint.facts.sources import Place


def keys_of_expected_file(comparison: Fact, name: str, text: str) -> Iterator[Fact]:
    for key in _keys(name, text):
        line = text.count("\n", 0, max(0, text.find(key))) + 1
        yield Fact("key", key, Place(name, line), "expected", comparison.origin)


def _keys(name: str, text: str) -> list[str]:
    first_line = text.partition("\n")[0].strip()
    if name.endswith((".csv", ".tsv")):
        return header_names(first_line)
    try:
        record = json.loads(first_line if name.endswith(".jsonl") else text)
    except (ValueError, RecursionError):
        return []
    record = record[0] if isinstance(record, list) and record else record
    return list(record) if isinstance(record, dict) else []


def header_names(line: str) -> list[str]:
    """The cells of a line, if it could be a table's header."""
    cells = [cell.strip('" ') for cell in line.strip().replace("\t", ",").split(",")]
    return cells if len(cells) > 1 and all(cell.isidentifier() for cell in cells) else []
