"""Ending a run part-way."""

import json
import signal
import subprocess
import sys
import uuid
from pathlib import Path

import pytest

from seatrial.settings import load_settings

from ..waiting import wait_until

pytestmark = pytest.mark.slow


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


def test_clean_removes_what_a_killed_run_left_and_spares_a_live_one(
    stuck_run, engine_name, cli, runs_on_host
):
    process, marker = stuck_run
    cli("clean")  # No other worker's tests use this cache.
    [scratch] = load_settings().cache_dir.glob("scratch/*")
    assert runs_on_host(marker)
    process.kill()
    process.wait()
    removed = json.loads(cli("clean", "--json").stdout)["removed"]
    assert (f"scratch folder {scratch}" in removed, scratch.exists()) == (True, False)
    of_the_engine = {"docker": "container ", "local": "/local/runs/"}[engine_name]
    assert any(of_the_engine in line for line in removed)
    wait_until(lambda: not runs_on_host(marker))


@pytest.mark.parametrize("options", [[], ["--json"]])
def test_a_reader_that_leaves_does_not_change_the_exit_status(make_task, options):
    argv = [sys.executable, "-m", "seatrial", "check", make_task(), "--only", "lint", *options]
    with subprocess.Popen(argv, stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0
