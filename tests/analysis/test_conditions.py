import json
from pathlib import Path

import pytest

import seatrial as st
from seatrial._util.hashes import hash_tree

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

EXAMPLES = Path(__file__).parents[2] / "tasks"
FILES = {
    "environment/Dockerfile": "FROM python:3.11-slim\nWORKDIR /app\nCOPY sign .\n",
    "environment/sign": "plain",
    "other-sign": "painted",
    "solution/solve.sh": '#!/bin/bash\necho "$(cat sign) $MOOD $SEATRIAL_SEED"\n',
    "other.sh": "echo other agent",
    "seatrial.toml": """\
        [[condition]]
        name = "changed"
        instruction = "Hurry."
        files = { "environment/sign" = "other-sign" }
        env = { MOOD = "calm" }

        [[condition]]
        name = "other"
        agent = "script:other.sh"

        [[condition]]
        name = "thief"
        agent = "script:../outside.sh"
    """,
}


def test_a_condition_changes_the_trial_and_is_recorded_on_it(make_task):
    path = make_task(FILES)
    before = hash_tree(path)
    ran = st.load(path).run(condition=["none", "changed", "other", "thief"], seed=7)
    job = st.load_job(ran.path)
    trials = {trial.condition: trial for trial in job.trials}
    printed = [trials[name].agent_output for name in (None, "changed", "other")]
    assert printed == ["plain  7\n", "painted calm 7\n", "other agent\n"]
    assert trials["changed"].trajectory.steps[0].message.endswith("\n\nHurry.\n")
    assert (trials["thief"].reward, "outside" in trials["thief"].error.message) == (None, True)
    assert ({trial.task_path for trial in job.trials}, hash_tree(path)) == ({path}, before)
    for name in ("changed", "other"):
        [warning] = job.compare(condition=("none", name)).warnings
        assert "noise" in warning


def test_what_no_condition_declared_is_warned_of(make_task):
    task = st.load(make_task(FILES))
    first = task.run()
    make_task(FILES | {"task.toml": "[environment]\nmemory_mb = 300"})
    warnings = "\n".join(first.compare(task.run("nop", condition="changed")).warnings)
    for words in ("memory_mb is unset against 300", "contents differ", "agent differs"):
        assert words in warnings


def test_a_misspelt_condition_runs_nothing(make_task, cli, tmp_path):
    done = cli("run", make_task(FILES), "--condition", "chnged")
    assert (done.returncode, "Did you mean 'changed'" in done.stderr) == (2, True)
    assert not (tmp_path / "jobs").exists()


def test_the_example_compares_the_choice_apart_from_the_reward(cli):
    task = EXAMPLES / "choose-delivery"
    both = ["--condition", "standard-recommended", "--condition", "express-recommended"]
    agent = f"script:{task / 'agents/shopper.py'}"
    ran = json.loads(cli("run", task, "-a", agent, "-k", 3, "--seed", 1, *both, "--json").stdout)
    result = json.loads(cli("compare", ran["job"], *both, "--task", task, "--json").stdout)
    gaps = {effect["measure"]: effect["difference"] for effect in result["outcomes"]}
    assert (result["reward"]["difference"], gaps["finished"]) == (0, 0)
    # Two of the three seeds follow the advice, and one of those leaves delivery out of its total.
    assert (gaps["delivery = express"], gaps["over_budget"]) == pytest.approx((2 / 3, 1 / 3))
