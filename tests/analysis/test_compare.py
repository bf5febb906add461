import json

import pytest

import seatrial as st
from seatrial.views.comparison import comparison_lines
from seatrial.views.figures import significance_text


@pytest.fixture
def compare(make_job):
    def run(before, after, **fields):
        control = make_job("old").add_tries(before).load()
        return control.compare(make_job("new").add_tries(after, **fields).load())

    return run


def test_tries_are_averaged_and_then_paired_by_task(compare):
    result = compare(
        {"a": [1, 1, 1, 0], "b": [0], "c": [1], "d": [1]},
        {"a": [0], "b": [1], "c": [None], "e": [1]},
    )
    reward = result.reward
    assert (reward.difference.value, reward.left_out, reward.n_unpaired) == (0.125, tuple("cde"), 4)
    assert ([pair.task for pair in result.flipped], result.lost) == (["a", "b"], ("c", "d"))
    assert (result.verdict, "within noise" in result.warnings[0]) == ("within noise", True)


def test_tries_that_share_seeds_are_paired(job):
    for agent, rewards in {"x": [0.1, 0.5, 0.8, 0.9], "y": [0.2, 0.61, 0.9, None]}.items():
        for seed, reward in enumerate(rewards):
            job.add(reward=reward, agent=agent, config={"agent": {"kwargs": {"seed": seed}}})
    result = job.load().compare(agent=("x", "y"))
    assert (result.reward.difference.value, result.reward.n_unpaired) == (
        pytest.approx(0.31 / 3),
        2,
    )
    assert result.verdict == "better"


@pytest.mark.parametrize(
    ("fields", "words"),
    [
        ({"task_checksum": "other"}, "contents differ"),
        ({"config": {"timeout_multiplier": 2.0}}, "timeout_multiplier is unset against 2"),
        ({"config": {"environment": {"override_cpus": 4}}}, "override_cpus is unset against 4"),
        ({"files": {"seatrial.json": {"version": 1, "engine": "local"}}}, "went unchecked"),
    ],
)
def test_an_undeclared_difference_is_warned_of(compare, fields, words):
    assert words in compare({"a": [1]}, {"a": [1]}, **fields).warnings[0]


def test_a_reward_key_can_be_compared(job):
    job.add(reward={"right": 1, "fast": 0}, model="old")
    job.add(reward={"right": 1, "fast": 1}, model="new")
    assert job.load().compare(model=("old", "new"), key="fast").reward.difference.value == 1
    with pytest.raises(st.SeatrialError, match="Did you mean 'fast'"):
        job.load().compare(model=("old", "new"), key="fst")


def test_the_sides_of_one_job_must_be_named(job):
    loaded = job.add_tries({"a": [1]}, agent="x").add_tries({"a": [1]}, agent="y").load()
    with pytest.raises(st.SeatrialError, match="--agent x --agent y"):
        loaded.compare()
    with pytest.raises(st.SeatrialError, match=r"no agent 'z'.*x, y"):
        loaded.compare(agent=("x", "z"))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (dict.fromkeys("abcdef", (1,)), dict.fromkeys("abcdef", (0,)), 1),
        ({"a": [1] * 8, "b": [1] * 8}, {"a": [0] * 8, "b": [1] * 8}, 1),
        (dict.fromkeys("abcdef", (0,)), dict.fromkeys("abcdef", (1,)), 0),
        (dict.fromkeys("abcdef", (1,)), dict.fromkeys("abcdef", (1,)) | {"a": [0]}, 0),
        (dict.fromkeys("abcde", (1,)), dict.fromkeys("abcde", (0,)), 2),
        ({"a": [1], "b": [1], "c": [1]}, {"a": [1], "b": [1], "c": [None]}, 2),
    ],
    ids=["all fall", "one task collapses", "better", "noise", "too few", "a task errors"],
)
def test_ci_fails_on_a_regression(make_job, cli, before, after, status):
    old, new = make_job("old").add_tries(before), make_job("new").add_tries(after)
    done = cli("compare", old.path, new.path, "--fail-on-regression", "--json")
    assert (done.returncode, json.loads(done.stdout)["regressed"]) == (status, status == 1)


def test_an_interval_reaches_0_where_the_exact_test_is_not_clear(compare):
    gap = compare({"a": [0, 0, 0]}, {"a": [1, 1, 1]}).reward.difference
    assert (gap.low, gap.is_clear) == (0, False)
    assert significance_text(gap).endswith("within noise")


def test_the_terminal_names_each_sides_agents(compare):
    result = compare({"a": [1]}, {"a": [0]}, agent="other")
    assert "Control: bot · m1. Treatment: other · m1." in map(str, comparison_lines(result))
