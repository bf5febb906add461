import json
import pickle

import pytest

import seatrial as st
from seatrial.views.reader.reader import Reader
from seatrial.views.stats import stats_data, stats_lines, stats_view


@pytest.mark.slow
def test_errors_are_counted_and_the_rate_is_given_both_ways(job, cli):
    job.add_tries({"a": [1, 0], "b": [1]})
    job.add("b", 0, error="AgentTimeoutError")
    job.add("c", 1, error="RateLimitError")
    job.add("c", None, error="RewardFileNotFoundError")
    job.add("d", files={"result.json": "{"})
    done = cli("stats", job.path, "--json")
    report = json.loads(done.stdout)
    [group] = report["groups"]
    assert (group["agent"], group["model"], group["n_trials"], group["n_errors"]) == (
        "bot",
        "m1",
        6,
        2,
    )
    assert (group["mean"], group["mean_with_errors"]) == (0.5, pytest.approx(1 / 3))
    assert (group["pass_at_k"], group["pass_hat_k"]) == ({"1": 0.5, "2": 1}, {"1": 0.5, "2": 0})
    assert (done.returncode, len(report["problems"])) == (0, 1)


def test_groups_are_harbors(job):
    job.add(reward=1)
    job.add(reward=0, model="m2")
    job.add(reward=0.5, source="extra")
    stats = job.load().stats()
    means = {str(group.group): group.mean.value for group in stats.groups}
    assert means == {"bot · m1": 1, "bot · m2": 0, "bot · m1 · extra": 0.5}
    assert pickle.loads(pickle.dumps(stats)) == stats


def test_partial_rewards_count_in_the_mean_and_pass_at_the_mark(job):
    loaded = job.add_tries({"a": [0.5, 1, sum([0.1] * 10)], "b": [0.5]}).load()
    [strict], [lenient] = loaded.stats().groups, loaded.stats(pass_at=0.5).groups
    assert (strict.mean.value, strict.n_passed, lenient.n_passed) == (pytest.approx(0.75), 2, 4)
    assert "from 1 to 3 scored tries" in strict.notes[0]


def test_a_missing_reward_key_is_explained(job):
    [group] = job.add_tries({"a": [{"x": 1, "y": 1}, {"x": 0}]}).load().stats().groups
    assert (group.means["x"].value, group.means["y"].value) == (0.5, 0.5)
    assert "Without them its mean is 1." in group.notes[-1]


@pytest.mark.slow
def test_a_job_of_errors_has_no_mean(job, cli):
    job.add(reward=None, error="HealthcheckError")
    done = cli("stats", job.path)
    assert (done.returncode, "no reward" in done.stdout, "1 Health" in done.stdout) == (
        2,
        True,
        True,
    )
    missing = cli("stats", "nowhere", "--json")
    assert (missing.returncode, json.loads(missing.stdout)["groups"]) == (2, [])


@pytest.mark.parametrize("option", [{"precision": 0}, {"pass_at": float("nan")}])
def test_a_senseless_option_is_refused(job, option):
    with pytest.raises(st.SeatrialError, match=r"The (precision|pass mark) is"):
        job.add_tries({"a": [1]}).load().stats(**option)


@pytest.mark.parametrize(
    ("full", "rewards", "passes"),
    [("0.8", {"reward": 0.8}, 1), ("10", {"reward": 3}, 0), ("{ a = 1 }", {"a": 1, "b": 0}, 1)],
)
def test_a_pass_is_the_tasks_full_marks(make_task, any_engine, full, rewards, passes):
    script = f"#!/bin/bash\necho '{json.dumps(rewards)}' > /logs/verifier/reward.json"
    task = make_task({"seatrial.toml": f"[reward]\nfull = {full}", "tests/test.sh": script})
    job = st.load_job(st.load(task).run("nop").path)
    assert job.stats().groups[0].n_passed == job.review().trials[0].passed == passes
    assert job.stats(pass_at=1).groups[0].n_passed == 1 - passes


def test_each_task_has_a_row_and_the_extremes_are_marked(job):
    job.add_tries({"easy": [1, 1], "fair": [1, 0.5], "hard": [0, None], "once": [1]})
    job.add_tries({"easy": [1], "fair": [0], "hard": [0]}, agent="other")
    job.add_tries({"hard": [1]}, agent="oracle").add_tries({"easy": [0]}, agent="nop")
    stats = job.load().stats()
    assert [(row.task, row.n_passed, row.n_errors, row.mark) for row in stats.tasks] == [
        ("hard", 0, 1, "none-pass"),
        ("fair", 1, 0, None),
        ("once", 1, 0, None),
        ("easy", 3, 0, "all-pass"),
    ]
    hard = stats_data(stats)["tasks"][0]
    assert [(one["agent"], one["n_passed"]) for one in hard["groups"]][1] == ("oracle", 1)
    for shown in (stats_view(stats), "".join(map(str, stats_lines(stats)))):
        assert shown.count("none pass") == shown.count("all pass") == 1


def test_the_versions_of_an_edited_task_are_kept_apart(job):
    job.add_tries({"a": [1, 1]}, task_checksum="new", started_at="2026-01-01T00:00:30Z")
    job.add_tries({"a": [0, 0]}, task_checksum="old")
    stats = job.load().stats()
    assert [(row.version.number, row.mark) for row in stats.tasks] == [
        (1, "none-pass"),
        (2, "all-pass"),
    ]
    [group] = stats.groups
    assert {k: one.value for k, one in group.pass_at_k.items()} == {1: 0.5, 2: 0.5}
    assert (group.mean.value, group.mean_of_latest.value) == (0.5, 1)
    assert "Edited between runs: a." in stats_view(stats)
    assert "version 2 of 2" in Reader([job.path]).answer("grid")
