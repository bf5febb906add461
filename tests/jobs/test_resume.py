"""Going on with a job after its process was killed, or its disk filled."""

import json
import shlex
import subprocess
import sys
import uuid
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree
from seatrial.settings import load_settings

from ..waiting import wait_until

pytestmark = pytest.mark.slow

SEATRIAL = [sys.executable, "-m", "seatrial"]
HINT = '[[condition]]\nname = "hint"\ninstruction = "Be quick."'


def is_running(marker):
    return any(marker in (p.info["cmdline"] or ()) for p in psutil.process_iter(["cmdline"]))


def hashes(job):
    return {file.parent: hash_tree(file.parent) for file in job.glob("*/result.json")}


@contextmanager
def stuck(make_task, name):
    """A run of 2 seeds under 2 conditions, which sticks in its third trial if STICK is allowed."""
    marker = f"stuck-{uuid.uuid4().hex}"
    files = {
        "seatrial.toml": HINT,
        "task.toml": '[solution.env]\nSTICK = "${PATH:-}"',
        "solution/solve.sh": f"""\
            #!/bin/bash
            [ -n "$STICK" -a "$SEATRIAL_SEED" = 6 ] && exec -a {marker} sleep 250
            echo done > /app/out.txt
        """,
    }
    make_task(files, name)
    words = f"run {name} -o {name}-jobs -k 2 --seed 5 --condition none --condition hint -n 1"
    with subprocess.Popen([*SEATRIAL, *words.split(), "--allow-env", "PATH"]) as process:
        try:
            wait_until(lambda: is_running(marker))
            yield process, marker, next(Path(f"{name}-jobs").iterdir()).absolute()
        finally:
            process.terminate()


def test_a_killed_job_resumes_and_only_the_dead_runs_leavings_go(make_task, engine_name, cli):
    scratch = load_settings().cache_dir / "scratch"
    with (
        stuck(make_task, "live") as (_, live_marker, live_job),
        stuck(make_task, "dead") as (process, marker, job),
    ):
        copies = {name: set(scratch.glob(f"*/*/{name}")) for name in ("live", "dead")}
        process.kill()
        process.wait()
        before, summary = hashes(job), json.loads((job / "result.json").read_text())
        assert (len(before), len(list(job.glob("*/")))) == (2, 3)
        done = cli("run", "--resume", job, "--json", cwd=job)
        wait_until(lambda: not is_running(marker))
        assert is_running(live_marker)
        assert any(copy.exists() for copy in copies["live"])
        assert not all(copy.exists() for copy in copies["dead"])
        with pytest.raises(st.SeatrialError, match="still running"):
            st.resume(live_job)
    trials = json.loads(done.stdout)["trials"]
    assert (done.returncode, [(t["condition"], t["seed"], t["reward"]) for t in trials]) == (
        0,
        [(None, 5, 1), ("hint", 5, 1), (None, 6, 1), ("hint", 6, 1)],
    )
    after, resumed = hashes(job), json.loads((job / "result.json").read_text())
    assert (before.items() < after.items(), len(list(job.glob("*/")))) == (True, 4)
    assert (resumed["id"], resumed["stats"]["n_completed_trials"]) == (summary["id"], 4)
    assert len(st.resume(job).trials) == 4
    assert hashes(job) == after


