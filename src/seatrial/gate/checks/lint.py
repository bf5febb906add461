"""The ``lint`` check: what is wrong with a task's files, before anything runs."""

from collections.abc import Collection

from seatrial._util.errors import SeatrialError
from seatrial.gate.explanations import Concern
from seatrial.gate.results import Check, Evidence, Status, judged
from seatrial.lint import Finding, Lint
from seatrial.lint.settled import without
from seatrial.task.problems import InvalidTaskError

_HOLES = (
    "artifact-log-overlap",
    "compose-additional-capabilities",
    "compose-privileged",
    "compose-writable-bind-mount",
    "compose-writable-evidence",
    "imported-agent-code",
    "root-agent",
    "shared-verifier",
)
"""The rules about attacks on the grader, besides those about leaks."""
_UNPROVED = ("mismatched-path",)
"""Errors that are not known to be right on most kinds of task, and so wait for a trial."""


def check_lint(lint: Lint, settled: Collection[str] = ()) -> Check:
    """Errors fail the check, warnings are shown, and notes are left to `seatrial lint`.

    A suspect that is ``settled`` is left to the check that tried it.
    """
    lint = without(lint, settled)
    shown = [f for f in (*lint.findings, *lint.accepted) if f.severity != "note"]
    evidence = tuple(map(evidence_of, shown))
    gaps = [f"{f.file}: {f.message}" for f in lint.findings if f.rule == "not-analysed"]
    return judged("lint", lint.summary, evidence, gaps)


def evidence_of(finding: Finding) -> Evidence:
    error: Status = "review" if finding.rule in _UNPROVED else "fail"
    return Evidence(
        "accepted" if finding.reason else error if finding.severity == "error" else "warning",
        finding.message,
        advice=finding.advice,
        file=finding.file,
        line=finding.line,
        id=finding.id,
        reason=finding.reason,
        concern=concern_of(finding),
    )


def concern_of(finding: Finding) -> Concern:
    is_a_hole = finding.group == "leak" or finding.rule in _HOLES
    return "tampering" if is_a_hole else "soundness"


def unloadable(error: SeatrialError) -> Check:
    """The result for a folder that did not load."""
    if not isinstance(error, InvalidTaskError):
        return Check("lint", "error", str(error))
    evidence = [Evidence("fail", p.message, file=p.file, line=p.line) for p in error.problems]
    return Check("lint", "fail", "The folder is not a valid Harbor task.", tuple(evidence))
