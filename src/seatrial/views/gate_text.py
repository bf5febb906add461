"""A gate in a terminal: what fits a screen, or all of it."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from rich.text import Text

from seatrial._util.files import short_path
from seatrial._util.plain_text import first_few
from seatrial.gate import Gate
from seatrial.gate.digest import Finding, findings_of
from seatrial.gate.history import CheckHistory
from seatrial.gate.results import CHECKS
from seatrial.gate.unseen import is_unseen
from seatrial.views import phrases
from seatrial.views.gate import cache_text, finding_to_settle, not_tried_lines, verdict_to_save
from seatrial.views.matrix import matrix_lines, summary_lines
from seatrial.views.phrases import count
from seatrial.views.standing import standing_of
from seatrial.views.terminal import diff_lines, flat, line, status_text
from seatrial.views.verdict import accepted_text, answers

_DETAILED_LINES, _LISTED = 12, 5
"""Findings are given in detail until they have taken this much, and a few more by a line each."""
_QUOTED_LINES, _OTHERS, _NOT_TRIED, _WIDTH = 3, 2, 2, 150


def gate_lines(gate: Gate, *, verbose: bool = False, matrix: bool = False) -> Iterator[Text]:
    findings = findings_of(gate)
    yield from _heading(gate, findings)
    if body := list(_in_full(findings) if verbose else _in_brief(findings)):
        yield from (line(""), *body)
    yield line("")
    yield from _checks(gate, verbose=verbose)
    for one in gate.matrices:
        if matrix or verbose or one.n_trials:
            yield from matrix_lines(one) if matrix or verbose else summary_lines(one)
    yield from not_tried_lines(gate, None if verbose or gate.verdict == "pass" else _NOT_TRIED)
    yield from (line(hint, 2, "dim") for hint in _hints(gate, findings, verbose=verbose))


def earlier_lines(gate: Gate, history: CheckHistory | None) -> Iterator[Text]:
    """Where the task stands, if some checks pass now and others did not."""
    is_of_some = set(CHECKS) - {check.name for check in gate.checks}
    if history and gate.engine and is_of_some and gate.verdict == "pass":
        standing = standing_of(history)
        if standing.state not in ("pass", "partial"):
            status = status_text(standing.status, f"{standing.title}.")
            yield Text.assemble("  With earlier checks: ", status, line(standing.detail, 1))


def gates_summary(gates: Sequence[Gate]) -> Text:
    def tally(name: str) -> str:
        found = Counter(getattr(gate, name) for gate in gates)
        return ", ".join(f"{found[word]} {word}" for word in ("pass", "fail", "inconclusive"))

    apart = f"Soundness: {tally('soundness')}. Tampering: {tally('tampering')}."
    return line(f"{count(len(gates), 'task')}: {tally('verdict')}. {apart}", style="bold")


def _heading(gate: Gate, findings: Sequence[Finding]) -> Iterator[Text]:
    facts = (accepted_text(gate), phrases.engine_text(gate), cache_text(gate))
    aside = "; ".join(filter(None, facts))
    title = line(short_path(gate.path), style="bold")
    yield Text.assemble(
        title, "  ", status_text(gate.verdict), line(aside and f"({aside})", 2, "dim")
    )
    said = answers(gate, findings)
    width = max(len(one.verdict) for one in said) + 4
    for one in said:
        status = status_text(one.verdict, width=width)
        yield Text.assemble(f"  {one.concern}  ", status, line(flat(one.reason, _WIDTH)))


def _checks(gate: Gate, *, verbose: bool) -> Iterator[Text]:
    for check in gate.checks:
        is_whole = verbose or check.status == "error"
        summary = check.summary if is_whole else flat(check.summary, _WIDTH)
        status = status_text(check.status, width=9)
        yield Text.assemble("  ", status, f" {check.name:<9}", line(summary))
        for item in check.evidence if verbose else ():
            if item.status == "pass":
                yield line(item.message, 6, "dim")
    for name in gate.pending:
        yield Text.assemble("  ", status_text("skipped", width=9), f" {name:<9}It did not finish.")


def _in_brief(findings: Sequence[Finding]) -> Iterator[Text]:
    """Warnings get what room the rest leaves. A question is never reduced to its ID."""
    left, used = [one for one in findings if one.status != "accepted"], 0
    while left and used < _DETAILED_LINES and (left[0].is_open or left[0].first.witness):
        lines = list(_finding(left.pop(0), is_whole=False))
        used += len(lines)
        yield from lines
    room = max(sum(one.is_open for one in left), _DETAILED_LINES - used, 1)
    listed, rest = left[: min(room, _LISTED)], left[min(room, _LISTED) :]
    yield from (line(flat(_title(one), _WIDTH), 2, "" if one.is_open else "dim") for one in listed)
    if rest:
        names = first_few([one.id or one.check for one in rest], 5)
        yield line(f"And {len(rest)} more: {names}.", 2, "dim")


def _in_full(findings: Sequence[Finding]) -> Iterator[Text]:
    for finding in findings:
        if finding.status == "accepted":
            for item in finding.evidence:
                yield line(f"accepted [{item.id}] {item.message} Reason: {item.reason}", 2, "dim")
            continue
        yield from _finding(finding, is_whole=True)
        if finding.first.trials and finding.status in ("fail", "review"):
            yield line(f"Rerun: {phrases.rerun_command(finding.first.trials[0])}", 4, "dim")


def _finding(finding: Finding, *, is_whole: bool) -> Iterator[Text]:
    first, others = finding.first, finding.others
    yield line(_title(finding), 2)
    if quote := first.quote if is_whole else _short_quote(first.quote):
        yield line(quote, 6, "cyan")
    shown = others if is_whole else others[:_OTHERS]
    yield from (line(f"Also [{item.id}] {item.message}", 4) for item in shown)
    if len(others) > len(shown):
        yield line(f"And {len(others) - len(shown)} more like these.", 4)
    if first.advice and not first.offers:
        yield line(first.advice, 4)
    yield from _offers(finding, is_whole=is_whole)


def _offers(finding: Finding, *, is_whole: bool) -> Iterator[Text]:
    for offer in finding.first.offers:
        task = short_path(finding.first.trials[0].task_path)
        flags = ["--write"] if offer.to == "tests" else ["--state", "--write"]
        command = shlex.join(["seatrial", "loosen", task, finding.id or "", *flags])
        yield line(f"{phrases.OFFERS[offer.to]}: {command}", 4)
        changed = [row for row in offer.diff.splitlines()[2:] if row[0] in "+-" and row[1:].strip()]
        shown = changed if is_whole else [row[:_WIDTH] for row in changed[-_QUOTED_LINES:]]
        yield from (Text(" " * 6) + row for row in diff_lines("\n".join(shown)))


def _title(finding: Finding) -> str:
    first, message = finding.first, finding.message
    place = phrases.place_text(first)
    is_named = finding.id and (first.status not in ("skipped", "error") or is_unseen(first))
    lead = f"{first.status} [{finding.id}]" if is_named else f"{first.status} ({finding.check})"
    repeats_place = not place or place in message.partition("\n")[0]
    return f"{lead} {'' if repeats_place else f'{place}: '}{message}"


def _short_quote(quote: str) -> str:
    """Of a diff, only the lines that differ."""
    lines = [text.rstrip() for text in quote.split("\n") if text.strip()]
    start = next((n for n, text in enumerate(lines) if text.startswith("@@ ")), len(lines))
    lines[start:] = [text for text in lines[start:] if text.startswith(("+", "-"))]
    shown = [text[:_WIDTH] + ("…" if text[_WIDTH:] else "") for text in lines[:_QUOTED_LINES]]
    return "\n".join(shown) + (" …" if lines[_QUOTED_LINES:] else "")


def _hints(gate: Gate, findings: Sequence[Finding], *, verbose: bool) -> Iterator[str]:
    """Each command once, with the first finding that it fits as the example."""
    proofs = [
        f.first.trials[0] for f in findings if f.status in ("fail", "review") if f.first.trials
    ]
    if proofs and not verbose:
        yield f"Rerun:      {phrases.rerun_command(proofs[0])}"
    task = shlex.quote(short_path(gate.path))
    if any(map(_can_be_repaired, findings)):
        yield f"Repair:     seatrial repair {task}"
    if finding := finding_to_settle(findings):
        yield f"No defect:  seatrial accept {task} {shlex.quote(finding.id or '')} --reason '...'"
        if verbose and (verdict := verdict_to_save(finding)):
            words = f"{task} {shlex.quote(finding.first.id or '')} --expect {verdict}"
            yield f"Must {verdict}:  seatrial save-case {words} --reason '...'"
    if findings and not verbose:
        yield "More:       --verbose, --matrix, or `seatrial explain ID`"


def _can_be_repaired(finding: Finding) -> bool:
    """Its advice names a command only where that has not been tried in vain."""
    names_one = re.search(r"`seatrial (harden|strengthen|loosen)", finding.first.advice)
    return finding.status in ("fail", "review") and bool(names_one or finding.first.offers)
