"""Tasks that would use up time, disk, memory or processes, each bounded in case a limit fails."""

import uuid

import pytest

import seatrial as st

pytestmark = pytest.mark.slow

REWARD = "/logs/verifier/reward.txt"
SMALL_DISK = "environment.storage_mb = 16"


@pytest.fixture
def trial(make_task, runs_on_host):
    """Its script also starts a process that ignores signals, which must end with the trial."""

    def run(config, script, file="tests/test.sh"):
        marker = f"left-{uuid.uuid4().hex}"
        start = f"trap '' TERM HUP; (exec -a {marker} sleep 300) &\n"
        task = make_task({"task.toml": config, file: start + script})
        [result] = st.load(task).run("oracle").trials
        assert not runs_on_host(marker)
        return result

    return run


def test_endless_output_ends_at_the_timeout_with_a_short_message(trial, engine_name):
    result = trial(
        "verifier.timeout_sec = 1", "yes | head -c 20M; while sleep 0.1; do echo y; done"
    )
    assert (result.reward, result.error.kind) == (None, "VerifierTimeoutError")
    assert len(result.error.message) < 1000
    assert len(result.verifier_output) < 500_000


@pytest.mark.local
def test_thousands_of_processes_are_named(trial, monkeypatch):
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    result = trial("", "for n in {1..2200}; do sleep 300 & done; sleep 200")
    assert result.reward is None
    assert "more than 2048 processes" in result.error.message


@pytest.mark.local
@pytest.mark.parametrize("file", ["solution/solve.sh", "tests/test.sh"])
def test_a_full_disk_is_named(trial, monkeypatch, file):
    monkeypatch.setenv("SEATRIAL_ENGINE", "local")
    result = trial(SMALL_DISK, f"yes | head -c 40M; echo 1 > {REWARD}", file)
    assert result.reward is None
    assert "raise storage_mb" in result.error.message


def test_a_reward_left_empty_by_a_kill_for_memory_is_explained(trial, engine_name):
    hog = "python -c 'import time; data = b\"x\" * 400_000_000; time.sleep(5); print(1)'"
    result = trial("environment.memory_mb = 100", f"{hog} > {REWARD}")
    assert (result.reward, result.error.kind) == (None, "RewardFileEmptyError")
    assert "out of memory" in result.error.message


def test_a_reward_left_empty_by_a_missing_tool_is_explained(trial, any_engine):
    result = trial("", f"no-such-grader > {REWARD}")
    assert (result.reward, result.error.kind) == (None, "RewardFileEmptyError")
    assert "no-such-grader: command not found" in result.error.message
