"""The inplace engine's sandboxes. ``test_inplace.py`` runs this file in its container."""

import os
import select
import threading
import zipfile
from contextlib import closing
from pathlib import Path

import pytest

from seatrial._util.hashes import hash_tree
from seatrial._util.tree import Entry
from seatrial.engines.choice import choose_engine
from seatrial.engines.protocol import (
    Change,
    Command,
    EngineError,
    SandboxOptions,
    TimedOutError,
    UnsupportedError,
)
from seatrial.settings import load_settings

BASE = "FROM python:3.11-slim\nWORKDIR /app\n"
FOLDERS = [Path(name) for name in ("/app", "/tests", "/solution", "/logs", "/trial")]


@pytest.fixture
def engine_name(monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "inplace")
    return "inplace"


@pytest.fixture
def own_files(tmp_path):
    """A folder of the user's, which must be the same after the test."""
    folder = tmp_path / "own"
    folder.mkdir()
    (folder / "notes.txt").write_text("mine")
    before = hash_tree(folder)
    yield folder
    assert hash_tree(folder) == before


def output(box, text):
    done = box.run(Command(text))
    assert done.code == 0, done.output
    return done.output.strip()


def left_over():
    return [path for folder in FOLDERS for path in folder.iterdir()]


def test_a_dockerfile_is_carried_out_and_changes_are_listed(start):
    steps = "COPY a b /app/\nRUN rm a; mkdir -p d/e; echo 1 > d/e/f\nENV WORD=hello\n"
    tool = "COPY tool /usr/local/bin/tool\nRUN chmod +x /usr/local/bin/tool\n"
    box = start(BASE + steps + tool, {"a": "", "b": "1", "tool": "#!/bin/sh\necho $WORD"})
    assert output(box, "ls; tool").split() == ["b", "d", "hello"]
    assert box.changes() == []
    output(box, "printf 2 > b; rm -r d; echo > new")
    assert box.changes() == [
        Change("/app/b", "modified", 1),
        Change("/app/d", "deleted"),
        Change("/app/new", "added", 1),
    ]


