import os
import random
from pathlib import Path

import pytest

from seatrial._util.tree import Entry, read_tree
from seatrial.results.sandbox_files import save_tree

ROOT = Entry(".", "dir")


def link(path, target):
    return Entry(path, "link", target.encode())


def test_files_keep_their_time_and_lose_dangerous_modes(tmp_path):
    tree = [ROOT, Entry("d", "dir", mode=0), Entry("d/a", data=b"1", mode=0o6777, mtime=5)]
    assert save_tree([*tree, Entry("b", mode=0o066), link("l", "d/a")], tmp_path / "out") == []
    found = {entry.path: entry for entry in read_tree(tmp_path / "out")}
    assert (found["d/a"].mode, found["d/a"].mtime, found["b"].mode) == (0o755, 5, 0o644)
    assert (tmp_path / "out/l").read_text() == "1"


@pytest.mark.parametrize(
    "entries",
    [
        [Entry("../escaped")],
        [Entry("d", "dir"), Entry("d/../../escaped")],
        [link("l", "..")],
        [link("l", "/etc/passwd")],
        [link("l", "."), Entry("l/through")],
        [link("l", "a"), Entry("l")],
        [Entry("n" * 5000)],
    ],
)
def test_what_could_escape_or_cannot_be_written_is_refused(tmp_path, entries):
    assert save_tree([ROOT, *entries], tmp_path / "out") == [entries[-1].path]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_an_absolute_path_and_a_root_link_are_refused(tmp_path):
    outside = str(tmp_path / "escaped")
    assert save_tree([ROOT, Entry(outside)], tmp_path / "out") == [outside]
    assert save_tree([link(".", "escaped")], tmp_path / "other") == ["."]
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_nothing_is_written_through_a_link_that_was_there(tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/d").symlink_to(tmp_path)
    assert save_tree([ROOT, Entry("d", "dir"), Entry("d/a")], tmp_path / "out") == ["d", "d/a"]
    assert not (tmp_path / "a").exists()


def test_no_chain_of_links_leads_out(tmp_path):
    chance, parts = random.Random(0), ["..", "..", ".", "d", "x", "y", "z"]
    for number in range(200):
        root = tmp_path.resolve() / str(number)
        names = ["x", "y", "d/x", "d/z"]
        links = [link(n, "/".join(chance.choices(parts, k=chance.randint(1, 4)))) for n in names]
        save_tree([ROOT, Entry("d", "dir"), *links], root)
        assert all(Path(os.path.realpath(root / name)).is_relative_to(root) for name in names)
