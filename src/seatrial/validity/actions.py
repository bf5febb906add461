"""What to do first: every task's faults, gathered under the few actions that repair them."""

from collections.abc import Iterator, Sequence

from seatrial.gate import Evidence
from seatrial.gate.results import CHECKS
from seatrial.lint.results import GROUPS
from seatrial.results import bucket
from seatrial.validity.remedies import remedy_for, urgency
from seatrial.validity.results import BASES, Action, Basis, ChecklistRow, Fault, TaskAudit, TaskFlag
from seatrial.validity.task_evidence import TaskEvidence

_LENIENCE = ("O.a.1", "O.a.2")
"""The rows that a strict test fails, though it may be strict by right."""


def faults_of(
    task: TaskEvidence, rows: Sequence[ChecklistRow], flags: Sequence[TaskFlag]
) -> tuple[Fault, ...]:
    """The gate's come first. A row or a flag that repeats one of those adds nothing."""
    faults, seen = [], set[object]()
    for source, item, basis in _candidates(task, rows, flags):
        names = (
            {item.id} if item.id else {(item.message, item.file), *(t.path for t in item.trials)}
        )
        if item.status != "accepted" and seen.isdisjoint(names):
            faults.append(Fault(remedy_for(item, source), basis, item))
            seen |= names
    return tuple(faults)


def actions_for(tasks: Sequence[TaskAudit]) -> tuple[Action, ...]:
    """The best founded come first, and among those the ones that repair the most tasks."""
    pairs = [(task.name, fault) for task in tasks for fault in task.faults]
    pairs.sort(key=lambda pair: (BASES.index(pair[1].basis), urgency(pair[1].remedy)))
    actions = []
    for remedy, own in bucket(pairs, lambda pair: pair[1].remedy).items():
        first = own[0][1]
        sure = dict.fromkeys(name for name, fault in own if fault.basis == first.basis)
        others = dict.fromkeys(name for name, _ in own if name not in sure)
        actions.append(Action(*remedy, first.basis, tuple(sure), tuple(others), first.evidence))
    return tuple(sorted(actions, key=lambda one: (BASES.index(one.basis), -len(one.tasks))))


def _candidates(
    task: TaskEvidence, rows: Sequence[ChecklistRow], flags: Sequence[TaskFlag]
) -> Iterator[tuple[str, Evidence, Basis]]:
    found = [("lint", item) for item in task.lint(*GROUPS) if item.status == "fail"]
    found += [(check, item) for check in CHECKS for item in task.found(check)]
    for source, item in sorted(found, key=lambda pair: pair[1].status != "fail"):
        yield source, item, "proved" if item.status == "fail" else "suspected"
    for row in (row for row in rows if row.status == "failed"):
        for item in (item for item in row.evidence if item.status == "fail"):
            yield row.id, item, "proved" if item.trials and row.id not in _LENIENCE else "checklist"
    leads = [(row.id, row.evidence) for row in rows if row.status in ("failed", "not assessed")]
    for source, evidence in (*leads, *((flag.kind, flag.evidence) for flag in flags)):
        yield from ((source, item, "suspected") for item in evidence)
