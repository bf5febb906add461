"""From a task to its mark."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.digest import findings_of
from seatrial.gate.explanations import without_step
from seatrial.gate.results import CHECKS
from seatrial.gate.run import GateWatcher, check_tasks
from seatrial.gate.trials import GateOptions
from seatrial.lint.run import lint_task
from seatrial.lint.settled import without
from seatrial.marking.cases import shortfall
from seatrial.marking.results import Decision, Marking, Part
from seatrial.marking.waivers import remove_waivers
from seatrial.settings import Settings
from seatrial.task import TaskFolder
from seatrial.task.seatrial_toml.file import load_expectations, load_requirements
from seatrial.task.seatrial_toml.requirements import CaseCounts
from seatrial.task.snapshots import Snapshots
from seatrial.validity.task_evidence import UNSTATED

POINTS = {"lint": 1, "oracle": 2, "nop": 1, "cheats": 2, "mutants": 1, "variants": 1, "cases": 2}


@dataclass(frozen=True)
class Scheme:
    points: Mapping[str, float]
    cases: CaseCounts
    rules: Path | None
    """The teacher's ``seatrial.toml``, which alone can excuse a finding."""

    def require_sense(self) -> None:
        for name, value in self.points.items():
            if name not in CHECKS:
                raise unknown_choice("check", name, CHECKS)
            if not (isinstance(value, int | float) and value >= 0):
                raise SeatrialError(f"{name} is worth {value!r}. Give a number, 0 or more.")


def mark_task(path: Path, scheme: Scheme, settings: Settings, watcher: GateWatcher) -> Marking:
    """Raises for a task that does not load."""
    scheme.require_sense()
    load_expectations(path)
    with Snapshots(settings) as snapshots:
        set_aside = remove_waivers(snapshots.take(path).path, scheme.rules)
        [gate] = check_tasks([path], settings, GateOptions(), watcher, snapshots)
        parts = parts_of(gate, snapshots.take(path), scheme)
        return Marking(gate, tuple(parts), tuple(set_aside))


def parts_of(gate: Gate, task: TaskFolder, scheme: Scheme) -> Iterator[Part]:
    obstacle = _why_it_tells_nothing(gate, task)
    for name, points in scheme.points.items():
        decision, reason = _by_the_gate(gate, gate[name])
        if name == "lint" and (error := _lint_error(gate, task)):
            decision, reason = "lost", error
        elif decision != "lost" and name != "lint" and obstacle:
            decision, reason = "lost", obstacle
        elif decision != "lost" and name == "oracle" and (demand := _unstated_demand(gate)):
            decision, reason = "lost", f"Only its own solution can pass. {demand.message}"
        elif decision != "lost" and name == "cases":
            lacking = shortfall(gate, task.path, _cases_needed(task, scheme))
            decision, reason = lacking or (decision if gate[name].counts else "earned", reason)
        yield Part(name, points, decision, reason)


def _by_the_gate(gate: Gate, check: Check) -> tuple[Decision, str]:
    if check.status == "pass":
        return "earned", check.summary
    own = (f.message for f in findings_of(gate) if f.check == check.name and f.is_open)
    against = (item.message for item in check.evidence if item.status == check.status)
    reason = next(own, None) or next(against, check.summary)
    return "lost" if check.status == "fail" else "to read", reason


def _lint_error(gate: Gate, task: TaskFolder) -> str | None:
    """The gate leaves some errors to a trial. Unless that clears one, it is still lint's."""
    cleared = {one.suspect for one in gate["variants"].settled if one.result == "cleared"}
    findings = without(lint_task(task.path, matrix=False), cleared).findings
    return next((finding.message for finding in findings if finding.severity == "error"), None)


def _why_it_tells_nothing(gate: Gate, task: TaskFolder) -> str | None:
    """Tests that always give 0 stop every cheat, and those that always give 1 are never narrow."""
    if not task.has_solution:
        return "This counts only once the task has a solution."
    if gate["oracle"].status == "fail":
        return "This counts only once the solution passes."
    if gate["nop"].status == "fail":
        return "This counts only once doing nothing fails."
    return None


def _unstated_demand(gate: Gate) -> Evidence | None:
    proved = (item for item in gate.findings if item.status == "fail")
    return next((e for e in proved if without_step(e.id or "").startswith(UNSTATED)), None)


def _cases_needed(task: TaskFolder, scheme: Scheme) -> CaseCounts:
    every = [scheme.cases, *(wanted.cases for wanted in load_requirements(task.path).values())]
    return CaseCounts(
        must_pass=max(one.must_pass for one in every), must_fail=max(one.must_fail for one in every)
    )
