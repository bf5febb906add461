"""Grading answers against a rubric, by a model or by a person.

`run.JudgeRun` asks a model, `store.open_grades` reads what was saved, and
`calibration.run.calibrate` measures the judge.
"""

from seatrial.judge.results import Graded, Grades

__all__ = ["Graded", "Grades"]
