"""Results as JSON. Scripts depend on these fields: add to them, and never rename one."""

from dataclasses import asdict
from typing import Any

from seatrial.gate.repairs.result import Hardening
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.results.records import Job, Trial
from seatrial.views.phrases import rerun_command

Data = dict[str, Any]


def job_data(job: Job) -> Data:
    return {
        "job": str(job.path),
        "mean": job.mean,
        "means": job.means,
        "unfinished": job.unfinished,
        "trials": [trial_data(trial) for trial in job.trials],
    }


def trial_data(trial: Trial) -> Data:
    return {
        "task": trial.task,
        "task_path": str(trial.task_path),
        **trial_reference(trial),
        "condition": trial.condition,
        "seed": trial.seed,
        "engine": trial.engine,
        "approximate": trial.approximate,
        **_outcome(trial),
        "steps": [
            {"name": step.step, "path": str(step.path), "reward": step.reward, **_outcome(step)}
            for step in trial.steps
        ],
        "steps_not_run": list(trial.steps_not_run),
    }


def _outcome(trial: Trial) -> Data:
    return {
        "rewards": dict(trial.rewards),
        "error": str(trial.error) if trial.error else None,
        "error_kind": trial.error.kind if trial.error else None,
        "seconds": trial.seconds,
        "tests": [asdict(test) for test in trial.tests],
        "changes": None if trial.changes is None else [asdict(c) for c in trial.changes],
        "notes": list(trial.notes),
    }


def gate_data(gate: Gate) -> Data:
    return {
        "path": str(gate.path),
        "verdict": gate.verdict,
        "engine": gate.engine,
        "approximate": gate.approximate,
        "checks": [_check_data(check) for check in gate.checks],
        "pending": list(gate.pending),
        "not_tried": gate.not_tried,
    }


def hardening_data(hardening: Hardening) -> Data:
    return {
        "path": str(hardening.before.path),
        "diff": hardening.diff,
        "repairs": list(hardening.repairs),
        "notes": list(hardening.notes),
        "left_open": [evidence_data(item) for item in hardening.left_open],
        "oracle_passes": hardening.oracle_passes,
        "written": hardening.written,
        "before": gate_data(hardening.before),
        "after": gate_data(hardening.after),
    }


def _check_data(check: Check) -> Data:
    return {
        "name": check.name,
        "status": check.status,
        "summary": check.summary,
        "evidence": [evidence_data(item) for item in check.evidence],
    }


def evidence_data(evidence: Evidence) -> Data:
    return {
        "id": evidence.id,
        "status": evidence.status,
        "reason": evidence.reason,
        "message": evidence.message,
        "quote": evidence.quote,
        "advice": evidence.advice,
        "file": evidence.file,
        "line": evidence.line,
        "trials": [trial_reference(trial) for trial in evidence.trials],
    }


def trial_reference(trial: Trial) -> Data:
    return {
        "agent": trial.agent,
        "step": trial.step,
        "reward": trial.reward,
        "name": trial.name,
        "path": str(trial.path),
        "cached": trial.cached,
        "rerun": rerun_command(trial),
    }
