"""A task's gate: its checks and their evidence."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.text import Text

from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.digest import Finding, findings_of
from seatrial.gate.unseen import is_unseen
from seatrial.jobs import Progress
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.matrix import matrix_data, matrix_view, tally_text
from seatrial.views.phrases import count
from seatrial.views.terminal import line
from seatrial.views.trial import trial_reference
from seatrial.views.verdict import accepted_count, accepted_text, answers

_SHOWN_FINDINGS = 5
_VERDICTS_TO_SAVE = {"cheats": "fail", "mutants": "fail", "variants": "pass"}


def gate_view(gate: Gate, progress: Progress | None = None, *, may_settle: bool = True) -> str:
    matrices = () if progress else [matrix for matrix in gate.matrices if matrix.n_trials]
    return render(
        "gate",
        *(accepted_text, answers, cache_text, finding_to_settle, tally_text, verdict_to_save),
        gate=gate,
        progress=progress,
        findings=findings_of(gate),
        shown=_SHOWN_FINDINGS,
        may_settle=may_settle,
        matrices=matrices,
        matrix=matrix_view(matrices, ("gate", gate.path)),
    )


def gate_data(gate: Gate) -> Data:
    findings = findings_of(gate)
    return {
        "path": str(gate.path),
        **picked(gate, "verdict", "soundness", "tampering", "engine", "approximate"),
        "reasons": {said.concern: said.reason for said in answers(gate, findings)},
        "findings": [_finding_data(finding) for finding in findings if finding.is_open],
        "n_accepted": accepted_count(gate),
        "checks": [_check_data(check) for check in gate.checks],
        "matrices": [matrix_data(matrix) for matrix in gate.matrices],
        "pending": list(gate.pending),
        "not_tried": gate.not_tried,
    }


def _finding_data(finding: Finding) -> Data:
    return {
        **picked(finding, "id", "status", "check", "concern", "message"),
        **picked(finding.first, "advice", "file", "line"),
        "ids": list(dict.fromkeys(item.id for item in finding.evidence if item.id)),
    }


def _check_data(check: Check) -> Data:
    return {
        **picked(check, "name", "status", "summary"),
        "evidence": [evidence_data(item) for item in check.evidence],
    }


def evidence_data(evidence: Evidence) -> Data:
    return {
        **picked(evidence, "id", "status", "reason", "message", "quote", "advice", "file", "line"),
        "witness": evidence.witness and asdict(evidence.witness),
        "mutants": list(evidence.mutants),
        "patches": [picked(offer, "to", "diff") for offer in evidence.offers],
        "trials": [trial_reference(trial) for trial in evidence.trials],
    }


def not_tried_lines(gate: Gate, most: int | None = None) -> Iterator[Text]:
    shown = gate.not_tried[:most]
    if shown:
        rest = len(gate.not_tried) - len(shown)
        yield line(
            f"Not tried ({len(shown)} of {len(gate.not_tried)}):" if rest else "Not tried:",
            2,
            "dim",
        )
        yield from (line(text, 4, "dim") for text in shown)


def finding_to_settle(findings: Sequence[Finding]) -> Finding | None:
    """The first lead, or else a defect, unless the solution must be mended before anything."""
    named = [one for one in findings if one.id and one.is_open]
    leads = [one for one in named if one.status == "review" or is_unseen(one.first)]
    is_unsolved = any((one.check, one.status) == ("oracle", "fail") for one in findings)
    defects = [] if is_unsolved else [one for one in named if one.status == "fail"]
    return next(iter(leads or defects[::-1]), None)


def verdict_to_save(finding: Finding) -> str | None:
    """What it must get as a case. An early stop is more than one script, so it has none."""
    trials = finding.first.trials
    is_one_script = trials and not any(trial.steps for trial in trials)
    return _VERDICTS_TO_SAVE.get(finding.check) if is_one_script else None


def cache_text(gate: Gate) -> str:
    trials = {t.name: t.cached for c in gate.checks for item in c.evidence for t in item.trials}
    cached = sum(trials.values())
    return f"{cached} of {count(len(trials), 'trial')} from the cache" if cached else ""
