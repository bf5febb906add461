"""Where a task stands, for its page, the sidebar, the dashboard and the command line alike."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from seatrial.gate import Check, Gate
from seatrial.gate.checks.lint import evidence_of
from seatrial.gate.digest import Finding, findings_of
from seatrial.gate.history import CheckHistory
from seatrial.gate.results import CHECKS, judged
from seatrial.lint import Lint
from seatrial.lint.settled import without
from seatrial.views.phrases import count
from seatrial.views.verdict import accepted_text, answers


class State(NamedTuple):
    title: str
    status: str
    """The one whose mark and colour it takes."""


# Worst first.
STATES = {
    "fail": State("Fail", "fail"),
    "uncleared": State("Not yet cleared", "inconclusive"),
    "inconclusive": State("Inconclusive", "inconclusive"),
    "cancelled": State("Cancelled", "inconclusive"),
    "changed": State("Changed", "changed"),
    "unchecked": State("Not checked yet", "unchecked"),
    "partial": State("Passes so far", "partial"),
    "pass": State("Pass", "pass"),
}


@dataclass(frozen=True)
class Standing:
    state: str
    """A key of `STATES`."""
    detail: str
    note: str = ""
    """A few words, for where the detail has no room."""

    @property
    def title(self) -> str:
        return STATES[self.state].title

    @property
    def status(self) -> str:
        return STATES[self.state].status


@dataclass(frozen=True)
class Known:
    """All that is known of a task. Lint runs nothing, so it is always of the present files."""

    lint: Lint
    history: CheckHistory | None
    task_hash: str

    @property
    def gate(self) -> Gate | None:
        """What the checks have found in the files as they are now, if any has run on them."""
        history = self.history
        return history.gate if history and history.task_hash == self.task_hash else None

    @property
    def unsettled(self) -> Lint:
        """Lint, less the demands that a trial has proved: each is shown once, with its proof."""
        settled = (one for check in self._trial_checks for one in check.settled)
        return without(self.lint, {one.suspect for one in settled if one.result != "cleared"})

    @property
    def lint_check(self) -> Check:
        lint = self.unsettled
        found = (evidence_of(finding) for finding in lint.findings if finding.severity != "note")
        return judged("lint", lint.summary, found)

    @property
    def findings(self) -> list[Finding]:
        """One for each cause, and the most telling first."""
        return findings_of(Gate(self.lint.path, (self.lint_check, *self._trial_checks)))

    @property
    def standing(self) -> Standing:
        history, gate = self.history, self.gate
        if failure := _failure(self.findings, (self.lint_check, *self._trial_checks)):
            is_sound = gate and (gate.soundness, gate.tampering) == ("pass", "fail")
            return replace(failure, note="sound, but open to tampering") if is_sound else failure
        if history is None:
            return Standing("unchecked", "Run a check to try it in containers.")
        if gate is None:
            was = standing_of(history).title.lower()
            detail = f"The files differ from those last checked. Before that: {was}."
            return Standing("changed", detail, f"before: {was}")
        return standing_of(history)

    @property
    def _trial_checks(self) -> list[Check]:
        return [check for check in self.gate.checks if check.name != "lint"] if self.gate else []


def standing_of(history: CheckHistory) -> Standing:
    """As of its last check, whatever has changed since."""
    gate, findings = history.gate, findings_of(history.gate)
    if failure := _failure(findings, gate.checks):
        return failure
    if gate.pending:
        return Standing("cancelled", f"Not finished: {', '.join(gate.pending)}.")
    if n_leads := sum(one.status == "review" for one in findings):
        leads = count(n_leads, "lead")
        return Standing("inconclusive", f"{leads} for you to settle.", leads)
    if any(check.cut_short for check in gate.checks):
        return Standing("inconclusive", "The budget ran out. Check again to go on.")
    if gate.verdict != "pass":
        reasons = (said.reason for said in answers(gate) if said.verdict == "inconclusive")
        return Standing("inconclusive", next(reasons, "A check could not be made."))
    if doubts := _doubts(history):
        detail = f"Before your changes, {doubts} did not pass. Run the full check."
        return Standing("uncleared", detail)
    accepted = f" {accepted_text(gate)}." if accepted_text(gate) else ""
    if set(CHECKS) - {check.name for check in gate.checks}:
        return Standing("partial", f"The full check tries cheats and near misses.{accepted}")
    return Standing("pass", f"No check found a reason to doubt its score.{accepted}")


def _failure(findings: list[Finding], checks: tuple[Check, ...]) -> Standing | None:
    failed = ", ".join(check.name for check in checks if check.status == "fail")
    defects = count(max(1, sum(one.status == "fail" for one in findings)), "defect")
    return Standing("fail", f"{defects} to mend. See {failed}.", defects) if failed else None


def _doubts(history: CheckHistory) -> str:
    """The checks of the full gate that found something, and have not run on these files."""
    earlier = (history.earlier.get(name) for name in CHECKS if name != "lint")
    return ", ".join(one.name for one in earlier if one and one.status in ("fail", "review"))
