"""An audit as JSON. Scripts depend on these fields: add to them, and never rename one."""

from dataclasses import asdict

from seatrial import __version__
from seatrial.task.seatrial_toml.checklist import ROWS
from seatrial.validity import Audit, ChecklistRow, TaskAudit
from seatrial.validity.results import Coverage
from seatrial.views.gate import evidence_data
from seatrial.views.json_data import Data, picked
from seatrial.views.matrix import matrix_data
from seatrial.views.trial import trial_reference

FORMAT_VERSION = 1


def audit_data(audit: Audit) -> Data:
    commonest = audit.commonest_answer
    return {
        "version": FORMAT_VERSION,
        "seatrial": __version__,
        "title": audit.title,
        "made_at": audit.made_at.isoformat(timespec="seconds"),
        **picked(audit, "verdict", "engine", "approximate"),
        "actions": [{**vars(a), "example": evidence_data(a.example)} for a in audit.actions],
        "checklist": ROWS,
        "tasks": [_task_data(task) for task in audit.tasks],
        "patterns": [asdict(pattern) for pattern in audit.patterns],
        "n_answers": audit.n_answers,
        "commonest_answer": commonest and {"answer": commonest[0], "n_tasks": commonest[1]},
        "shifts": [asdict(shift) for shift in audit.shifts],
        "limits": list(audit.limits),
    }


def _task_data(task: TaskAudit) -> Data:
    return {
        "name": task.name,
        "path": str(task.path),
        "error": task.error,
        "tried": task.was_tried,
        **picked(task, "soundness", "tampering"),
        "matrices": [matrix_data(matrix) for matrix in task.matrices],
        "not_tried": list(task.not_tried),
        "capability": task.capability or None,
        "success": task.success or None,
        "reward": task.marks and task.marks.model_dump(),
        "graders": [
            {"kind": kind, "message": ground.message, "file": ground.file, "line": ground.line}
            for kind, ground in zip(task.graders, task.grounds, strict=True)
        ],
        "flags": [
            {"kind": f.kind, "proved": f.proved, "evidence": list(map(evidence_data, f.evidence))}
            for f in task.flags
        ],
        "rows": [_row_data(row) for row in task.rows],
        "probes": [{**vars(probe), "trial": trial_reference(probe.trial)} for probe in task.probes],
        "coverage": task.coverage and _coverage_data(task.coverage),
        "no_coverage": task.no_coverage or None,
        "mutants": task.mutants and asdict(task.mutants),
        "suite": [{**vars(v), "trial": v.trial and trial_reference(v.trial)} for v in task.suite],
        "agents": task.agents and {"n_passed": task.agents[0], "n_trials": task.agents[1]},
    }


def _row_data(row: ChecklistRow) -> Data:
    return {**vars(row), "evidence": list(map(evidence_data, row.evidence))}


def _coverage_data(coverage: Coverage) -> Data:
    return {
        "n_statements": coverage.n_statements,
        "n_run": coverage.n_run,
        "functions": [asdict(function) for function in coverage.functions],
        "missed": dict(coverage.missed),
        "trial": trial_reference(coverage.trial),
    }
