"""Ctrl-Z, or a laptop's sleep, runs out every deadline. What it cut across is done again."""

import json
import os
import signal
import subprocess
import sys
import time
import uuid

import psutil
import pytest

from seatrial._util import pauses
from seatrial._util.cancel import Cancel
from seatrial._util.pauses import PausedError, Pauses
from seatrial.batch.execute import NotebookRequest, execute
from seatrial.batch.notebooks import cleared, read_notebook

from ..batch.notebook_maker import write_notebook
from ..waiting import wait_until

LIMIT = 8


@pytest.mark.release
def test_a_trial_that_a_pause_timed_out_is_run_again(engine_name, make_task, tmp_path):
    marker = f"paused-{uuid.uuid4().hex}"
    path = make_task(
        {
            "task.toml": f"[agent]\ntimeout_sec = {LIMIT}\n",
            "solution/solve.sh": f"#!/bin/bash\n(exec -a {marker} sleep 2)\necho done >out.txt\n",
        }
    )
    words = ["check", path, "--quick", "--only", "oracle", "--json", "--jobs-dir", tmp_path / "j"]

    def solution():
        found = psutil.process_iter(["cmdline"])
        return next((p for p in found if marker in (p.info["cmdline"] or ())), None)

    with subprocess.Popen(
        [sys.executable, "-m", "seatrial", *words], stdout=subprocess.PIPE
    ) as run:
        # As in sleep, the container stands still too, and wakes no sooner than Seatrial.
        working = wait_until(solution)
        os.kill(run.pid, signal.SIGSTOP)
        working.suspend()
        time.sleep(LIMIT + 1)
        os.kill(run.pid, signal.SIGCONT)
        [gate] = json.loads(run.communicate()[0])["tasks"]
    assert (gate["verdict"], len(list(tmp_path.glob("j/*/*/result.json")))) == ("pass", 1)


@pytest.fixture
def jump(monkeypatch):
    """Put the clock on by a minute."""
    skipped, idle_seconds = [], pauses._idle_seconds
    monkeypatch.setattr(pauses, "_idle_seconds", lambda: idle_seconds() + sum(skipped))
    return lambda: skipped.append(60)


def test_an_error_during_a_pause_is_not_the_works_own(jump):
    tries = []

    def work():
        tries.append(len(tries))
        if len(tries) == 1:
            jump()
            raise TimeoutError
        return "done"

    with Pauses() as watch:
        assert (watch.undisturbed(work), tries) == ("done", [0, 1])


def test_work_that_is_paused_every_time_ends_in_an_error(jump):
    with Pauses() as watch, pytest.raises(PausedError, match="Keep the machine awake"):
        watch.undisturbed(jump)


@pytest.mark.slow
def test_a_notebook_that_broke_off_during_a_pause_is_run_again(monkeypatch, tmp_path):
    mark = tmp_path / "ran"
    monkeypatch.setattr(pauses, "_idle_seconds", lambda: 60 * mark.exists())
    dies_once = "import os\nif not os.path.exists('ran'): open('ran', 'w'); os._exit(1)"
    notebook = cleared(read_notebook(write_notebook(tmp_path / "n.ipynb", dies_once)))
    assert (
        execute(NotebookRequest(notebook, {}, tmp_path, (), tmp_path, {}, 200), Cancel()).status
        == "done"
    )
