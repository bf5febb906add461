from pathlib import Path

import nbformat
import pytest

from seatrial._util.errors import SeatrialError
from seatrial.lab.tour import ensure_tour, shipped


def test_an_empty_folder_gets_a_valid_copy(tmp_path: Path) -> None:
    tour = ensure_tour(tmp_path)

    assert tour == tmp_path / "tour.ipynb"
    assert tour.read_bytes() == shipped("tour.ipynb").read_bytes()
    nbformat.validate(nbformat.read(tour, as_version=4))


@pytest.mark.parametrize("name", ["tour.ipynb", "notebooks/tour.ipynb"])
def test_a_tour_that_is_there_is_used_as_it_is(tmp_path: Path, name: str) -> None:
    mine = tmp_path / name
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("edited")

    assert ensure_tour(tmp_path) == mine
    assert mine.read_text() == "edited"
    assert list(tmp_path.rglob("*.ipynb")) == [mine]


def test_nothing_is_written_through_a_broken_link(tmp_path: Path) -> None:
    (tmp_path / "tour.ipynb").symlink_to(tmp_path / "elsewhere")

    with pytest.raises(SeatrialError, match="a folder or a broken link"):
        ensure_tour(tmp_path)
    assert not (tmp_path / "elsewhere").exists()


def test_a_failed_copy_names_the_file_and_the_cause(tmp_path: Path) -> None:
    with pytest.raises(SeatrialError, match=r"gone.tour\.ipynb: No such file"):
        ensure_tour(tmp_path / "gone")
