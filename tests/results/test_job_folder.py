import json
import pickle

import pytest

import seatrial as st
from seatrial.results.job_folder import find_jobs

from ..analysis.job_maker import JobMaker


@pytest.fixture
def job(make_task, any_engine):
    return st.load(make_task()).run(k=2)


def test_a_job_reads_back_as_it_ran(job):
    loaded = st.load_job(job.path)
    assert sorted(loaded.trials, key=repr) == sorted(job.trials, key=repr)
    assert pickle.loads(pickle.dumps(loaded)) == loaded


def test_the_folder_has_what_harbor_view_requires(job):
    summary = json.loads((job.path / "result.json").read_text())
    assert (summary["n_total_trials"], summary["stats"]["n_completed_trials"]) == (2, 2)
    assert summary["stats"]["evals"]["oracle__adhoc"]["metrics"] == [{"mean": 1}]
    result = json.loads((job.trials[0].path / "result.json").read_text())
    required = "task_name trial_name trial_uri task_id task_checksum config agent_info finished_at"
    assert all(result[field] for field in required.split())


def test_each_trial_has_a_trajectory(job):
    told, acted = json.loads((job.trials[0].path / "agent/trajectory.json").read_text())["steps"]
    assert (told["step_id"], told["message"]) == (1, "Write `done` to /app/out.txt.\n")
    assert "echo done" in acted["tool_calls"][0]["arguments"]["script"]


@pytest.mark.parametrize(
    ("file", "text", "words"),
    [
        ("result.json", '{"cut', "not a trial's result"),
        ("seatrial.json", '{"version": 9}', "Upgrade"),
    ],
)
def test_a_damaged_trial_is_listed_and_hides_no_other(job, file, text, words):
    (job.trials[0].path / file).write_text(text)
    loaded = st.load_job(job.path)
    assert (len(loaded.trials), loaded.mean) == (1, 1)
    assert words in loaded.problems[0]


def test_a_lone_job_is_opened_at_any_depth_and_several_are_named(tmp_path):
    first = JobMaker(tmp_path / "runs/a/b/c/d/monday")
    JobMaker(first.add() / "artifacts/made-by-the-agent").add()
    assert st.load_job(tmp_path / "runs").path == first.path
    JobMaker(tmp_path / "runs/e/f/g/tuesday").add()
    with pytest.raises(st.SeatrialError, match=r"holds 2 jobs.*d/monday, .*g/tuesday"):
        st.load_job(tmp_path / "runs")


def test_a_link_that_loops_hides_no_job(job):
    (job.path.parent / "loop").symlink_to("loop")
    assert find_jobs([job.path.parent]) == [job.path]
