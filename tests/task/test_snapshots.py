"""A run judges the task as it was when the run began, whatever the author does meanwhile."""

import hashlib
import json
import shutil
import time
from pathlib import Path

import pytest

import seatrial as st
from seatrial._util.files import origin_of
from seatrial._util.hashes import COARSEST_FILE_TIME
from seatrial.cli.job_request import JobRequest
from seatrial.gate.history import read_history
from seatrial.settings import load_settings
from seatrial.task import snapshots
from seatrial.task.hashes import hash_task
from seatrial.task.snapshots import Snapshots
from seatrial.trial import turn
from seatrial.workbench.session import TaskSession

ALWAYS = "#!/bin/bash\necho {} > /logs/verifier/reward.txt\n"


@pytest.fixture
def meanwhile(monkeypatch):
    """Do something before each trial's tests are put in place, and something after they ran."""

    def arrange(before, after=lambda: None):
        verify = turn.verify

        def interrupted(*arguments, **options):
            before()
            try:
                return verify(*arguments, **options)
            finally:
                after()

        monkeypatch.setattr(turn, "verify", interrupted)

    return arrange


@pytest.mark.slow
def test_an_edit_that_is_undone_leaves_no_stale_pass(engine_name, make_task, meanwhile, tmp_path):
    rejects = f"{ALWAYS.format(0)}# {tmp_path}\n"
    path = make_task({"tests/test.sh": rejects})
    script = path / "tests/test.sh"
    meanwhile(lambda: script.write_text(ALWAYS.format(1)), lambda: script.write_text(rejects))
    gates = [st.load(path).check(quick=True, only="oracle") for _ in range(2)]
    assert [gate.verdict for gate in gates] == ["fail", "fail"]


@pytest.mark.slow
def test_every_try_has_the_tests_that_the_run_began_with(engine_name, make_task, meanwhile):
    path = make_task()
    meanwhile(lambda: None, lambda: (path / "tests/test.sh").write_text(ALWAYS.format(0)))
    job = st.load(path).run(k=3, at_once=1)
    assert (job.rewards, {trial.task_path for trial in job.trials}) == ([1, 1, 1], {path})
    saved = "".join(file.read_text() for file in job.path.rglob("*.json"))
    assert str(load_settings().cache_dir) not in saved


@pytest.mark.slow
def test_every_agent_of_a_run_has_the_same_tests(any_engine, make_task, meanwhile):
    path = make_task()
    meanwhile(lambda: None, lambda: (path / "tests/test.sh").write_text(ALWAYS.format(1)))
    request = JobRequest([path], ["oracle", "nop"], None, None, None, "", {}, yes=False)
    assert [job.rewards for job in request.run(lambda _: None)] == [[1], [0]]


@pytest.mark.release
@pytest.mark.parametrize(
    "remove",
    [lambda path: path.rename(path.with_name("renamed")), shutil.rmtree],
    ids=["renamed", "deleted"],
)
def test_a_task_that_goes_during_its_check_passes(engine_name, make_task, meanwhile, remove):
    path = make_task()
    meanwhile(lambda: path.exists() and remove(path))
    gate = st.load(path).check(only="oracle", cache=False, at_once=1)
    assert gate["oracle"].summary == "The solution passed 5 of 5 trials."
    assert read_history(st.new(path).path, load_settings()) is None


@pytest.mark.slow
def test_an_edited_task_keeps_its_verdict_and_a_new_one_has_none(any_engine, make_task):
    path = make_task()
    st.load(path).check(only="nop")
    (path / "instruction.md").write_text("Another.")
    history = read_history(path, load_settings())
    assert (history.gate.verdict, history.task_hash == hash_task(path)) == ("pass", False)
    shutil.rmtree(path)
    assert read_history(st.new(path).path, load_settings()) is None


@pytest.mark.slow
@pytest.mark.harbor
@pytest.mark.docker
@pytest.mark.release
def test_harbor_is_handed_a_snapshot_and_its_job_names_the_original(harbor, make_task, cli):
    path = make_task()
    done = cli("run", path, "--agent", "harbor:nop", "--json", env={"SEATRIAL_HARBOR": harbor})
    job = st.load_job(json.loads(done.stdout)["job"])
    assert [(trial.reward, trial.task_path) for trial in job.trials] == [(0, path)]
    saved = "".join(file.read_text() for file in job.path.rglob("*.json"))
    assert str(load_settings().cache_dir) not in saved


def test_the_workbench_lints_again_when_a_rubric_changes(make_task):
    path = make_task()
    session = TaskSession(path, lambda _: None)
    assert not any(finding.file == "rubric.toml" for finding in session.lint().findings)
    (path / "rubric.toml").write_text("not toml")
    assert any(finding.file == "rubric.toml" for finding in session.lint().findings)
    session.close(wait=True)


def test_a_snapshot_has_the_hash_of_its_task_and_what_applies_from_above(make_task, tmp_path):
    path = make_task({"../seatrial.toml": 'capability = "counting"', "notes.ipynb": "{}"})
    (path / "tests/alias.sh").symlink_to(path / "tests/test.sh")
    with Snapshots(load_settings()) as taken:
        copy = taken.take(path).path
        assert (origin_of(copy), hash_task(copy)) == (path, hash_task(path))
        assert (copy.parent / "seatrial.toml").read_text() == 'capability = "counting"'
    assert not copy.exists()


def test_a_save_during_the_copy_gives_the_new_version_whole(make_task, monkeypatch):
    path, copy2 = make_task(), shutil.copy2

    def overtaken(source, target):
        if Path(source).name == "test.sh" and (path / "instruction.md").read_text() != "New.":
            (path / "instruction.md").write_text("New.")
            (path / "tests/test.sh").write_text("# New.")
        return copy2(source, target)

    monkeypatch.setattr(snapshots.shutil, "copy2", overtaken)
    with Snapshots(load_settings()) as taken:
        task = taken.take(path)
        assert (task.instruction, (task.path / "tests/test.sh").read_text()) == ("New.", "# New.")


@pytest.mark.slow
def test_a_large_file_is_read_once_and_again_after_an_edit(make_task, monkeypatch, tmp_path):
    monkeypatch.setenv("SEATRIAL_CACHE_DIR", str(tmp_path / "cache"))
    path = make_task({"environment/data": bytes(20 << 20)})
    time.sleep(COARSEST_FILE_TIME + 0.1)
    read, file_digest = [], hashlib.file_digest

    def noting(file, name):
        read.append(Path(file.name).name)
        return file_digest(file, name)

    def first_byte():
        with Snapshots(load_settings()) as taken:
            copy = taken.take(path).path
            assert hash_task(copy) == hash_task(path)
            return (copy / "environment/data").read_bytes()[:1]

    monkeypatch.setattr(hashlib, "file_digest", noting)
    assert (first_byte(), first_byte(), read.count("data")) == (b"\0", b"\0", 1)
    with Snapshots(load_settings()) as taken:
        copy = taken.take(path).path
        with (path / "environment/data").open("r+b") as file:
            file.write(b"1")
        assert (copy / "environment/data").read_bytes()[:1] == b"\0"
    assert first_byte() == b"1"
