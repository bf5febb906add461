import os

import pytest

from seatrial._util.files import UnreadableError, read_text, short_path, write_atomic
from seatrial._util.hashes import hash_tree


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-32"])
def test_text_is_read_however_it_was_saved(tmp_path, encoding):
    (tmp_path / "a").write_bytes("é\r\nb\rc".encode(encoding))
    assert read_text(tmp_path / "a") == "é\nb\nc"


@pytest.mark.parametrize(
    ("data", "said"), [(b"a\n\xe9", "a:2: This is not UTF-8"), (b"a\0b\0", "binary data or UTF-16")]
)
def test_what_is_not_text(tmp_path, data, said):
    (tmp_path / "a").write_bytes(data)
    with pytest.raises(UnreadableError, match=said):
        read_text(tmp_path / "a")


def test_a_failed_write_leaves_no_draft(tmp_path):
    (tmp_path / "folder").mkdir()
    with pytest.raises(IsADirectoryError):
        write_atomic(tmp_path / "folder", "text")
    assert [path.name for path in tmp_path.iterdir()] == ["folder"]


def test_the_hash_follows_names_modes_and_contents_but_not_times(tmp_path):
    file = tmp_path / "a"
    file.write_text("1")
    seen = {hash_tree(tmp_path)}
    os.utime(file, (5, 5))
    assert hash_tree(tmp_path) in seen
    file.write_text("2")
    seen.add(hash_tree(tmp_path))
    file.chmod(0o700)
    seen.add(hash_tree(tmp_path))
    file.rename(tmp_path / "b")
    assert len({*seen, hash_tree(tmp_path)}) == 4


def test_short_paths_even_when_the_working_folder_is_gone(tmp_path, monkeypatch):
    here = tmp_path / "here"
    here.mkdir()
    monkeypatch.chdir(here)
    assert (short_path(here / "a"), short_path(tmp_path)) == ("a", str(tmp_path))
    here.rmdir()
    assert short_path(tmp_path) == str(tmp_path)
