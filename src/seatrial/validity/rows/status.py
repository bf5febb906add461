"""From evidence to a row's status. Every row goes through `decide`, so none is ticked without."""

from collections.abc import Sequence
from dataclasses import dataclass

from seatrial.gate import Evidence
from seatrial.gate.explanations import without_step
from seatrial.results import Trial
from seatrial.validity.results import ChecklistRow

_TOLD = 3
_BY_ACCEPTING = "Mend it, or settle it with `seatrial accept`."


@dataclass(frozen=True)
class Grounds:
    against: Sequence[Evidence] = ()
    support: str = ""
    """What was measured. It counts only if nothing is `missing`."""
    trials: Sequence[Trial] = ()
    missing: str | None = None
    """What stands in the way of a measurement, or how to get one."""


def decide(row: str, grounds: Grounds, attestation: str | None) -> ChecklistRow:
    failures, leads, accepted = (
        tuple(item for item in grounds.against if item.status in statuses)
        for statuses in (("fail",), ("review", "warning"), ("accepted",))
    )
    evidence = (*failures, *leads, *accepted)
    if failures:
        # Lint's errors in one task are mostly alike, but each trial's finding is a hole of its own.
        told = [failures[0], *(item for item in failures[1:_TOLD] if item.trials)]
        summary = " ".join(dict.fromkeys(item.message for item in told))
        return ChecklistRow(row, "failed", summary, "", evidence, attestation)
    if grounds.missing is None and not evidence:
        proof = Evidence("pass", grounds.support, trials=tuple(grounds.trials))
        return ChecklistRow(row, "measured", grounds.support, "", (proof,), attestation)
    if attestation:
        return ChecklistRow(row, "attested", attestation, "", evidence, attestation)
    if leads:
        advice = _advice_on(leads[0])
        return ChecklistRow(row, "not assessed", leads[0].message, advice, evidence)
    if grounds.missing is None:
        summary = f"The author accepts what was found: {accepted[0].reason}"
        return ChecklistRow(row, "attested", summary, "", evidence)
    summary = "There is no evidence either way."
    return ChecklistRow(row, "not assessed", summary, grounds.missing, evidence)


def _advice_on(lead: Evidence) -> str:
    kind = without_step(lead.id or "").partition(":")[0]
    if not kind:
        return "A lead is open. Mend it, or attest the row."
    how = "Answer it with `seatrial answer`." if kind == "question" else _BY_ACCEPTING
    return f"A lead is open (`{kind}`). {how}"
