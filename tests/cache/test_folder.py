"""Other users cannot read what is in the cache."""

import os

import pytest

import seatrial as st
from seatrial.cache.folder import make_private

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")


def open_to_others(folder):
    """The files that another user could reach, given the folder's own path."""
    if not folder.stat().st_mode & 0o011:
        return []
    below = [path for child in folder.iterdir() if child.is_dir() for path in open_to_others(child)]
    return below + [child for child in folder.iterdir() if child.is_file() and child.stat().st_size]


@pytest.mark.slow
@pytest.mark.parametrize("state", ["new", "old", "shared"])
def test_a_checks_trials_are_private(make_task, any_engine, tmp_path, monkeypatch, state):
    cache = tmp_path / "cache"
    if state != "new":
        (cache / "checks/earlier").mkdir(parents=True)
        (cache / "checks/earlier/result.json").write_text("{}")
        for folder in (cache, cache / "checks", cache / "checks/earlier"):
            folder.chmod(0o755)
    if state == "shared":
        (cache / "another program's").mkdir()
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(cache))
    assert st.load(make_task()).check(quick=True).verdict == "pass"
    assert list(cache.glob("checks/**/reward.txt"))
    assert open_to_others(cache) == []
    assert bool(cache.stat().st_mode & 0o077) == (state == "shared")


def test_a_folder_for_everyone_stays_so(tmp_path):
    tmp_path.chmod(0o1777)
    make_private(tmp_path)
    assert tmp_path.stat().st_mode & 0o7777 == 0o1777
    assert (tmp_path / "checks").stat().st_mode & 0o077 == 0
