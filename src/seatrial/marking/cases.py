"""Whether a task has the cases that an assignment asks for. The gate checks their verdicts."""

from pathlib import Path

from seatrial.gate import Gate
from seatrial.marking.results import Decision
from seatrial.results import Trial
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.requirements import CaseCounts
from seatrial.validity.case_scripts import steps_of


def shortfall(gate: Gate, snapshot: Path, least: CaseCounts) -> tuple[Decision, str] | None:
    """None if it has them. A case that could not be run is taken at its word."""
    trials = {t.agent: t for item in gate["cases"].evidence for t in item.trials}
    solved = {path for e in gate["oracle"].evidence for t in e.trials for path in _changed(t)}
    right, wrong, near = set(), set(), set()
    for case in load_expectations(snapshot).case:
        steps, trial = steps_of(snapshot, case), trials.get(f"case:{case.name}")
        if not steps:
            continue
        if case.expect == "pass" or (case.reward and trial and trial.passed):
            right.add(steps)
        elif not (trial and solved) or trial.changes is None or solved & _changed(trial):
            near.add(steps)
        elif trial.changes:
            wrong.add(steps)
    lacking = {
        "A case that must pass, and differs from the solution": least.must_pass - len(right),
        "A near miss that must fail": least.must_fail - len(near | wrong),
    }
    if missing := [f"{what}: {n} more needed." for what, n in lacking.items() if n > 0]:
        return "lost", " ".join(missing)
    if len(near) < least.must_fail:
        return "to read", "A case that must fail may be no near miss: it changes only other files."
    return None


def _changed(trial: Trial) -> set[str]:
    return {change.path for part in (trial, *trial.steps) for change in part.changes or ()}
