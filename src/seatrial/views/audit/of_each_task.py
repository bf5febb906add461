"""The sections of an audit that go task by task."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import get_args

from seatrial._util.files import short_path
from seatrial.task.seatrial_toml.checklist import GRADERS, ROWS
from seatrial.validity import ChecklistRow, TaskAudit
from seatrial.validity.results import GraderProbe, KnownVerdict, ProbeKind
from seatrial.views import phrases
from seatrial.views.audit.pieces import BADGES, Layout, findings, more_text, note, say
from seatrial.views.document import (
    Block,
    Fold,
    Heading,
    Items,
    Line,
    Paragraph,
    Piece,
    Table,
    TextSpan,
    prose,
)
from seatrial.views.matrix import matrix_blocks

_SHOWN_FINDINGS = 20


def measurements(layout: Layout) -> Iterator[Block]:
    tasks = layout.audit.tasks
    yield Heading("Probes, coverage and near misses")
    probed = [task for task in tasks if task.probes]
    coded = [task for task in tasks if task.coverage or task.no_coverage]
    if probed:
        yield note(
            "Text and answer graders: how many probes passed. Other wording and filler may pass. "
            "A negation, every option at once, and a guess must not."
        )
        header = ("Task", "Other wording", "Filler", "Negation", "Every option", "Guesses")
        rows = [
            [[layout.name(task.name)], *(_passes(task.probes, k) for k in get_args(ProbeKind))]
            for task in layout.first(probed)
        ]
        yield from (Table(header, rows), *layout.rest(probed))
    if coded:
        yield note("Code graders: the statements that the solution wrote, under the tests.")
        columns = ("Task", "Statements run", "Highest complexity", "Near misses caught")
        rows = [[[layout.name(task.name)], *_code_cells(task)] for task in layout.first(coded)]
        yield from (Table(columns, rows), *layout.rest(coded))
    if not (probed or coded):
        yield say("Not assessed. These need trials, and a solution that delivers text or code.")


def suite(layout: Layout) -> Iterator[Block]:
    yield Heading("The known-verdict suite")
    tasks = [task for task in layout.audit.tasks if task.suite]
    results = Counter(one.is_right for task in tasks for one in task.suite)
    with_cases = [task for task in tasks if any(one.name.startswith("case:") for one in task.suite)]
    yield say(
        f"Each task's suite is its solution, doing nothing, and its author's cases. "
        f"{len(with_cases)} of {len(tasks)} tasks have cases. Of {results.total():,} verdicts, "
        f"{results[True]} were right, {results[False]} wrong, and {results[None]:,} not assessed."
    )
    shown = [t for t in tasks if t in with_cases or any(v.is_right is False for v in t.suite)]
    for task in layout.first(shown):
        right = sum(one.is_right is True for one in task.suite)
        summary: Line = [
            TextSpan(task.name, "strong"),
            f": {right} of {len(task.suite)} shown right",
        ]
        table = Table(("Attempt", "Must", "Result", "Why"), [_verdict(one) for one in task.suite])
        yield Fold(summary, [table], is_open=any(one.is_right is False for one in task.suite))
    yield from layout.rest(shown)
    if len(with_cases) < len(tasks):
        yield say("Add a case with `seatrial save-case`: another valid route, or a near miss.")


def tasks(layout: Layout) -> Iterator[Block]:
    yield Heading("Each task")
    for task in layout.detailed:
        failed = [row.id for row in task.rows if row.status == "failed"]
        statuses = Counter(row.status for row in task.rows)
        counts = ", ".join(f"{statuses[s]} {s}" for s in BADGES if statuses[s] and s != "failed")
        summary: list[Piece] = [
            TextSpan(task.name, "strong"),
            " ",
            TextSpan(counts or "could not be read", "quiet"),
        ]
        summary += [" ", TextSpan(f"✗ {', '.join(failed)}", "bad")] if failed else []
        yield Fold(summary, list(_task(task)), layout.anchors[task.name])
    yield from more_text(len(layout.audit.tasks) - len(layout.detailed))


def _task(task: TaskAudit) -> Iterator[Block]:
    yield Paragraph([TextSpan(short_path(task.path), "code")])
    if task.error:
        yield say(task.error)
        return
    yield say(f"Soundness: {task.soundness}. Tampering: {task.tampering}.")
    for kind, ground in zip(task.graders, task.grounds, strict=True):
        place: Line = [" ", TextSpan(phrases.place_text(ground), "code")] if ground.file else []
        yield Paragraph([TextSpan(GRADERS[kind][1], "strong"), f": {ground.message}", *place])
    yield Table(("Row", "", "Status", "Evidence"), [_row(row) for row in task.rows])
    for matrix in task.matrices:
        yield from matrix_blocks(matrix)
    if task.not_tried:
        yield from (note("Not tried:"), Items(list(map(prose, task.not_tried))))
    against = (item for row in task.rows for item in row.evidence)
    accepted = {(e.message, e.file, e.line): e for e in against if e.status == "accepted"}
    faults = [fault.evidence for fault in task.faults]
    yield from findings([*faults, *accepted.values()], _SHOWN_FINDINGS)


def _row(row: ChecklistRow) -> list[Line]:
    text: list[Piece] = prose(row.advice if not row.evidence else f"{row.summary} {row.advice}")
    if row.attestation and row.status != "attested":
        text += [TextSpan(f" The author attests: {row.attestation}", "quiet")]
    return [[row.id], [ROWS[row.id]], [BADGES[row.status]], text]


def _passes(probes: Sequence[GraderProbe], kind: ProbeKind) -> Line:
    results = [probe.passed for probe in probes if probe.kind == kind and probe.passed is not None]
    if not results:
        return [TextSpan("not tried", "quiet")]
    text = f"{sum(results)} of {len(results)}"
    return [
        TextSpan(f"✗ {text}", "bad") if any(results) and kind not in ("wording", "filler") else text
    ]


def _code_cells(task: TaskAudit) -> list[Line]:
    caught = _share(task.mutants.caught, task.mutants.tried) if task.mutants else "not tried"
    if task.mutants and task.mutants.timed_out:
        caught += f", and {task.mutants.timed_out} more stopped unjudged"
    if task.coverage is None:
        return [[TextSpan(f"Not assessed. {task.no_coverage}", "quiet")], [], [caught]]
    top = task.coverage.most_complex
    run = _share(task.coverage.n_run, task.coverage.n_statements)
    return [[run], [f"{top.complexity} ", TextSpan(f"in {top.name}", "quiet")], [caught]]


def _share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / whole:.0%})"


def _verdict(one: KnownVerdict) -> list[Line]:
    result: Line = [BADGES["not assessed"]]
    if one.trial:
        badge = TextSpan("✓ right", "good") if one.is_right else TextSpan("✗ wrong", "bad")
        result = [badge, f" {phrases.reward_text(one.trial)}"]
    return [[TextSpan(one.name, "code")], [one.expected], result, [one.reason]]