@pytest.mark.local
def test_a_job_resumes_after_its_disk_filled(make_task):
    make_task({"solution/solve.sh": "#!/bin/bash\necho done > /app/out.txt; seq 15000"})
    run = f"{shlex.join(SEATRIAL)} run --engine local -n 1 --json"
    script = f"""
        mkdir disk; mount -t tmpfs -o size=400k tmpfs disk
        {run} task -k 6 -o disk > first.json 2> first.txt; echo $? > first.code
        cp -r disk before; mount -o remount,size=8m disk
        {run} --resume disk/* > second.json; cp -r disk after
    """
    # Root keeps its IDs if it can, and with them the images that the suite has built.
    may_mount = subprocess.run(["unshare", "-m", "true"], check=False).returncode == 0
    subprocess.run(["unshare", "-m" if may_mount else "-rm", "sh", "-c", script], check=True)
    told = Path("first.txt").read_text()
    assert (Path("first.code").read_text(), "Traceback" in told) == ("2\n", False)
    assert "No space left" in told + Path("first.json").read_text()
    assert "run --resume disk/" in told
    before, after = (st.load_job(next(Path(name).iterdir())) for name in ("before", "after"))
    whole = {t.name: hash_tree(t.path) for t in before.trials if t.reward is not None}
    assert 0 < len(whole) < 6
    assert whole.items() < {t.name: hash_tree(t.path) for t in after.trials}.items()
    assert (after.rewards, after.unfinished, after.problems) == ([1] * 6, 0, ())
    assert all(trial.agent_output.endswith("15000\n") for trial in after.trials)


def test_only_trials_that_had_no_fair_try_are_run_again(make_task, any_engine, cli, monkeypatch):
    make_task({"solution/solve.sh": "#!/bin/bash\n"}, "set/scores-nothing")
    make_task({"tests/test.sh": "#!/bin/bash\n"}, "set/gives-no-reward")
    make_task({"task.toml": '[verifier.env]\nA = "${PATH}"'}, "set/needs-consent")
    make_task(name="set/damaged")
    job = Path(json.loads(cli("run", "set", "--json").stdout)["job"])
    next(job.glob("damaged*/result.json")).write_text('{"cut')
    (job / "my__notes").mkdir()
    before = {folder.name for folder in job.glob("*/")}
    resumed = st.resume(job, allow_env=["PATH"])
    assert Counter(trial.reward for trial in resumed.trials) == {1: 2, 0: 1, None: 1}
    assert {t.task for t in resumed.trials if t.name not in before} == {"damaged", "needs-consent"}
    assert (len(list(job.glob(".replaced/*"))), (job / "my__notes").exists()) == (2, True)


def test_a_job_is_not_resumed_as_something_else(make_task, any_engine, cli):
    path = make_task({"try.sh": "echo done > /app/out.txt"})
    job = st.load(path).run("script:task/try.sh").path
    before = hashes(job)
    assert cli("run", "task", "-a", "script:task/try.sh", "--resume", job).returncode == 0
    assert "tries = 1" in cli("run", "-k", "2", "--resume", job).stderr
    plan = job / "seatrial-job.json"
    for file, text, message in [
        (path / "try.sh", "true", "try.sh has changed"),
        (path / "instruction.md", "Other.", "task has changed"),
        (plan, '{"version": 2}', "Upgrade Seatrial"),
        (plan, "{", "not valid JSON"),
        (plan, "{}", "is damaged at tasks"),
    ]:
        original = file.read_bytes()
        file.write_text(text)
        with pytest.raises(st.SeatrialError, match=message):
            st.resume(job)
        file.write_bytes(original)
    with pytest.raises(st.SeatrialError, match="is not a job"):
        st.resume(job.parent)
    assert hashes(job) == before


def test_a_job_is_not_resumed_under_a_changed_condition_or_case(make_task, any_engine):
    declared = """
        [[case]]
        name = "idle"
        expect = "fail"
        reason = "It does nothing."

        [[condition]]
        name = "hinted"
        instruction = "A hint."
        files = { "environment/hint.txt" = "hint.txt" }
    """
    path = make_task({"seatrial.toml": declared, "cases/idle.sh": "true", "hint.txt": "A hint."})
    job = st.load(path).run("case:idle", condition="hinted").path
    for name, old in [("seatrial.toml", "A hint"), ("hint.txt", "hint"), ("cases/idle.sh", "true")]:
        original = (path / name).read_text()
        (path / name).write_text(original.replace(old, "other"))
        with pytest.raises(st.SeatrialError, match="A condition or case that the job runs"):
            st.resume(job)
        (path / name).write_text(original.replace("It does nothing", "A better reason"))
    assert st.resume(job).rewards == [0]
