"""Regrading saved trials after a change to a separate verifier."""

import json
import shutil
import subprocess

import pytest

import seatrial as st
from seatrial._util.errors import SeatrialError
from seatrial._util.hashes import hash_tree
from seatrial.views.regrade import regrading_view

from .maker import SEPARATE, gives, reward_if, steps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

LAX = {
    "task.toml": f'artifacts = ["/app/out.txt"]\n{SEPARATE}',
    "tests/test.sh": reward_if("test -f /app/out.txt"),
}
STRICT = reward_if("grep -qx done /app/out.txt")


@pytest.mark.thorough
def test_only_the_verdict_on_the_wrong_answer_moves(make_task, tmp_path, cli):
    task = st.load(make_task(LAX))
    (tmp_path / "wrong.sh").write_text("echo no | tee /app/out.txt; exit 3")
    for agent in ("oracle", "nop", "script:wrong.sh"):
        task.run(agent)
    (task.path / "tests/test.sh").write_text(STRICT)
    saved = hash_tree(tmp_path / "jobs")

    done = cli("regrade", "jobs", "--json", "-o", "again")
    result = json.loads(done.stdout)
    rows = [(t["before"]["reward"], t["after"]["reward"], t["moved"]) for t in result["trials"]]
    assert (done.returncode, rows) == (0, [(1, 1, False), (0, 0, False), (1, 0, True)])
    assert hash_tree(tmp_path / "jobs") == saved
    wrong = st.load_job(result["job"]).trials[2]
    assert (wrong.agent_output, wrong.error.kind) == ("no\n", "NonZeroAgentExitCodeError")


def test_a_regraded_trial_counts_once(make_task, cli):
    task = st.load(make_task(LAX))
    task.run(k=2)
    (task.path / "tests/test.sh").write_text(gives(0.5))
    assert cli("regrade", "jobs").returncode == 0
    (task.path / "tests/test.sh").write_text(gives(0.25))
    assert json.loads(cli("regrade", "jobs", "--json").stdout)["n_trials"] == 2
    [group] = json.loads(cli("stats", "jobs", "--json").stdout)["groups"]
    assert (group["n_trials"], group["mean"]) == (2, 0.25)


def test_a_shared_verifier_or_a_lost_task_is_refused_before_any_job(make_task, tmp_path):
    job = st.load(make_task()).run()
    with pytest.raises(SeatrialError, match="has a shared verifier, so it cannot be regraded"):
        job.regrade()
    shutil.rmtree(tmp_path / "task")
    with pytest.raises(SeatrialError, match="Give its folder with --task"):
        job.regrade()
    assert list(job.path.parent.iterdir()) == [job.path]


def test_what_was_not_saved_is_unknown_and_not_zero(make_task):
    job = st.load(make_task(LAX | {"task.toml": f'artifacts = ["/app"]\n{SEPARATE}'})).run()
    [inside] = job.regrade(task=make_task(LAX, "narrower")).trials
    assert (inside.after.reward, inside.moved) == (1, False)

    wider = job.regrade(
        task=make_task({"task.toml": f'artifacts = ["/srv/x"]\n{SEPARATE}'}, "wider")
    )
    [pair] = wider.not_regraded
    assert (pair.after.reward, wider.moved) == (None, [])
    assert "needs /srv/x, which the trial did not save" in regrading_view(wider)


@pytest.mark.parametrize("place", ["../../../task", "artifacts/link", "artifacts/gone"])
def test_a_manifest_cannot_lead_out_of_its_trial(make_task, tmp_path, place):
    job = st.load(make_task(LAX)).run()
    folder = job.trials[0].path / "artifacts"
    (folder / "link").symlink_to(tmp_path / "task")
    manifest = (folder / "manifest.json").read_text()
    (folder / "manifest.json").write_text(manifest.replace("artifacts/app/out.txt", place))
    assert "is gone, or lies outside the trial" in job.regrade().trials[0].problem


def test_a_mended_verifier_gives_the_reward_that_was_lost(make_task):
    task = st.load(make_task(LAX | {"tests/test.sh": "exit 1"}))
    job = task.run()
    (task.path / "tests/test.sh").write_text(STRICT)
    [pair] = job.regrade().moved
    assert (pair.before.reward, pair.after.reward, pair.after.error) == (None, 1, None)


def test_steps_stop_where_they_now_would_and_never_go_further(make_task):
    top = f'artifacts = ["/app"]\n{SEPARATE}'
    task = st.load(make_task(steps(top, a="", b="min_reward = 1", c="")))
    job, script = task.run(), task.path / "steps/b/tests/test.sh"
    script.write_text(gives(0.5))
    stopped = job.regrade()
    after = stopped.moved[0].after
    assert (after.reward, after.steps_not_run) == (0.75, ("c",))
    script.write_text(gives(1))
    [pair] = st.load_job(stopped.path).regrade().not_regraded
    assert (pair.after.reward, "go on to c, which never ran" in pair.problem) == (None, True)


@pytest.mark.harbor
@pytest.mark.docker
@pytest.mark.release
def test_harbors_own_multi_step_job_is_regraded(make_task, harbor, tmp_path):
    files = steps(SEPARATE, a='artifacts = ["/app/a"]', b='artifacts = ["/app/b"]')
    files["environment/Dockerfile"] = "FROM python:3.11-slim\nWORKDIR /app\nSTOPSIGNAL SIGKILL\n"
    task = make_task(files)
    words = [harbor, "run", "-p", task, "-a", "oracle", "-o", "jobs", "--job-name", "old", "-y"]
    subprocess.run(words, check=True, capture_output=True)
    (task / "steps/b/tests/test.sh").write_text(reward_if("grep other /app/b"))
    [pair] = st.load_job(tmp_path / "jobs/old").regrade().moved
    assert [[step.reward for step in t.steps] for t in (pair.before, pair.after)] == [
        [1, 1],
        [1, 0],
    ]


def test_what_another_collect_hook_made_is_not_graded(make_task):
    hook = '\n[[verifier.collect]]\ncommand = "cp /app/out.txt /logs/artifacts/{}"\n'
    path = make_task(LAX | {"task.toml": LAX["task.toml"] + hook.format("old")})
    job = st.load(path).run()
    assert job.regrade().not_regraded == []
    (path / "task.toml").write_text(LAX["task.toml"] + hook.format("new"))
    (path / "tests/test.sh").write_text(reward_if("test -f /logs/artifacts/new"))
    [pair] = job.regrade().not_regraded
    assert "collect hooks have changed" in pair.problem
