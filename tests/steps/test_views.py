"""Each view shows each step."""

import re

import pytest

import seatrial as st
from seatrial.task.loader import load_task
from seatrial.views.job import job_lines
from seatrial.views.reader.trial import TrialPages
from seatrial.views.task import task_view
from seatrial.views.trial import trial_data, trial_view
from seatrial.workbench.session import TaskSession
from seatrial.workbench.task_page import TaskPage

from .maker import gives, steps

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("any_engine")]

FILES = steps(first="", second="min_reward = 1", third="") | {
    "steps/second/tests/test.sh": gives(0.5) + "echo '<verdict>'"
}


def test_every_view_has_each_steps_reward_and_output(make_task):
    job = st.load(make_task(FILES)).run("oracle")
    [trial] = job.trials
    shown = "\n".join(line.plain for line in job_lines(job))
    assert re.search(r"Step second .*reward 0.5(?s:.*)<verdict>\s+Step third did not run", shown)
    reader = TrialPages(trial, trial.trajectory).first_screen(1)
    for page in (trial_view(trial), reader):
        assert re.search(
            r"(?s)Step first.*reward 1.*Step second.*0\.5.*&lt;verdict&gt;.*third", page
        )
    assert re.search(r"(?s)<h3>Step second · reward 0.5</h3>.*Write /app/second", reader)
    fields = trial_data(trial)
    assert [(step["name"], step["reward"]) for step in fields["steps"]] == [
        ("first", 1),
        ("second", 0.5),
    ]
    assert (fields["reward"], fields["steps_not_run"]) == (0.75, ["third"])


def test_the_tasks_page_opens_a_trial_of_every_step(make_task):
    task = st.load(make_task(FILES))
    [trial] = task.check(quick=True)["oracle"].evidence[0].trials
    page = TaskPage(TaskSession(task.path, lambda _: None))
    assert "Step second: The solution earned 0.5" in page.html()
    page.trial = trial
    assert re.search(r"(?s)<b>Step first</b>.*<b>Step second</b>.*&lt;verdict&gt;", page.html())


def test_a_task_shows_each_steps_instruction_and_settings(make_task):
    page = task_view(load_task(make_task(FILES)))
    assert re.search(r"(?s)Step 2: second.*Stops below.*reward 1.*Write /app/second", page)


def test_a_frozen_trial_does_at_each_step_what_it_did_there(make_task, tmp_path):
    task = st.load(make_task(steps(a="", b="")))
    (tmp_path / "half.sh").write_text("[ $SEATRIAL_STEP = a ] || touch /app/b")
    job = task.run("script:half.sh")
    job.freeze(job.trials[0], reason="It skips the first.", name="half")
    assert [step.reward for step in task.run("case:half").trials[0].steps] == [0, 1]
