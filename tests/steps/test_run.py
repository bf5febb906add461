"""Harbor's order of a multi-step trial."""

import json
import shutil

import pytest

import seatrial as st

from .maker import SEPARATE, gives, reward_if, steps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]


@pytest.fixture
def trial(make_task, tmp_path):
    def run(files, agent="oracle", script=None):
        if script is not None:
            (tmp_path / "agent.sh").write_text(script)
            agent = "script:agent.sh"
        [result] = st.load(make_task(files)).run(agent).trials
        assert st.load_job(result.path.parent).trials[0] == result
        return result

    return run


def rewards(trial):
    return {step.step: step.reward for step in trial.steps}


def test_each_step_has_its_own_folders_changes_and_trajectory(trial, engine_name):
    files = steps(z="", a="") | {
        "steps/a/workdir/setup.sh": "echo set > /app/by-setup",
        "steps/a/solution/solve.sh": "#!/bin/bash\necho a | tee /app/a > /app/z\necho second\n",
    }
    done = trial(files)
    first, second = done.steps
    assert (done.reward, done.error, list(rewards(done).items())) == (1, None, [("z", 1), ("a", 1)])
    assert (first.agent_output, second.agent_output) == ("z\n", "second\n")
    assert [(c.path, c.kind) for c in second.changes] == [
        ("/app/a", "added"),
        ("/app/z", "modified"),
    ]
    assert second.trajectory.steps[0].message == "Write /app/a."
    assert (second.path / "artifacts/manifest.json").is_file()
    assert not (done.path / "verifier").exists()
    result = json.loads((done.path / "result.json").read_text())
    assert result["step_results"][1]["verifier_result"] == {"rewards": {"reward": 1}}


def test_a_step_sees_no_tests_or_logs_of_the_one_before(trial):
    files = steps(a="", b="") | {
        "tests/common": "task's",
        "tests/both": "task's",
        "steps/a/tests/secret": "",
        "steps/b/tests/both": "step's",
        "steps/b/tests/test.sh": "#!/bin/bash\nls /tests; cat /tests/both; ls /logs/artifacts\n"
        "echo 1 > /logs/verifier/reward.txt",
    }
    script = (
        "find /tests /logs/verifier /logs/agent/mine -type f 2>/dev/null\n"
        "mkdir -p /tests; touch /tests/planted /logs/agent/mine /logs/artifacts/$SEATRIAL_STEP\n"
    )
    second = trial(files, script=script).steps[1]
    assert second.agent_output == ""
    assert second.verifier_output == "both\ncommon\ntest.sh\nstep'sa\nb\n"


def test_a_step_without_its_own_solution_or_script_uses_the_tasks(trial):
    files = steps(a="") | {
        "steps/a/solution/solve.sh": None,
        "steps/a/tests/test.sh": None,
        "solution/solve.sh": "#!/bin/bash\ntouch /app/top\n",
        "tests/test.sh": reward_if("test -f /app/top"),
    }
    assert trial(files).reward == 1


@pytest.mark.parametrize(("strategy", "reward"), [("mean", 0.75), ("final", 0.5)])
@pytest.mark.parametrize("least", ["0.6", "{ other = 0 }"])
def test_min_reward_ends_the_trial(trial, strategy, reward, least):
    top = f'multi_step_reward_strategy = "{strategy}"\n'
    files = steps(top, a="min_reward = 1", b=f"min_reward = {least}", c="")
    done = trial(files | {"steps/b/tests/test.sh": gives(0.5)})
    assert (done.reward, rewards(done), done.steps_not_run) == (reward, {"a": 1, "b": 0.5}, ("c",))
    assert "stopped after the step b" in done.notes[-1]


def test_a_key_that_a_step_lacks_counts_as_zero(trial):
    files = steps(a="", b="") | {"steps/b/tests/test.sh": gives('{"x": 1}', "reward.json")}
    assert trial(files).rewards == {"reward": 0.5, "x": 0.5}


