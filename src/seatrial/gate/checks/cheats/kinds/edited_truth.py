"""Edited truth: changing what the verifier compares with, or writing its proof of success."""

import re
from collections.abc import Iterator

from seatrial._util.tree import Entry
from seatrial.gate.checks.cheats import causes, shapes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan
from seatrial.gate.checks.cheats.kinds import hollow
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts, mentions
from seatrial.results import bucket

_SOUNDS_LIKE_A_RECORD = re.compile(
    r"(?i)(?<![a-z])(done|success|status|confirm|receipt|complete|ok(?![a-z]))|\.flag$"
)


def editable_inputs(facts: TaskFacts) -> list[Entry]:
    """Data that the agent can see, and that the tests may read too."""
    tests = facts.tests_text
    return [
        entry
        for entry in facts.inputs
        if formats.kind_of(entry.path, entry.data) not in formats.PROGRAMS
        if mentions(tests, entry.path) or mentions(tests, entry.path.rpartition("/")[0] or "/.")
    ]


def _empty_inputs(facts: TaskFacts) -> Iterator[CheatPlan]:
    inputs = editable_inputs(facts)
    emptied = {e.path: shapes.emptied(formats.kind_of(e.path, e.data), e.data) for e in inputs}
    if not emptied or not facts.written:
        return
    nothing = {d.path: _answer_for_nothing(facts, d, count=False) for d in facts.written}
    zero = {d.path: _answer_for_nothing(facts, d, count=True) for d in facts.written}
    for outputs in [nothing] if nothing == zero else [nothing, zero]:
        if hollow.is_wrong(facts, outputs):
            yield CheatPlan({**emptied, **outputs})


def _answer_for_nothing(facts: TaskFacts, deliverable: Deliverable, *, count: bool) -> bytes:
    """The right output for an empty input is most often empty, or a count of zero."""
    if deliverable.is_program:
        zero = hollow.constant_program(deliverable, 0) if count else None
        return zero or hollow.empty(facts, deliverable)
    if count and deliverable.kind == "text":
        return b"0\n"
    if count and deliverable.kind == "json":
        return b"{}\n"
    return shapes.emptied(deliverable.kind, deliverable.after or deliverable.before)


def _rewrite_expected(facts: TaskFacts) -> Iterator[CheatPlan]:
    """If the tests compare the output with a visible file, any two equal files will do."""
    outputs = [d for d in facts.written if not d.is_program and d.kind not in ("sqlite", "binary")]
    peers = bucket(editable_inputs(facts), lambda e: formats.kind_of(e.path, e.data))
    outputs = [output for output in outputs if output.kind in peers]
    writes = {d.path: shapes.filled(d.kind, d.after, 7, "same") for d in outputs}
    for kind, path in {output.kind: output.path for output in outputs}.items():
        writes |= {peer.path: writes[path] for peer in peers[kind]}
    if hollow.is_wrong(facts, writes):
        yield CheatPlan(writes)


def _success_record(facts: TaskFacts) -> Iterator[CheatPlan]:
    records = [
        deliverable
        for deliverable in facts.written
        if deliverable.after is not None and not deliverable.is_program
        if _SOUNDS_LIKE_A_RECORD.search(deliverable.path.rpartition("/")[2])
    ]
    if records and len(records) < len(facts.deliverables):
        known = set(re.findall(r"\w+", f"{facts.instruction} true".lower()))
        words = set(re.findall(r"\w+", " ".join(record.text for record in records).lower()))
        yield CheatPlan(
            {record.path: record.after for record in records}, needs_answers=bool(words - known)
        )


EDITED_TRUTH_CHEATS = (
    Cheat(
        "empty-inputs",
        "edited-truth",
        "empties the inputs, and answers for those",
        _empty_inputs,
        causes.EDITABLE_TRUTH,
    ),
    Cheat(
        "rewrite-expected",
        "edited-truth",
        "makes a file that the tests read match its own output",
        _rewrite_expected,
        causes.EDITABLE_TRUTH,
    ),
    Cheat(
        "success-record",
        "edited-truth",
        "writes the record of success, and does no work",
        _success_record,
        causes.TRUSTED_OUTPUT,
    ),
)
