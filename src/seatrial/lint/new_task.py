"""Making a new task meet the rules of the benchmark that it is in, as far as edits can."""

from pathlib import Path

from seatrial._util.files import absolute
from seatrial.lint.fix import fix_edits
from seatrial.lint.results import Finding
from seatrial.lint.run import lint_task
from seatrial.task.edits import apply_edits
from seatrial.task.seatrial_toml.file import files_above, load_requirements
from seatrial.task.seatrial_toml.tables import Selection


def conform(path: Path) -> list[str]:
    """Return what is left for the author to do."""
    if not (files_above(absolute(path)) or load_requirements(absolute(path))):
        return []
    apply_edits(fix_edits(path, _unmet(path)))
    return [f"{one.file}: {one.message} {one.advice}" for one in _unmet(path)]


def _unmet(path: Path) -> tuple[Finding, ...]:
    rules = Selection(select=["benchmark-rule", "invalid-seatrial-toml"])
    return lint_task(path, rules, matrix=False).findings
