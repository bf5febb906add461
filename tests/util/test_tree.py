import os

import pytest

from seatrial._util.tree import MAX_TRANSFER_BYTES, Entry, TooLargeError, placed, read_tree


def test_parents_come_first_links_stay_and_pipes_are_left_out(tmp_path):
    (tmp_path / "d").mkdir()
    (tmp_path / "d/a").write_text("1")
    (tmp_path / "link").symlink_to("d")
    os.mkfifo(tmp_path / "pipe")
    assert [entry[:3] for entry in read_tree(tmp_path)] == [
        (".", "dir", b""),
        ("d", "dir", b""),
        ("d/a", "file", b"1"),
        ("link", "link", b"d"),
    ]


def test_what_vanishes_while_it_is_read_does_not_lose_the_rest(tmp_path):
    (tmp_path / "a-folder").mkdir()
    for name in ("b-file", "kept"):
        (tmp_path / name).touch()

    def remove_once_seen(relative, kind):
        if relative != "kept":
            (os.rmdir if kind == "dir" else os.unlink)(tmp_path / relative)

    assert read_tree(tmp_path, remove_once_seen)[-1].path == "kept"


def test_a_huge_file_is_refused(tmp_path):
    with (tmp_path / "sparse").open("wb") as file:
        file.truncate(MAX_TRANSFER_BYTES + 1)
    with pytest.raises(TooLargeError, match="1024 MB"):
        read_tree(tmp_path)


def test_placing_a_tree_leaves_its_root_folder_alone():
    assert placed([Entry(".", "dir"), Entry("a")], "/to") == [Entry("/to/a")]
    assert placed([Entry(".")], "/to") == [Entry("/to")]
