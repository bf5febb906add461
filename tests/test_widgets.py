"""The widgets' Python side. `lab/test_widgets_in_a_browser.py` presses their buttons."""

import queue
import re
import subprocess
import sys

import pytest

import seatrial as st
from seatrial.widgets import Board, NewTask, TrialView

from .analysis.job_maker import JobMaker

LEAVES_MID_RUN = """
import time
from seatrial.widgets import Board
board = Board("task")
board.check(quick=True)
while "running the agent" not in board._html:
    time.sleep(0.05)
"""


def test_a_board_refuses_what_is_no_task(make_task, tmp_path):
    board = Board(make_task())
    with pytest.raises(st.SeatrialError, match="does not exist"):
        board.task = tmp_path / "nowhere"
    assert board.task == st.load("task")

    board.task = None
    with pytest.raises(st.SeatrialError, match="has no task"):
        board.check()


@pytest.mark.slow
def test_an_observer_can_move_a_board_on_to_the_next_task(make_task, any_engine):
    waiting = [make_task({"solution/solve.sh": "true"}, "second")]
    board, verdicts = Board(make_task(name="first")), queue.Queue()

    def on_gate(change):
        if change.new:
            verdicts.put(change.new.verdict)
            if waiting:
                board.task = waiting.pop()
                board.check(quick=True)

    board.observe(on_gate, "gate")
    board.check(quick=True)

    assert [verdicts.get(timeout=120), verdicts.get(timeout=120)] == ["pass", "fail"]
    board.close()


@pytest.mark.slow
def test_python_does_not_wait_for_a_run_as_it_exits(make_task, any_engine):
    make_task({"solution/solve.sh": "sleep 600"})
    argv = [sys.executable, "-c", LEAVES_MID_RUN]
    done = subprocess.run(argv, capture_output=True, text=True, timeout=200, check=False)
    assert (done.returncode, done.stderr) == (0, "")


def saved_view(widget):
    data, _ = widget._repr_mimebundle_()
    assert " object at " not in data["text/plain"]
    assert not re.search("<(style|script|button)", data["text/html"])
    return data["text/html"]


def test_every_widget_leaves_plain_html(make_task, tmp_path):
    job = JobMaker(tmp_path / "job")
    trial = job.trial("sum-rows", 0, steps=["echo hello"])
    assert "sum-rows" in saved_view(job.load().browse())
    assert "echo hello" in saved_view(job.load().browse(trial))
    assert "echo hello" in saved_view(TrialView(trial))
    assert "<code>done</code>" in saved_view(Board(make_task()))
    assert "A form that makes a task" in saved_view(NewTask())


def test_the_pair_that_a_comparison_leads_to_opens_side_by_side(tmp_path):
    before, after = JobMaker(tmp_path / "before"), JobMaker(tmp_path / "after")
    before.add("a", 1, steps=["echo right"])
    after.add("a", 0, steps=["echo wrong"])  # Both trials have one name.
    first, second = before.load().compare(after.load()).flipped[0].trials
    widget = before.load().browse(first, beside=second)
    assert re.search("echo right.*echo wrong", saved_view(widget), re.DOTALL)
    assert "before, after" in saved_view(before.load().browse(beside=after.load()))
