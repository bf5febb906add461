import json
import os
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from types import SimpleNamespace

import pytest

from seatrial._util.hashes import hash_tree
from seatrial.cache.limit import trim
from seatrial.cache.owner import Owner
from seatrial.cache.usage import image_record, mark_used, record_image
from seatrial.settings import Settings

MB = 1 << 20


def age(path, hours):
    os.utime(path, (time.time() - hours * 3600,) * 2)


@pytest.fixture
def shelve(tmp_path):
    def put(name, hours):
        (tmp_path / name).mkdir(parents=True)
        (tmp_path / name / "data").write_bytes(bytes(MB - 8192))
        age(tmp_path / name, hours)
        return tmp_path / name

    return put


def test_the_least_recently_used_go_until_the_rest_fits(tmp_path, shelve):
    names = ["local/l/a", "checks/job", "local/l/b", "checks/patched/c"]
    newest_first = [shelve(name, hours) for hours, name in enumerate(names, 1)]
    replies = shelve("replies-1/paid-for", 99)
    assert trim(Settings(cache_dir=tmp_path, cache_mb=4)) == 0
    assert trim(Settings(cache_dir=tmp_path, cache_mb=2)) > MB
    assert [path.exists() for path in newest_first] == [True, True, False, False]
    assert replies.exists()


def test_what_a_live_process_has_used_stays_even_over_the_limit(tmp_path, shelve, monkeypatch):
    used = [shelve(f"local/l/{name}", 9) for name in "ab"]
    idle, settings = shelve("local/l/c", 1), Settings(cache_dir=tmp_path, cache_mb=1)
    with closing(Owner(tmp_path)):
        for path in used:
            mark_used(tmp_path, path)
        monkeypatch.setattr(time, "time", lambda now=time.time: now() + 3600)
        trim(settings)
        assert [path.exists() for path in (*used, idle)] == [True, True, False]
    trim(settings)
    assert sum(path.exists() for path in used) == 1


def test_images_count_and_go_through_their_engine_unless_it_refuses(tmp_path):
    for hours, tag in enumerate(("cache:new", "cache:old", "cache:running"), 1):
        record_image(tmp_path, tag, MB)
        age(image_record(tmp_path, tag), hours)
    asked = []
    engine = SimpleNamespace(discard_image=lambda tag: asked.append(tag) or tag != "cache:running")
    assert trim(Settings(cache_dir=tmp_path, cache_mb=2), engine) == MB
    assert asked == ["cache:running", "cache:old"]
    assert image_record(tmp_path, "cache:running").exists()


@pytest.mark.slow
@pytest.mark.local
def test_two_processes_share_a_cache_and_a_task_and_rebuild_what_is_damaged(
    make_task, cli, tmp_path
):
    dockerfile = "FROM debian:bookworm-slim\nWORKDIR /app\nRUN echo done > /word\n"
    solution = "#!/bin/bash\ncp /word /app/out.txt\n"
    task = make_task({"environment/Dockerfile": dockerfile, "solution/solve.sh": solution})
    cache, before = tmp_path / "cache", hash_tree(task)

    def check(_):
        env = {"SEATRIAL_CACHE_DIR": str(cache), "SEATRIAL_ENGINE": "local"}
        done = cli("check", task, "--quick", "--only", "oracle,nop", "--json", env=env)
        return json.loads(done.stdout)["tasks"][0]["verdict"]

    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(check, range(2))) == ["pass", "pass"]
        (word,) = cache.glob("local/l/*/root/word")
        for path in (word, *(cache / "checks").rglob("*")):
            if path.is_file():
                path.write_bytes(b"\xff")
        assert list(pool.map(check, range(2))) == ["pass", "pass"]
    assert word.read_text() == "done\n"
    assert hash_tree(task) == before
