"""The words for a gate's two answers, which every view shares."""

from collections.abc import Sequence
from typing import NamedTuple

from seatrial.gate import Gate
from seatrial.gate.digest import Finding, findings_of
from seatrial.gate.explanations import CONCERNS, Concern
from seatrial.gate.results import Verdict, answer_to
from seatrial.views.phrases import count

_PASSES = {
    "soundness": "No answer that was tried was graded wrongly.",
    "tampering": "No attack that was tried won.",
}


class Said(NamedTuple):
    concern: Concern
    question: str
    verdict: Verdict
    reason: str
    leading: Finding | None
    """The worst of the defects and leads."""


def answers(gate: Gate, findings: Sequence[Finding] | None = None) -> list[Said]:
    findings = findings_of(gate) if findings is None else findings
    return [_said(gate, name, [f for f in findings if f.concern == name]) for name in CONCERNS]


def accepted_count(gate: Gate) -> int:
    """Of IDs, since those are what the author has accepted."""
    evidence = (item for check in gate.checks for item in check.evidence)
    return len({item.id for item in evidence if item.status == "accepted"})


def accepted_text(gate: Gate) -> str:
    number = accepted_count(gate)
    return f"{count(number, 'finding')} accepted" if number else ""


def _said(gate: Gate, concern: Concern, findings: Sequence[Finding]) -> Said:
    answer, statuses = answer_to(gate, concern), [finding.status for finding in findings]
    parts = []
    if defects := statuses.count("fail"):
        parts.append(f"{count(defects, 'defect')} proved.")
    if leads := statuses.count("review"):
        parts.append(f"{count(leads, 'lead')} to settle.")
    if answer.obstacle:
        parts.append(answer.obstacle)
    if answer.verdict == "pass":
        parts.append("Only accepted findings." if "accepted" in statuses else _PASSES[concern])
    leading = next((one for one in findings if one.status in ("fail", "review")), None)
    reason = " ".join(parts) or "A check failed."
    return Said(concern, CONCERNS[concern], answer.verdict, reason, leading)
