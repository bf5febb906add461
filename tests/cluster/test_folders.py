import pytest

from seatrial._util.errors import SeatrialError
from seatrial.cluster.folders import FolderStore, SentFolder
from seatrial.task.hashes import task_checksum
from seatrial.task.loader import load_task


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "store", tmp_path)


def test_a_copy_has_the_tasks_checksum_and_none_of_what_is_hidden(make_task, store, tmp_path):
    path = make_task({".env": "KEY=1", "jobs/old/log": "", "tests/.hidden é": b"\xff"})
    (path / "tests" / "link").symlink_to("test.sh")
    (path / "tests" / "test.sh").chmod(0o770)
    (path / "environment").rename(tmp_path / "shared")
    (path / "environment").symlink_to("../shared")
    (path / "elsewhere").symlink_to(tmp_path / "shared")
    task, folder = load_task(path), SentFolder.of(path)
    assert not store.has(folder)
    for _ in range(2):  # As when two workers share a cache.
        store.add(folder, folder.read())
    copy = store.path(folder)
    assert task_checksum(copy) == task_checksum(task.path)
    assert not {".env", "jobs"} & {part.name for part in copy.iterdir()}
    assert (copy / "elsewhere").is_symlink()
    (tmp_path / "shared" / "Dockerfile").write_text("FROM debian")
    assert not store.has(SentFolder.of(path))
    with pytest.raises(SeatrialError, match="changed before it was sent"):
        folder.read()
