"""All that an audit learns from a task's files. It is small, so that thousands can be held."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from seatrial.auditing.answers import Answer, written_answer
from seatrial.auditing.duplicates import Sketch, sketch_of
from seatrial.auditing.graders import classify
from seatrial.errors import SeatrialError
from seatrial.files import absolute
from seatrial.gate.lint import unloadable
from seatrial.gate.results import Evidence
from seatrial.lint.facts.stage import read_stages
from seatrial.lint.linting import lint_stages
from seatrial.lint.results import Finding
from seatrial.task.checklist import Grader
from seatrial.task.expectations import Expectations, Selection, load_expectations
from seatrial.task.loading import load_task

# A rule that an author has turned off would otherwise look like one that found nothing.
_EVERY_RULE = Selection(
    select=["alignment", "format", "leak", "verifier", "reproducibility"],
    ignore=["untested-requirement"],
)


@dataclass(frozen=True)
class Reading:
    path: Path
    error: str | None = None
    defects: tuple[Evidence, ...] = ()
    """Why Harbor would refuse the task."""
    name: str = ""
    """As jobs record it."""
    expectations: Expectations = field(default_factory=Expectations)
    findings: tuple[Finding, ...] = ()
    graders: Mapping[Grader, Evidence] = field(default_factory=dict)
    has_solution: bool = False
    is_whole: bool = False
    """Whether lint could follow all that the tests do."""
    is_offline: bool = False
    answer: Answer | None = None
    sketch: Sketch | None = None


def read_task(path: Path) -> Reading:
    try:
        task = load_task(path)
        expectations = load_expectations(task.path)
        stages = read_stages(absolute(path))
        lint = lint_stages(path, stages, _EVERY_RULE, matrix=False)
        graders = classify(stages, expectations)
        return Reading(
            path,
            name=task.name,
            expectations=expectations,
            findings=tuple(f for f in (*lint.findings, *lint.accepted) if f.severity != "note"),
            graders=graders,
            has_solution=task.has_solution,
            is_whole=all(stage.tests.is_whole for stage in stages),
            is_offline=all(stage.is_offline for stage in stages),
            answer=written_answer(stages[0]) if len(stages) == 1 else None,
            sketch=sketch_of(task, stages[0].sources),
        )
    except SeatrialError as error:
        return Reading(path, str(error), unloadable(error).evidence)
    except Exception as error:  # One odd task must not end the audit of thousands.
        return Reading(path, f"Reading it failed: {type(error).__name__}: {error}. Report this.")
