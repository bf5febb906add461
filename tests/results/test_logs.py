from seatrial._util.plain_text import plain
from seatrial.results.logs import read_log


def test_a_long_log_loses_its_middle(tmp_path):
    (tmp_path / "log").write_text("start" + "x" * 100 + "close")
    assert read_log(tmp_path, "log", limit=10) == "start\n[100 bytes left out]\nclose"
    assert len(read_log(tmp_path, "log", limit=110)) == 110


def test_only_files_within_the_folder_are_read(tmp_path):
    folder = tmp_path / "trial"
    (folder / "sub").mkdir(parents=True)
    (tmp_path / "secret").write_text("secret")
    (folder / "link").symlink_to("../secret")
    (folder / "loop").symlink_to("loop")
    assert {read_log(folder, name) for name in ("link", "loop", "../secret", "sub", "no")} == {""}


def test_nothing_is_left_for_a_terminal_to_obey():
    text = "\x1b[31mred\x1b[0m\r\n\x1b]0;title\x07a\rb\t\x08\u202e\x9b\udcff"
    assert plain(text) == "red\na\nb\t\ufffd\ufffd\ufffd?"
