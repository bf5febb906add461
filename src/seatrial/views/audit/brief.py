"""An audit in a few lines, which follow its actions in the document and in a terminal."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Literal

from seatrial._util.plain_text import first_few
from seatrial.gate.explanations import CONCERNS
from seatrial.results import bucket
from seatrial.task.seatrial_toml.checklist import ROWS
from seatrial.validity import Audit, ChecklistRow, TaskAudit
from seatrial.validity.results import FLAG_KINDS, STATUSES
from seatrial.views.phrases import count

Point = tuple[Literal["fail", "review", "pass", "note"], str]

PATTERNS = {
    "telling-name": "Names that predict the answer",
    "common-answer": "One answer for many tasks",
    "near-duplicates": "Near-duplicates",
}


def by_row(audit: Audit) -> dict[str, list[tuple[TaskAudit, ChecklistRow]]]:
    found = bucket(((t, row) for t in audit.tasks for row in t.rows), lambda pair: pair[1].id)
    return {row: found[row] for row in ROWS if row in found}


def by_cause(failed: Sequence[tuple[TaskAudit, ChecklistRow]]) -> list[tuple[str, list[str]]]:
    """Why a row fails, and in which tasks, commonest first. A task counts under each cause."""
    names: dict[str, list[str]] = {}
    for task, row in failed:
        found = dict.fromkeys(item.message for item in row.evidence if item.status == "fail")
        for cause in [message for message in found if message in row.summary] or [row.summary]:
            names.setdefault(cause, []).append(task.name)
    return sorted(names.items(), key=lambda pair: -len(pair[1]))


def scope_text(audit: Audit) -> str:
    tried = sum(task.was_tried for task in audit.tasks)
    engine = f"the {audit.engine} engine" + (" (approximate)" if audit.approximate else "")
    how = f"{tried} tried on {engine}" if tried else "read and not run"
    return f"{count(len(audit.tasks), 'task')}, {how}."


def points(audit: Audit) -> Iterator[Point]:
    total = len(audit.tasks)
    if unread := [task.error for task in audit.tasks if task.error]:
        text = f"{len(unread)} of {total} tasks are invalid or unreadable, and have no checklist."
        yield "review", f"{text} {'The first: ' if unread[1:] else ''}{unread[0]}"
    yield from _answers(audit)
    for kind in FLAG_KINDS:
        flags = [flag for task in audit.tasks for flag in task.flags if flag.kind == kind]
        found = sum(flag.proved for flag in flags)
        text = f"{kind.title()}: {found} of {total} found, and {len(flags) - found} suspected."
        if flags:
            yield "fail" if found else "review", text
    if not any(task.flags for task in audit.tasks):
        yield "note", "No task is flagged as underspecified, unsolvable or leaky."
    for row, pairs in sorted(by_row(audit).items(), key=lambda item: _weight(item[1])):
        if failed := [(task, one) for task, one in pairs if one.status == "failed"]:
            cause, names = by_cause(failed)[0]
            lead = "" if len(names) == len(failed) else f"For {len(names)} of them: "
            unknown = sum(one.status == "not assessed" for _, one in pairs)
            counts = f"{len(failed)} of {len(pairs)}"
            if unknown:
                counts += f" ({unknown} not assessed)"
            yield "fail", f'{row}, "{ROWS[row]}", fails for {counts}. {lead}{cause}'
    for name, patterns in bucket(audit.patterns, lambda pattern: pattern.kind).items():
        tasks = len({task for pattern in patterns for task in pattern.tasks})
        yield "fail", f"{PATTERNS[name]}: {tasks} tasks, in {count(len(patterns), 'group')}."
    statuses = Counter(row.status for task in audit.tasks for row in task.rows)
    counts = ", ".join(f"{statuses[status]:,} {status}" for status in STATUSES)
    yield "note", f"Of {statuses.total():,} checklist rows over all tasks: {counts}."


def _weight(pairs: Sequence[tuple[TaskAudit, ChecklistRow]]) -> tuple[int, int]:
    """The rows that trials have failed come first, and the commonest of those."""
    failed = [row for _, row in pairs if row.status == "failed"]
    return -sum(any(item.trials for item in row.evidence) for row in failed), -len(failed)


def _answers(audit: Audit) -> Iterator[Point]:
    if audit.verdict == "inconclusive":
        yield "review", f"It is inconclusive, since {' and '.join(_doubts(audit))}."
    for concern in CONCERNS if any(task.was_tried for task in audit.tasks) else ():
        tally = Counter(getattr(task, concern) for task in audit.tasks)
        counts = ", ".join(f"{tally[word]} {word}" for word in ("pass", "fail", "inconclusive"))
        yield "note", f"{concern.title()}: {counts}."


def _doubts(audit: Audit) -> Iterator[str]:
    rows = [row for task in audit.tasks for row in task.rows if row.status == "not assessed"]
    if rows:
        yield f"some rows were not assessed ({first_few(list(dict.fromkeys(r.id for r in rows)))})"
    if any(task.flags for task in audit.tasks):
        yield "a flag is suspected"
    elif audit.actions and not rows:
        yield "a lead is open"
    if any(task.error for task in audit.tasks):
        yield "a task could not be read"
    if not all(task.graders or task.error for task in audit.tasks):
        yield "a task's kind of grader is unknown"
