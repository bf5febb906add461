"""Counts, passes and totals are what their names say."""

import csv
import json
from dataclasses import astuple

import pytest

import seatrial as st
from seatrial.dashboard.scan import Scan
from seatrial.settings import load_settings
from seatrial.views.reader.reader import Reader


def verified_on(day):
    moment = f"2026-01-{day:02}T00:00:00Z"
    return {"started_at": moment, "finished_at": moment}


def harbors_regrade(job, source, reward, day, **fields):
    link = {
        "action": "regrade",
        "type": "local",
        "path": f"/gone/{source.parent.name}/{source.name}",
    }
    return job.add("a", reward, config={"source_trial": link}, verifier=verified_on(day), **fields)


def only_group(cli, *paths):
    [group] = json.loads(cli("stats", *paths, "--json").stdout)["groups"]
    return group


def test_harbors_regrades_count_once_by_the_latest_verdict(make_job, cli):
    old, second, third = map(make_job, ("old", "z-second", "a-third"))
    tries = [old.add("a", 1) for _ in range(3)]
    again = [harbors_regrade(second, one, 0.5, 2) for one in tries]
    harbors_regrade(third, again[0], 0, 3)
    harbors_regrade(third, again[1], None, 3, error="RegradeError")
    harbors_regrade(third, tries[2], None, 3, error="RewardFileNotFoundError")
    group = only_group(cli, "jobs")
    assert (group["n_trials"], group["n_errors"], group["mean"]) == (3, 1, 0.25)
    assert only_group(cli, old.path)["mean"] == 1


def test_a_regrade_that_only_a_note_marks_counts_once(make_job, make_task, tmp_path):
    """As 0.1.0 wrote them, where regrading a folder of jobs put one attempt in a job twice."""
    task, old, new = make_task(), make_job("old"), make_job("new")
    first = old.add(task.name, 1)
    for day, reward in ((2, 0.5), (3, 0)):
        extras = {
            "version": 1,
            "engine": "local",
            "notes": [f"Regraded from jobs/old/{first.name}."],
        }
        new.add(task.name, reward, files={"seatrial.json": extras}, verifier=verified_on(day))
    assert new.load().rewards == [0]
    old.path.rename(old.path.with_name("renamed"))
    assert "1 trial of 1 task: 0 of 1 passed" in Reader([tmp_path / "jobs"]).answer("stats")
    scan = Scan([tmp_path], load_settings())
    scan.read()
    assert [[t.reward for t in item.trials] for item in scan.found.tasks.values()] == [[0]]


def test_a_regrade_is_compared_try_by_try_and_keeps_labels_that_still_hold(make_job, cli):
    old, new = make_job("old"), make_job("new")
    tries = [old.add("a", reward) for reward in [1] * 14 + [0] * 6]
    for one, reward in zip(tries, [0] * 6 + [1] * 8 + [0] * 6, strict=True):
        harbors_regrade(new, one, reward, 2)
    gap = old.load().compare(new.load()).reward.difference
    assert (gap.test, gap.p_value) == ("McNemar's exact test", pytest.approx(2 / 2**6))
    for one in (tries[0], tries[6]):
        old.load().label(one.name, "hack", by="script", by_kind="program")
    reviewed = json.loads(cli("review", "jobs", "--json").stdout)["trials"]
    assert (len(reviewed), [t["reward"] for t in reviewed if t["labels"]]) == (20, [1])


@pytest.mark.parametrize("recorded", ["{top}/set/sum", "set/sum", "/another/machine/set/sum"])
def test_harbors_job_takes_its_tasks_full_marks(job, make_task, tmp_path, monkeypatch, recorded):
    make_task({"seatrial.toml": "[reward]\nfull = 10\n"}, "set/sum")
    job.add_tries({"sum": [10, 3, 1]}, task_id={"path": recorded.format(top=tmp_path)})
    job.add("unrelated", 1, task_id={"path": "set/sum"})
    monkeypatch.chdir("/")
    assert [trial.passed for trial in job.load().trials] == [True, False, False, True]


def test_a_named_task_gives_full_marks_to_a_job_that_cannot_find_it(job, make_task):
    task = make_task({"seatrial.toml": "[reward]\nfull = 0.8\n"}, "far/sum")
    job.add("sum", 0.8)
    assert "1 of 1 passed" in Reader([job.path], tasks=[task]).answer("stats")


def spending(job, tokens, *, steps=True, totals=None, **root):
    """A run that itself used ``tokens`` in, a tenth of that out, and a cent for each in."""

    def metrics(number, prefix=""):
        amounts = {
            "prompt_tokens": number,
            "completion_tokens": number / 10,
            "cost_usd": number / 100,
        }
        return {prefix + key: amount for key, amount in amounts.items()}

    step = job.call("delegate") | ({"metrics": metrics(tokens)} if steps else {})
    refs = [{"trajectory_path": name} for name in root.pop("files", ())]
    step["observation"]["results"][0]["subagent_trajectory_ref"] = refs
    copied = {"source": "agent", "message": "", "is_copied_context": True, "metrics": metrics(999)}
    return job.atif([copied, step], final_metrics=totals and metrics(totals, "total_"), **root)


@pytest.mark.parametrize(
    ("recorded", "steps"), [(1000, True), (1700, True), (None, True), (1700, False)]
)
def test_each_subagent_is_counted_once(job, recorded, steps):
    inner = spending(job, 100, trajectory_id="inner")
    main = spending(job, 1000, steps=steps, totals=recorded, files=["one.json", "two.json"])
    files = {
        "agent/trajectory.json": main,
        "agent/one.json": spending(job, 300, totals=400, subagent_trajectories=[inner]),
        "agent/two.json": spending(job, 300, steps=False, totals=300),
        "agent/trajectory.copy.json": spending(job, 1000, steps=steps, totals=recorded),
        "verifier/trajectory.json": spending(job, 5000),
    }
    result = recorded and {
        "n_input_tokens": recorded,
        "n_output_tokens": recorded / 10,
        "cost_usd": recorded / 100,
    }
    assert astuple(job.trial(files=files, agent_result=result).usage) == (1700, None, 170, 17)
    [group] = job.load().stats().groups
    assert (group.tokens, group.cost_usd) == (1870, 17)


def test_the_subagents_of_each_step_are_counted(job):
    run = spending(job, 100, subagent_trajectories=[spending(job, 50, trajectory_id="helper")])
    steps = [{"step_name": name, "agent_result": {"n_input_tokens": 100}} for name in "ab"]
    trial = job.trial(files={"steps/b/agent/trajectory.json": run}, step_results=steps)
    assert [one.usage.input_tokens for one in (trial, *trial.steps)] == [250, 100, 150]


def test_no_cell_holds_a_control_character(job, tmp_path):
    job.add(error="Odd", agent="\x1b[31m=red\x1b[0m\x1b]0;title\x07", model="a\x9b2J\0\x08\rb")
    st.to_csv(job.load(), tmp_path / "trials.csv")
    with (tmp_path / "trials.csv").open(newline="") as file:
        [row] = csv.DictReader(file)
    assert (row["agent"], row["model"]) == ("'=red", "a\ufffd2J\ufffd\ufffd\nb")
