import signal
from pathlib import Path

import pytest

from seatrial._util.errors import SeatrialError
from seatrial.lab.launch import launch
from seatrial.lab.routes import shell_command
from seatrial.settings import load_settings


def test_a_file_is_not_a_folder(tmp_path: Path) -> None:
    (tmp_path / "notes.txt").touch()

    with pytest.raises(SeatrialError, match=r"notes\.txt is not a folder"):
        launch(tmp_path / "notes.txt", [])


def test_a_folder_that_cannot_be_made_is_named(tmp_path: Path) -> None:
    (tmp_path / "notes.txt").touch()

    with pytest.raises(SeatrialError, match=r"Could not make the folder .*below"):
        launch(tmp_path / "notes.txt" / "below", [])


def test_a_second_root_is_refused_before_anything_is_written(tmp_path: Path) -> None:
    with pytest.raises(SeatrialError, match="--notebook-dir cannot be passed on"):
        launch(tmp_path, ["--notebook-dir=other"])
    assert not list(tmp_path.iterdir())


@pytest.mark.thorough
def test_a_new_folder_is_served_on_loopback_until_interrupted(start_lab, tmp_path: Path) -> None:
    lab = start_lab(tmp_path / "my tasks")

    assert lab.url.startswith("http://127.0.0.1:")
    assert lab.root == (tmp_path / "my tasks").resolve()
    assert lab.call("GET", "").url.rstrip("?") == lab.url + "lab/tree/tour.ipynb"
    assert lab.call("GET", "api/contents/tour.ipynb").json()["type"] == "notebook"

    lab.process.send_signal(signal.SIGINT)
    assert lab.process.wait(30) == 0
    assert "Traceback" not in lab.log.read_text()


@pytest.mark.slow
def test_a_clone_opens_its_own_tour_and_options_may_repeat_ours(start_lab, tmp_path: Path) -> None:
    (tmp_path / "notebooks").mkdir()
    (tmp_path / "notebooks" / "tour.ipynb").write_text("{}")

    lab = start_lab(tmp_path, "--ip", "127.0.0.1", "--allow-root")

    assert lab.call("GET", "").url.rstrip("?") == lab.url + "lab/tree/notebooks/tour.ipynb"
    assert not (tmp_path / "tour.ipynb").exists()


def test_a_shell_that_cannot_open_keeps_its_terminal(cli, tmp_path: Path) -> None:
    words = shell_command(tmp_path / "gone", load_settings())

    done = cli(*words[words.index("shell") :], input="\n")

    assert (done.returncode, "does not exist" in done.stderr) == (2, True)
    assert "Press Enter" in done.stdout
