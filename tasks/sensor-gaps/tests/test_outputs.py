"""Compare the agent's gaps with the known ones, which the agent can neither read nor edit."""

import csv
from pathlib import Path

OUTPUT = Path("/app/gaps.csv")
EXPECTED = Path("/tests/expected.csv")


def read_table(path):
    """Parse a CSV file, so that quoting, line endings and column order don't matter."""
    # A link to the expected file would otherwise be a perfect answer.
    assert not path.is_symlink(), f"{path} is a link, not a regular file"
    assert path.is_file(), f"{path} was not written"
    try:
        with path.open(newline="", encoding="utf-8-sig") as source:
            reader = csv.DictReader(source)
            return sorted(reader.fieldnames or []), list(reader)
    except (csv.Error, UnicodeDecodeError) as error:
        raise AssertionError(f"{path} is not valid CSV: {error}") from None


def test_the_header_names_the_four_columns():
    columns, _ = read_table(OUTPUT)
    assert columns == ["end", "minutes", "sensor", "start"]


def test_every_gap_is_listed_once_in_order():
    _, delivered = read_table(OUTPUT)
    _, expected = read_table(EXPECTED)
    assert delivered == expected
