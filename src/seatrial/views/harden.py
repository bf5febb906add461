"""A patch, with the gate before and after it."""

from collections.abc import Iterator

from rich.text import Text

from seatrial.gate.explanations import CONCERNS
from seatrial.gate.repairs.result import Hardening
from seatrial.views.gate import evidence_data, gate_data, not_tried_lines
from seatrial.views.jinja import render
from seatrial.views.json_data import Data, picked
from seatrial.views.phrases import hardening_outcome
from seatrial.views.terminal import diff_lines, line, status_text


def hardening_view(hardening: Hardening) -> str:
    return render("harden", hardening_summary, hardening=hardening)


def hardening_data(hardening: Hardening) -> Data:
    return {
        "path": str(hardening.before.path),
        **picked(hardening, "diff", "repairs", "notes"),
        "left_open": [evidence_data(item) for item in hardening.left_open],
        "oracle_passes": hardening.oracle_passes,
        "written": hardening.written,
        "before": gate_data(hardening.before),
        "after": gate_data(hardening.after),
    }


def hardening_lines(hardening: Hardening) -> Iterator[Text]:
    yield from diff_lines(hardening.diff)
    yield Text()
    yield from (line(f"Repair: {repair}") for repair in hardening.repairs)
    if hardening.diff:
        yield Text(f"\n  {'':<9}{'before':<10}after", "bold")
        for before, after in hardening.comparison:
            statuses = (status_text(check.status, width=10) for check in (before, after))
            yield Text.assemble(f"  {before.name:<9}", *statuses, line(after.summary))
        for concern in CONCERNS:
            pair = (getattr(gate, concern) for gate in (hardening.before, hardening.after))
            yield line(f"{concern}: {' → '.join(pair)}", 2)
        yield from not_tried_lines(hardening.after)
        yield Text()
    yield from (line(note) for note in hardening.notes)
    for finding in hardening.left_open:
        yield line(
            f"Not closed: [{finding.id or finding.status}] {finding.message} {finding.advice}",
            style="yellow",
        )
    yield line(hardening_summary(hardening), style="bold")


def hardening_summary(hardening: Hardening) -> str:
    can_write = hardening.edits and hardening.oracle_passes and not hardening.written
    how = " Nothing was written. To apply it, use --write, or write=True in Python."
    return hardening_outcome(hardening) + (how if can_write else "")
