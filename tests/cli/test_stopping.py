"""Ending a run part-way."""

import json
import signal
import subprocess
import sys
import time
import uuid
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


@pytest.fixture
def stuck_run(make_task, engine_name, runs_on_host):
    """A run with one trial finished, one stuck and one waiting."""
    marker = f"stuck-{uuid.uuid4().hex}"
    make_task(name="set/a")
    make_task({"solution/solve.sh": f"#!/bin/bash\nexec -a {marker} sleep 120"}, name="set/b")
    make_task(name="set/c")
    argv = [sys.executable, "-m", "seatrial", "run", "set", "-n", "1", "--json"]
    with subprocess.Popen(
        argv,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            wait_until(lambda: runs_on_host(marker))
            yield process, marker
        finally:
            process.terminate()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_keeps_finished_trials_and_leaves_nothing_running(stuck_run, number, runs_on_host):
    process, marker = stuck_run
    process.send_signal(number)
    printed, complaints = process.communicate(timeout=60)
    report = json.loads(printed)
    assert (process.returncode, runs_on_host(marker), "Traceback" in complaints) == (
        130,
        False,
        False,
    )
    assert ([(t["task"], t["reward"]) for t in report["trials"]], report["unfinished"]) == (
        [("a", 1)],
        2,
    )
    assert [path.name[0] for path in Path(report["job"]).glob("*/")] == ["a"]


def test_clean_removes_what_a_killed_run_left_and_spares_a_live_one(stuck_run, cli, runs_on_host):
    process, marker = stuck_run
    cli("clean")
    assert runs_on_host(marker)
    process.kill()
    process.wait()
    # Any other test's run may have been first to remove it.
    assert "removed" in json.loads(cli("clean", "--json").stdout)
    wait_until(lambda: not runs_on_host(marker))
