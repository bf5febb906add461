"""Lesson 5's scripted agent."""

import seatrial as st
from coach.runner import TASKS

TRAVELLER = f"script:{TASKS / 'book-a-train' / 'agents' / 'scripted_traveller.py'}"


def unfold_steps(job: st.Job) -> None:
    """Make the traveller's own log each trial's trajectory.

    Seatrial records a script as one step. Harbor's agents, too, convert a log after the run.
    """
    for trial in job.trials:
        if (log := trial.path / "agent" / "steps.json").is_file():
            log.replace(log.with_name("trajectory.json"))