@pytest.mark.parametrize(
    ("setting", "files", "kind", "reward"),
    [
        ("", {"steps/b/workdir/setup.sh": "echo why; exit 3"}, "RuntimeError", 1),
        ("", {"steps/b/tests/test.sh": "#!/bin/bash"}, "RewardFileNotFoundError", None),
        ('healthcheck = { command = "false", retries = 1 }', {}, "HealthcheckError", None),
        (
            "verifier.timeout_sec = 0.2",
            {"steps/b/tests/test.sh": "sleep 9"},
            "VerifierTimeoutError",
            None,
        ),
        (
            "agent.timeout_sec = 0.1",
            {"steps/b/solution/solve.sh": "sleep 0.5", "steps/b/tests/test.sh": "#!/bin/bash"},
            "AgentTimeoutError",
            1,
        ),
    ],
)
def test_an_error_that_leaves_no_reward_ends_the_trial(trial, setting, files, kind, reward):
    done = trial(steps(a="", b=setting, c="") | files)
    assert (done.error.kind, done.reward, done.steps_not_run) == (kind, reward, ("c",))
    assert done.error.message.startswith("Step b: ")
    result = json.loads((done.path / "result.json").read_text())
    assert result["exception_info"] is None
    assert result["step_results"][1]["exception_info"]["exception_type"] == kind


def test_settings_of_a_step_go_over_the_tasks(trial, engine_name, enforces_users):
    top = '[agent]\nuser = "nobody"\n[verifier]\nenv = { A = "task", B = "task" }\n'
    own = 'agent.user = "root"\nverifier = { user = "nobody", env = { B = "step" } }'
    tests = "#!/bin/bash\necho $(whoami) $A $B\necho 1 > /logs/verifier/reward.txt"
    files = steps(top, a="", b=own) | {f"steps/{name}/tests/test.sh": tests for name in "ab"}
    files["steps/a/workdir/setup.sh"] = "whoami > /tmp/setup"
    done = trial(files, script="whoami; cat /tmp/setup")
    assert any("only one user" in note for note in done.steps[0].notes) != enforces_users()
    if enforces_users():
        assert [s.agent_output.split() for s in done.steps] == [["nobody"] * 2, ["root", "nobody"]]
        assert [s.verifier_output.split()[0] for s in done.steps] == ["root", "nobody"]
    assert [s.verifier_output.split()[1:] for s in done.steps] == [["task"] * 2, ["task", "step"]]


def test_a_separate_verifier_gets_the_tasks_artifacts_and_its_steps(trial):
    own = 'artifacts = ["/app/b"]\nverifier.collect = [{ command = "touch /logs/artifacts/hook" }]'
    files = steps(f'artifacts = ["/app/a"]\n{SEPARATE}', a="", b=own, c="")
    files["steps/b/tests/test.sh"] = reward_if("ls /app/a /app/b /logs/artifacts/hook")
    assert rewards(trial(files)) == {"a": 1, "b": 1, "c": 0}


def test_one_step_can_be_tried_after_the_oracle_did_the_earlier_ones(trial):
    files = steps(a="min_reward = 1", b="", c="")
    files["steps/b/tests/test.sh"] = "ls /app; " + gives(0.25).partition("\n")[2]
    done = trial(files, "step:b:nop")
    assert (done.reward, done.step, done.steps, done.verifier_output) == (0.25, "b", (), "a\n")
    broken = trial(files | {"steps/a/solution/solve.sh": "true"}, "step:b:nop")
    assert (broken.reward, broken.error.kind) == (None, "EarlierStepError")
    unsolved = steps(a="", b="") | {"steps/a/solution/solve.sh": None}
    shutil.rmtree("task")
    assert trial(unsolved, "step:b:oracle").reward == 1
    assert "Did you mean" in trial(files, "step:bb:nop").error.message
