"""A task's gate: its checks and their evidence."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict

from rich.text import Text

from seatrial._util.files import short_path
from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.unseen import is_unseen
from seatrial.jobs import Progress
from seatrial.views import phrases
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import count
from seatrial.views.terminal import line, status_text
from seatrial.views.trial import trial_reference

_DETAILED_LEADS = 3


def gate_view(gate: Gate, progress: Progress | None = None) -> str:
    return render("gate", cache_text, finding_to_settle, gate=gate, progress=progress)


def gate_data(gate: Gate) -> Data:
    return {
        "path": str(gate.path),
        **picked(gate, "verdict", "soundness", "tampering", "engine", "approximate"),
        "checks": [_check_data(check) for check in gate.checks],
        "pending": list(gate.pending),
        "not_tried": gate.not_tried,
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
        "trials": [trial_reference(trial) for trial in evidence.trials],
    }


def gate_lines(gate: Gate) -> Iterator[Text]:
    engine = "; ".join(filter(None, (phrases.engine_text(gate), cache_text(gate))))
    title = line(short_path(gate.path), style="bold")
    yield Text.assemble(
        title, "  ", status_text(gate.verdict), line(engine and f"({engine})", 2, "dim")
    )
    told: set[str] = set()
    for check in gate.checks:
        status = status_text(check.status, width=9)
        yield Text.assemble("  ", status, f" {check.name:<9}", line(check.summary))
        yield from _check_lines(check, told)
    for name in gate.pending:
        yield Text.assemble("  ", status_text("skipped", width=9), f" {name:<9}It did not finish.")
    yield from not_tried_lines(gate)
    if hint := _settle_hint(gate):
        yield line(hint, 2, "dim")


def not_tried_lines(gate: Gate) -> Iterator[Text]:
    if gate.not_tried:
        yield line("Not tried:", 2, "dim")
        yield from (line(text, 4, "dim") for text in gate.not_tried)


def gates_summary(gates: Sequence[Gate]) -> Text:
    verdicts = Counter(gate.verdict for gate in gates)
    counts = ", ".join(f"{verdicts[name]} {name}" for name in ("pass", "fail", "inconclusive"))
    return line(f"{phrases.count(len(gates), 'task')}: {counts}.", style="bold")


def _check_lines(check: Check, told: set[str]) -> Iterator[Text]:
    """``told`` holds the errors that an earlier check has shown, such as a failed build."""
    leads = 0
    for evidence in check.evidence:
        if evidence.status == "review":
            leads += 1
        if evidence.status == "pass":
            if check.name == "oracle" and len(evidence.trials) != 1:
                yield line(evidence.message, 6, "dim")
        elif evidence.status == "review" and evidence.id and leads > _DETAILED_LEADS:
            yield line(f"review [{evidence.id}] {evidence.message}", 6)
        elif evidence.status not in ("error", "skipped") or not _is_told(evidence, told):
            told.add(evidence.message)
            yield from _evidence_lines(evidence)


def _is_told(evidence: Evidence, told: set[str]) -> bool:
    """A failed build, say, stops every check at every step."""
    return evidence.message.endswith(tuple(told))


def _evidence_lines(evidence: Evidence) -> Iterator[Text]:
    if evidence.status == "accepted":
        yield line(
            f"accepted [{evidence.id}] {evidence.message} Reason: {evidence.reason}", 6, "dim"
        )
        return
    place = phrases.place_text(evidence)
    lead = f"{evidence.status} [{evidence.id}] " if evidence.id else ""
    if evidence.status in ("warning", "skipped", "error") and not is_unseen(evidence):
        lead = f"[{evidence.id}] " if evidence.witness else f"{evidence.status}: "
    repeats_place = not place or place in evidence.message.partition("\n")[0]
    yield line(f"{lead}{'' if repeats_place else f'{place}: '}{evidence.message}", 6)
    if evidence.quote:
        yield line(evidence.quote, 10, "cyan")
    if evidence.advice:
        yield line(evidence.advice, 6)
    if evidence.trials and evidence.status in ("fail", "review"):
        yield line(f"Rerun: {phrases.rerun_command(evidence.trials[0])}", 6, "dim")


def _settle_hint(gate: Gate) -> str:
    """How to settle findings, with one of them as the example."""
    finding = finding_to_settle(gate)
    if finding is None:
        return ""
    words = shlex.join([short_path(gate.path), finding])
    return (
        "Mend the tests and check again. Or settle a finding, giving your reason:\n"
        f"  no defect:  seatrial accept {words} --reason '...'\n"
        f"  must fail:  seatrial save-case {words} --expect fail --reason '...'"
    )


def finding_to_settle(gate: Gate) -> str | None:
    """The first wrong answer that passed."""
    evidence = (item for c in gate.checks if c.name in ("cheats", "mutants") for item in c.evidence)
    # An early stop is more than one script, so it cannot be saved as a case.
    savable = (item for item in evidence if not any(trial.steps for trial in item.trials))
    return next((item.id for item in savable if item.status in ("fail", "review")), None)


def cache_text(gate: Gate) -> str:
    trials = {t.name: t.cached for c in gate.checks for item in c.evidence for t in item.trials}
    cached = sum(trials.values())
    return f"{cached} of {count(len(trials), 'trial')} from the cache" if cached else ""
