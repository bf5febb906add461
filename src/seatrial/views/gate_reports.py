"""The gates of many tasks, for a CI system: JUnit XML, and a summary in Markdown."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from seatrial._util.files import short_path
from seatrial._util.plain_text import plain
from seatrial.gate import Check, Evidence, Gate
from seatrial.gate.digest import findings_of
from seatrial.results import bucket
from seatrial.task.git_changes import Changes
from seatrial.views import phrases
from seatrial.views.document import (
    Block,
    Heading,
    Items,
    Line,
    Paragraph,
    Quote,
    Table,
    TextSpan,
    as_markdown,
    prose,
)
from seatrial.views.gate_text import gates_summary
from seatrial.views.json_data import Data, picked
from seatrial.views.verdict import accepted_text

_JUNIT_TAGS = {"fail": "failure", "review": "error", "error": "error"}
_JUNIT_COUNTS = {"failures": "failure", "errors": "error", "skipped": "skipped"}
_VERDICTS = ("fail", "inconclusive", "pass")
# GitHub drops a step's summary above 1 MiB.
_MOST_BYTES = 900_000
_FINDINGS_SHOWN = 10


@dataclass(frozen=True)
class Report:
    gates: Sequence[Gate] = ()
    changes: Changes | None = None
    error: str = ""
    """Why nothing was checked."""


def changes_text(changes: Changes) -> str:
    total = phrases.count(len(changes.changed) + len(changes.unchanged), "task")
    sentences = [f"{len(changes.changed)} of {total} changed since {changes.ref}."]
    if changes.unchanged:
        sentences.append("The rest were not checked." if changes.changed else "None was checked.")
    if changes.removed:
        sentences.append(f"Removed or moved: {', '.join(map(short_path, changes.removed))}.")
    return " ".join([*sentences, *changes.notes])


def changes_data(changes: Changes) -> Data:
    return {
        "since": changes.ref,
        "unchanged": list(map(str, changes.unchanged)),
        "removed": list(map(short_path, changes.removed)),
        "notes": list(changes.notes),
    }


def junit_report(report: Report) -> str:
    """A suite for each task, and a case for each of its checks."""
    root = Element("testsuites", name="seatrial check")
    for gate in report.gates:
        facts = {"engine": phrases.engine_text(gate), **picked(gate, "soundness", "tampering")}
        suite = _add_suite(root, short_path(gate.path), _all_checks(gate), facts)
        if gate.not_tried:
            SubElement(suite, "system-out").text = _xml("\n".join(["Not tried:", *gate.not_tried]))
    if report.error:
        _add_suite(root, "seatrial", [Check("check", "error", report.error)], {})
    _count(root)
    ElementTree.indent(root)
    body = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{body}\n'


def _all_checks(gate: Gate) -> list[Check]:
    return [*gate.checks, *(Check(name, "error", "It did not finish.") for name in gate.pending)]


def _add_suite(root: Element, name: str, checks: Sequence[Check], facts: Data) -> Element:
    suite = SubElement(root, "testsuite", name=_xml(name))
    if known := {key: value for key, value in facts.items() if value}:
        properties = SubElement(suite, "properties")
        for key, value in known.items():
            SubElement(properties, "property", name=key, value=value)
    for check in checks:
        case = SubElement(suite, "testcase", classname=_xml(name), name=check.name)
        findings = ("\n".join([_words(item), *_quotes(item)]) for item in _findings(check))
        details = _xml("\n\n".join([check.summary, *findings]))
        if check.status == "pass":
            SubElement(case, "system-out").text = details
        elif check.status == "skipped":
            SubElement(case, "skipped", message=_xml(check.summary))
        else:
            tag = _JUNIT_TAGS[check.status]
            SubElement(case, tag, type=check.status, message=_xml(_headline(check))).text = details
    _count(suite)
    return suite


def _headline(check: Check) -> str:
    """A CI system may show no more than this, and "1 error" does not say what is wrong."""
    causes = [item.message for item in check.evidence if item.status == check.status]
    return " ".join(dict.fromkeys([check.summary, *causes[:1]]))


def _count(element: Element) -> None:
    for name, tag in {"tests": "testcase", **_JUNIT_COUNTS}.items():
        element.set(name, str(sum(1 for _ in element.iter(tag))))


def _xml(words: str) -> str:
    """XML has no way to write some characters, not even escaped."""
    return re.sub("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]", "\ufffd", plain(words))


def markdown_report(report: Report) -> str:
    """The tasks that need attention come first, so they survive a cut."""
    parts, size = [], 0
    for part in (as_markdown([block]) for block in _blocks(report)):
        size += len(part.encode()) + 1
        if size > _MOST_BYTES:
            parts.append("The rest is cut, for its size. The command's output has it all.\n")
            break
        parts.append(part)
    return "\n".join(parts)


def _blocks(report: Report) -> Iterator[Block]:
    gates = sorted(report.gates, key=lambda gate: _VERDICTS.index(gate.verdict))
    yield Heading("Seatrial check")
    if report.error:
        yield Paragraph([TextSpan("Nothing was checked.", "strong"), " ", *prose(report.error)])
    if gates:
        yield Paragraph([TextSpan(gates_summary(gates).plain, "strong")])
    if report.changes:
        yield Paragraph(prose(changes_text(report.changes)))
    if engines := sorted(set(map(phrases.engine_text, gates)) - {""}):
        yield Paragraph([f"Trials ran on the {' and the '.join(engines)}."])
    if gates:
        yield _table(gates)
    for gate in gates:
        yield from _details(gate)
    yield from _not_tried(gates)


def _not_tried(gates: Sequence[Gate]) -> Iterator[Block]:
    """What holds for every task is said once."""
    lists = {short_path(gate.path): gate.not_tried for gate in gates}
    if not any(lists.values()):
        return
    shared = [t for t in gates[0].not_tried if all(t in own for own in lists.values())]
    yield Heading("Not tried", 3)
    if shared:
        yield Items(list(map(prose, shared)))
    for name, own in lists.items():
        if rest := [prose(gap) for gap in own if gap not in shared]:
            yield from (Paragraph([TextSpan(name, "strong")]), Items(rest))


def _table(gates: Sequence[Gate]) -> Table:
    names = list(dict.fromkeys(check.name for gate in gates for check in _all_checks(gate)))

    def row(gate: Gate) -> list[Line]:
        statuses = {check.name: _marked(check.status) for check in _all_checks(gate)}
        verdict = TextSpan(_marked(gate.verdict), "strong")
        rest = [_marked(gate.soundness), _marked(gate.tampering)]
        rest += [statuses.get(name, "") for name in names]
        return [[short_path(gate.path)], [verdict], *([cell] for cell in rest)]

    return Table(["Task", "Verdict", "Soundness", "Tampering", *names], list(map(row, gates)))


def _details(gate: Gate) -> Iterator[Block]:
    checks = [
        check
        for check in _all_checks(gate)
        if (check.counts and check.status != "pass")
        or any(item.status == "accepted" for item in check.evidence)
    ]
    if checks:
        yield Heading(short_path(gate.path), 3)
        if accepted := accepted_text(gate):
            yield Paragraph([f"{accepted}."])
    findings = findings_of(gate)
    leaders = list(dict.fromkeys(finding.check for finding in findings if finding.is_open))
    checks.sort(key=lambda check: [*leaders, check.name].index(check.name))
    # What stops one check, such as a task that does not load, stops the rest too.
    for alike in bucket(checks, _reason_to_skip).values():
        check, names = alike[0], ", ".join(one.name for one in alike)
        title = TextSpan(f"{names}: {_marked(check.status)}.", "strong")
        yield Paragraph([title, " ", *prose(check.summary)])
        shown = _findings(check)
        for item in shown[:_FINDINGS_SHOWN]:
            yield Items([prose(_words(item))])
            yield from map(Quote, _quotes(item))
        if len(shown) > _FINDINGS_SHOWN:
            yield Paragraph([f"And {len(shown) - _FINDINGS_SHOWN} more."])


def _reason_to_skip(check: Check) -> str:
    return check.summary if check.status == "skipped" and not check.evidence else check.name


def _findings(check: Check) -> list[Evidence]:
    """One for all steps, though each that has an ID of its own is named."""
    return [
        item
        for one in findings_of(Gate(Path(), (check,)))
        for item in (replace(one.first, id=one.id, message=one.message), *one.others)
    ]


def _words(item: Evidence) -> str:
    place = phrases.place_text(item)
    place = f"{place}:" if place and not item.message.startswith(place) else ""
    lead = f"{item.status} [{item.id}]" if item.id else f"{item.status}:"
    return " ".join(filter(None, (lead, place, item.message, item.reason or item.advice)))


def _quotes(item: Evidence) -> list[str]:
    has_proof = item.trials and item.status in ("fail", "review")
    rerun = phrases.rerun_command(item.trials[0]) if has_proof else ""
    return list(filter(None, (item.quote, rerun)))


def _marked(status: str) -> str:
    return f"{phrases.MARKS[status]} {status}"
