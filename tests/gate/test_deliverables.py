"""Which of the solution's changes are its work."""

import pytest

from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import FileChange, Survey
from seatrial.task import load_task
from seatrial.task.seatrial_toml.tables import Marks


@pytest.mark.parametrize(("more", "is_work"), [("", False), (" Set EDITOR in .bashrc.", True)])
def test_a_new_homes_own_files_are_work_only_if_asked_for(make_task, more, is_work):
    task = load_task(make_task({"instruction.md": f"Add the user ada, in /home/ada.{more}\n"}))
    changes = (FileChange("/home/ada/.bashrc", None, b"# Usual.\n"),)
    survey = Survey("/app", {}, {}, {}, frozenset(), {}, (), (), changes)
    assert bool(TaskFacts(task, survey, Marks()).deliverables) == is_work
