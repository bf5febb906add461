import pytest

from seatrial._util.errors import SeatrialError
from seatrial.task.edits import Edit, apply_edits


@pytest.fixture
def old(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "old").write_text("one\n")
    return tmp_path / "old"


def test_an_edit_shows_its_diff(old):
    assert Edit.of(old, b"two\n").diff == "--- old\n+++ old\n@@ -1 +1 @@\n-one\n+two\n"
    assert Edit.of(old.with_name("new"), b"two\n").diff.startswith("--- /dev/null\n+++ new\n")


def test_links_and_modes_are_kept_and_a_new_script_can_run(old, tmp_path):
    link, script = tmp_path / "link", tmp_path / "cases/a.sh"
    link.symlink_to(old)
    old.chmod(0o600)
    apply_edits([Edit.of(link, b"two\n"), Edit.of(script, b"#!/bin/bash\n")])
    assert (link.is_symlink(), old.read_text()) == (True, "two\n")
    assert [path.stat().st_mode & 0o777 for path in (old, script)] == [0o600, 0o755]


def test_nothing_is_written_if_a_file_has_changed_meanwhile(old, tmp_path):
    edits = [Edit.of(tmp_path / "new", b"two\n"), Edit.of(old, b"two\n")]
    old.write_text("mine\n")
    with pytest.raises(SeatrialError, match="old has changed meanwhile"):
        apply_edits(edits)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "mine\n")


def test_a_write_that_fails_undoes_those_before_it(old, tmp_path):
    edits = [Edit.of(path, b"two\n") for path in (tmp_path / "new", old, old / "below-a-file")]
    with pytest.raises(SeatrialError, match="below-a-file cannot be written"):
        apply_edits(edits)
    assert (list(tmp_path.iterdir()), old.read_text()) == ([old], "one\n")
