"""Limits on the trees that travel, from a folder or from an archive."""

import io
import tarfile

import pytest

from seatrial._util import tree
from seatrial._util.tree import MAX_DEPTH, MAX_TRANSFER_BYTES, Entry, TooLargeError, read_tree
from seatrial.engines.archive import pack, unpack


def test_a_huge_file_is_refused_from_its_header_alone():
    header = tarfile.TarInfo("huge")
    header.size = MAX_TRANSFER_BYTES + 1
    chunks = iter([header.tobuf(), *[bytes(1 << 20)] * 10])
    with pytest.raises(TooLargeError, match="/app/huge holds more than the limit of 1024 MB"):
        unpack(chunks, "/app/huge")
    assert len(list(chunks)) >= 9


def test_hard_links_get_their_contents_however_the_stream_is_cut():
    buffer, link = (
        io.BytesIO(pack([Entry("app", "dir"), Entry("app/a", data=b"1")])),
        tarfile.TarInfo("app/b"),
    )
    link.type, link.linkname = tarfile.LNKTYPE, "app/a"
    with tarfile.open(fileobj=buffer, mode="a") as archive:
        archive.addfile(link)
    data = buffer.getvalue()
    entries = unpack((data[n : n + 7] for n in range(0, len(data), 7)), "/app")
    assert [entry[:3] for entry in entries] == [
        (".", "dir", b""),
        ("a", "file", b"1"),
        ("b", "file", b"1"),
    ]


def test_nesting_has_one_limit_in_a_folder_and_in_an_archive(tmp_path):
    deepest = tmp_path.joinpath(*["d"] * MAX_DEPTH)
    deepest.mkdir(parents=True)
    entries = read_tree(tmp_path)
    assert len(unpack([pack(entries)], "/app")) == MAX_DEPTH + 1
    (deepest / "file").touch()
    with pytest.raises(TooLargeError, match="nested deeper than the limit of 100 levels"):
        read_tree(tmp_path)
    with pytest.raises(TooLargeError, match="/app is nested deeper"):
        unpack([pack([*entries, Entry(f"{entries[-1].path}/file")])], "/app")


def test_too_many_files_are_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(tree, "MAX_ENTRIES", 3)
    for name in "abc":
        (tmp_path / name).touch()
    with pytest.raises(TooLargeError, match="more than the limit of 3 files"):
        read_tree(tmp_path)
