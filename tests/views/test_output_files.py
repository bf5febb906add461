import pytest

from seatrial._util.errors import SeatrialError
from seatrial.views.output_files import write_output

BLANK = "system,item,criterion,reference,judge\nbot,a,c,,yes\n"


def test_an_earlier_output_is_replaced_and_keeps_its_mode(tmp_path):
    file = tmp_path / "sheet.csv"
    write_output(file, BLANK)
    file.chmod(0o600)
    write_output(file, "new")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("sheet.csv", BLANK.replace(",,", ",no,").replace(",", ";")),
        ("task/instruction.md", "Mine."),
        ("seatrial-labels.jsonl", "{}"),
    ],
)
def test_a_persons_work_is_not_replaced(make_task, tmp_path, name, text):
    make_task()
    (tmp_path / name).write_text(text)
    with pytest.raises(SeatrialError, match="was not replaced"):
        write_output(tmp_path / name, BLANK)
    assert (tmp_path / name).read_text() == text