def test_nothing_of_a_trial_reaches_the_next(start, tmp_path):
    with zipfile.ZipFile(wheel := tmp_path / "extra-1-py3-none-any.whl", "w") as archive:
        archive.writestr("extra.py", "")
        archive.writestr(
            "extra-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: extra\nVersion: 1"
        )
        archive.writestr("extra-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("extra-1.dist-info/RECORD", "")
    first = start(BASE)
    output(first, f"pip install --no-index {wheel} && python -c 'import extra'")
    output(first, "touch ~/.bashrc $TMPDIR/x /tests/x; mkdir -p a/b/c; chmod 0 a/b a /tests")
    assert Change("/trial/home/.bashrc", "added") in first.changes()
    first.close()
    assert left_over() == []
    second = start(BASE)
    assert second.call(Command("python -c 'import extra'")) == 1
    assert output(second, "find ~ $TMPDIR /app /tests -mindepth 1") == ""


def test_links_never_lead_the_engine_into_other_folders(start, own_files):
    box = start(BASE)
    output(box, f"ln -s {own_files} out; ln {own_files}/notes.txt hard")
    for entry in (Entry("/app/out/x"), Entry("/app/out", "dir"), Entry(f"{own_files}/notes.txt")):
        with pytest.raises(UnsupportedError, match="is outside them"):
            box.put([entry])
    for path in ("/app/out", "/app/out/notes.txt", "/app/../etc/passwd"):
        with pytest.raises(UnsupportedError, match="is outside them"):
            box.get(path)
    with pytest.raises(UnsupportedError, match="is outside them"):
        box.run(Command("touch x", cwd=str(own_files)))
    box.put([Entry("/app/hard", data=b"replaced")])
    box.close()


def test_a_task_cannot_point_cheats_at_other_folders(start, own_files):
    box = start(
        f"{BASE}ENV HOME={own_files} PATH={own_files}:/app/bin:/usr/bin BASH_ENV={own_files}/x"
    )
    assert (
        output(box, "echo $HOME $PATH $BASH_ENV")
        == "/trial/home /app/bin:/trial/python/bin:/trial/bin"
    )


@pytest.mark.parametrize(
    ("dockerfile", "message"),
    [
        ("FROM node:22", "cannot stand in"),
        (BASE + "WORKDIR /srv/site", "/srv/site is outside"),
        (BASE + "RUN touch /etc/motd", "needs root"),
    ],
)
def test_what_it_cannot_build_is_unsupported_and_not_the_tasks_fault(build, dockerfile, message):
    with pytest.raises(UnsupportedError, match=message):
        build(dockerfile)
    assert left_over() == []


def test_programs_beyond_the_images_are_off_the_path_until_a_step_installs_them(start):
    def found(dockerfile):
        with closing(start(dockerfile)) as box:
            return output(box, "for n in awk python extra; do type -P $n; done; true").split()

    assert found(BASE) == ["/trial/bin/awk", "/trial/python/bin/python"]
    assert found("FROM debian:bookworm-slim") == ["/trial/bin/awk"]
    assert found(BASE + "RUN apt-get update && apt-get install -y extra")[2] == "/trial/bin/extra"
    with pytest.raises(UnsupportedError, match="needs root"):
        found(BASE + "RUN apt-get install -y extra absent")


def test_another_python_is_admitted(build):
    assert "has Python 3.99, but" in build("FROM python:3.99-slim").approximations[1]


def test_it_will_not_pretend_to_cut_off_the_network():
    with pytest.raises(EngineError, match="cannot cut off the network"):
        choose_engine(load_settings(engine="inplace", network="none"))


def test_files_that_no_trial_made_are_kept(start):
    box, mine = start(BASE), Path("/app/essay.txt")
    mine.write_text("mine")
    with pytest.raises(EngineError, match=r"/app/essay\.txt was not made by a trial"):
        box.call(Command("true"))
    box.close()
    assert mine.read_text() == "mine"
    mine.unlink()


def test_a_damaged_layer_is_rebuilt(start, build):
    image = build(f"{BASE}RUN echo whole > file")
    (load_settings().cache_dir / "inplace" / image.id).write_bytes(b"broken")
    assert output(start(f"{BASE}RUN echo whole > file"), "cat file") == "whole"


def test_processes_end_with_the_trial_however_they_hide(start, runs_on_host, eventually):
    box = start(BASE)
    output(box, "trap '' HUP TERM; setsid -f env -i sleep 611 &>/dev/null")
    with pytest.raises(TimedOutError):
        box.run(Command("sleep 612", timeout=0.1))
    assert eventually(lambda: sorted(box.processes()) == ["sleep 611", "sleep 612"])
    box.close()
    assert not runs_on_host("sleep\0" + "61")


def test_processes_end_even_if_the_trial_kills_their_parent(start, runs_on_host):
    box = start(BASE)
    with pytest.raises(EngineError):
        box.run(Command("kill -9 $PPID; sleep 613; true"))
    box.close()
    assert not runs_on_host("sleep 613")


def test_two_processes_take_turns_and_a_killed_one_is_cleared(
    start, client, runs_on_host, tmp_path
):
    box = start(BASE)
    output(box, "touch first")
    code = """
        print("asking", flush=True)
        print(box.run(Command("ls /app; touch /app/second; sleep 614 &>/dev/null &")), flush=True)
        input()
    """
    other = client(code, env={**os.environ, "SEATRIAL_CACHE_DIR": str(tmp_path)}, bufsize=0)
    assert other.stdout.readline() == b"asking\n"
    assert not select.select([other.stdout], [], [], 0.5)[0]
    assert output(box, "ls") == "first"
    box.close()
    assert other.stdout.readline() == b"Completed(code=0, output='')\n"
    other.kill()
    assert output(start(BASE), "ls") == ""
    assert not runs_on_host("sleep\0" + "614")


def test_waiting_for_a_turn_can_be_stopped_and_never_waits_for_itself(engine, build):
    image, errors = build(BASE), []
    first, second = (engine.start(image, SandboxOptions()) for _ in range(2))

    def wait():
        with pytest.raises(EngineError, match="stopped") as caught:
            second.call(Command("true"))
        errors.append(caught)

    with closing(first), closing(second):
        first.call(Command("true"))
        with pytest.raises(UnsupportedError, match="two containers at once"):
            second.call(Command("true"))
        (thread := threading.Thread(target=wait)).start()
        thread.join(0.1)
        second.kill()
        thread.join()
    assert errors
