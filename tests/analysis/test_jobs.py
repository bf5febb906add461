import csv
import json
import math
import os

import pytest

import seatrial as st
from seatrial.results.job_folder import read_jobs
from seatrial.results.job_writer import JobFolder, new_job_folder


@pytest.mark.parametrize(
    "damage",
    [
        '{"task_name": "b", "age',
        "[1]",
        "{}",
        b"\xff\xfe\x00",
        "[" * 100_000,
        '{"task_name": "b", "agent_info": {"name": 1}, "verifier_result": {"rewards": {"r": NaN}}}',
    ],
    ids=["cut off", "a list", "foreign", "binary", "deep", "nan"],
)
def test_a_damaged_result_is_listed_and_its_trial_still_opens(job, damage):
    job.add("a", 1)
    folder = job.add("b", steps=["ls"], files={"result.json": damage})
    loaded = job.load()
    assert (loaded.mean, len(loaded.problems), loaded.unfinished) == (1, 1, 0)
    assert folder.name in loaded.problems[0]
    assert len(loaded.incomplete[0].trajectory.steps) == 2


def test_a_trial_with_no_result_is_unfinished(job):
    config = {"task": {"path": "x/b"}, "agent": {"name": "bot", "model_name": "provider/m1"}}
    (job.add("b", steps=[], files={"config.json": config}) / "result.json").unlink()
    job.add("a")
    (job.path / "result.json").write_text('{"n_total_trials": 5}')
    loaded = job.load()
    assert (loaded.unfinished, loaded.problems, loaded.incomplete[0].task) == (4, (), "b")
    assert loaded.incomplete[0].group == loaded.trials[0].group


def test_odd_details_do_not_cost_a_trial_its_reward(job):
    trial = job.trial(started_at="soon", agent_result={"cost_usd": "free"}, config=[], task_id=7)
    assert (trial.reward, trial.seconds, trial.usage.cost_usd) == (1, None, None)


def test_nothing_is_read_through_a_link_out_of_the_job(job, make_job):
    secret = make_job("other").add("s", steps=["x"], files={"verifier/test-stdout.txt": "secret"})
    folder = job.add("a")
    for name in ("verifier", "agent"):
        (folder / name).symlink_to(secret / name)
    (job.path / "linked").symlink_to(secret)
    (job.path / "pipe__1").mkdir()
    os.mkfifo(job.path / "pipe__1/result.json")
    loaded = job.load()
    [trial] = loaded.trials
    assert (trial.verifier_output, trial.trajectory.steps, len(loaded.problems)) == ("", (), 2)


def test_the_steps_of_a_multi_step_trial_are_read_in_order(job):
    used = {"agent_result": {"n_input_tokens": 5, "cost_usd": 0.5}}
    limited = {"exception_info": {"exception_type": "RateLimitError", "exception_message": ""}}
    trial = job.trial(
        step_results=[{"step_name": "z", **used}, {"step_name": "b", **used, **limited}],
        files={f"steps/{name}/agent/trajectory.json": job.atif([name]) for name in "bz"},
    )
    assert [call.command for call in trial.trajectory.calls] == ["z", "b"]
    assert (trial.reward, trial.usage.tokens, trial.usage.cost_usd) == (None, 10, 1)


def test_a_jobs_own_error_policy_is_followed(job):
    error = {"exception_type": "AgentTimeoutError", "policy_override": {"has_valid_reward": False}}
    assert job.trial(exception_info=error).reward is None


def test_each_reward_key_has_harbors_mean(job, tmp_path):
    job.add("a", {"right": 1, "fast": 0.5})
    job.add("b", {"right": 0})
    job.add("c", {"right": 1}, error="RateLimitError")
    assert job.load().means == {"fast": 0.25, "right": 0.5}
    written = JobFolder(new_job_folder(tmp_path / "written"))
    written.write(job.load().trials, 3, finished=True)
    evals = json.loads((written.path / "result.json").read_text())["stats"]["evals"]
    assert evals["bot__adhoc"]["metrics"] == [{"fast": 0.25, "right": 0.5}]


def test_a_folder_of_jobs_is_searched_and_a_trial_is_not_a_job(job, make_job):
    trial = job.add(steps=[])
    make_job("second").add()
    assert len(read_jobs([job.path.parent, job.path])) == 2
    with pytest.raises(st.SeatrialError, match=r"not a job.*such as jobs/a job"):
        st.load_job(trial)
    with pytest.raises(st.SeatrialError, match="does not exist"):
        st.load_job("nowhere")


def test_text_stays_text_in_a_csv_and_unknown_is_not_zero(job, tmp_path):
    job.add("=cmd()", -0.5, agent="@bot", model='é "1", 2')
    job.add("b", None, error="HealthcheckError")
    st.to_csv(job.load(), "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        first, second = csv.DictReader(file)
    shown = [first[name] for name in ("task", "agent", "model", "reward")]
    assert (shown, second["reward"]) == (["'=cmd()", "'@bot", 'é "1", 2', "-0.5"], "")
    with pytest.raises(st.SeatrialError, match=r"no/out\.csv cannot be written"):
        st.to_csv(job.load(), "no/out.csv")


@pytest.mark.slow
def test_every_result_is_a_data_frame(job, make_job):
    job.add("=a", 1, steps=["ls"])
    job.add("b", None)
    loaded, other = job.load(), make_job("other").add_tries({"=a": [0]}).load()
    frame = st.to_frame(loaded)
    assert (frame.task[0], math.isnan(frame.reward[1])) == ("=a", True)
    assert list(st.to_frame([loaded, other]).job) == ["a job", "a job", "other"]
    assert list(st.to_frame(loaded.stats()).value) == [1, 0.5, 1, 1]
    assert list(st.to_frame(loaded.stats().tasks).task) == ["=a", "b"]
    assert list(st.to_frame(loaded.review())["flags"]) == ["little-work", ""]
    assert list(st.to_frame(loaded.compare(other)).difference) == [-1]
    assert st.to_frame(loaded.outcomes("action_count")).value[0] == 1
    assert list(st.to_frame(loaded.trials[0].trajectory).source) == ["user", "agent"]


def test_a_table_goes_through_a_link_or_a_pipe_and_replaces_neither(job, tmp_path):
    job.add()
    link, pipe = tmp_path / "link.csv", tmp_path / "pipe"
    link.symlink_to("real.csv")
    os.mkfifo(pipe)
    with os.fdopen(os.open(pipe, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        st.to_csv(job.load(), link)
        st.to_csv(job.load(), pipe)
        assert reader.read() == (tmp_path / "real.csv").read_bytes()
