import pytest

from seatrial._util.files import UnreadableError
from seatrial._util.spreadsheet import read_rows


def cells(tmp_path, data):
    (tmp_path / "a.csv").write_bytes(data)
    return [row["n"] for row in read_rows(tmp_path / "a.csv", ["n"], {})]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
@pytest.mark.parametrize("rows", [["½ 3°"], ["“Zoë” €5"], ["a" * 99] * 3000 + ["é"]])
def test_one_odd_character_is_enough_wherever_it_is(tmp_path, rows, encoding):
    assert cells(tmp_path, "\n".join(["n", *rows]).encode(encoding)) == rows


@pytest.mark.parametrize("padding", [b"\x1a", b"\0" * 4])
@pytest.mark.parametrize("name", ["Zoe", "Zoë"])
def test_padding_at_the_end_is_no_row(tmp_path, name, padding):
    assert cells(tmp_path, f"n,other\n{name},1\n".encode() + padding) == [name]


def test_an_unknown_encoding_is_refused_and_not_misread(tmp_path):
    with pytest.raises(UnreadableError, match="Save it as CSV in UTF-8"):
        cells(tmp_path, "n\nÅsa\n".encode("mac_roman"))
