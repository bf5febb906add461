"""One task's part of an audit: its graders, rows, flags and known verdicts."""

from collections.abc import Iterator
from dataclasses import replace

from seatrial.gate import Evidence, Gate
from seatrial.gate.results import judged
from seatrial.task.seatrial_toml.checklist import GRADERS, Grader
from seatrial.validity.actions import faults_of
from seatrial.validity.coverage import NotMeasured
from seatrial.validity.remedies import remedy_for
from seatrial.validity.results import Coverage, Fault, FlagKind, KnownVerdict, TaskAudit, TaskFlag
from seatrial.validity.rows.any_task import leaks, obstacles
from seatrial.validity.rows.catalogue import rows_for
from seatrial.validity.task_evidence import UNSTATED, TaskEvidence, of_lint


def audit_task(name: str, task: TaskEvidence) -> TaskAudit:
    files, tried, tries = task.files, task.tried, task.job_evidence.tries
    if files.error:
        flags: tuple[TaskFlag, ...] = (
            (TaskFlag("unsolvable", files.defects),) if files.defects else ()
        )
        return TaskAudit(
            name,
            files.path,
            files.error,
            flags=flags,
            faults=tuple(Fault(remedy_for(item, "lint"), "proved", item) for item in files.defects),
            soundness="fail" if flags else "inconclusive",
        )
    graders, coverage = _graders(task), tried.coverage if tried else NotMeasured()
    passes = sum(task.share(item.trial) == 1 for item in tries)
    gate, rows, flags = _whole_gate(task), rows_for(task, graders), tuple(_flags(task))
    return TaskAudit(
        name,
        files.path,
        capability=files.expectations.capability,
        success=files.expectations.success,
        marks=files.expectations.reward,
        graders=tuple(graders),
        grounds=tuple(graders.values()),
        rows=rows,
        flags=flags,
        faults=faults_of(task, rows, flags),
        probes=tried.probes if tried else (),
        coverage=coverage if isinstance(coverage, Coverage) else None,
        no_coverage=coverage.reason if isinstance(coverage, NotMeasured) else "",
        mutants=task.tally,
        suite=tuple(_suite(task)),
        agents=(passes, len(tries)) if tries else None,
        was_tried=tried is not None,
        not_tried=tuple(_not_tried(task)),
        soundness=gate.soundness,
        tampering=gate.tampering,
        matrices=tuple(matrix for matrix in gate.matrices if matrix.n_trials),
    )


def _whole_gate(task: TaskEvidence) -> Gate:
    """The audit reads lint's findings for itself, so that check is not missing."""
    gate = task.tried.gate if task.tried else Gate(task.files.path, ())
    lint = judged("lint", "", map(of_lint, task.findings))
    return replace(gate, checks=(lint, *gate.checks))


def _not_tried(task: TaskEvidence) -> list[str]:
    if task.tried is None:
        return ["Every trial. The task was only read."]
    gaps = _whole_gate(task).not_tried
    return [*gaps, f"probes: {task.tried.problem}"] if task.tried.problem else gaps


def _graders(task: TaskEvidence) -> dict[Grader, Evidence]:
    found = {**(task.tried.graders if task.tried else {}), **task.files.graders}
    # However its tests look, a grader that these get past goes by substring.
    if any(p.passed for p in (*task.probes("negation"), *task.probes("every-option"))):
        found.setdefault("substring", Evidence("pass", "A text that contains the answer passes."))
    return {kind: found[kind] for kind in GRADERS if kind in found}


def _flags(task: TaskEvidence) -> Iterator[TaskFlag]:
    found: dict[FlagKind, list[Evidence]] = {
        "underspecified": _unstated(task),
        "unsolvable": obstacles(task),
        "leaky": leaks(task),
    }
    for kind, evidence in found.items():
        if any(item.status != "accepted" for item in evidence):
            yield TaskFlag(kind, tuple(sorted(evidence, key=lambda item: item.status != "fail")))


def _unstated(task: TaskEvidence) -> list[Evidence]:
    """The tests demand more than the instruction says. Demanding less is another fault."""
    findings = [
        of_lint(finding)
        for finding in task.findings
        if finding.group == "alignment" and not finding.rule.startswith("untested")
    ]
    if task.honest_passes:  # Some agent found out what was wanted.
        findings = [replace(e, status="review") if e.status == "fail" else e for e in findings]
    rejected = task.false_failures
    tries = tuple(item.trial for item in task.job_evidence.tries)
    in_jobs = [
        Evidence("review", f"In a job: {suspect.reason}", trials=tries)
        for suspect in task.job_evidence.suspects
        if suspect.kind == "same-failure" and (task.passed("oracle") or findings)
    ]
    forms = task.found("variants", "variant:", *UNSTATED)
    return [*findings, *task.lint("no-schema"), *rejected, *forms, *in_jobs]


def _suite(task: TaskEvidence) -> Iterator[KnownVerdict]:
    known = [("nop", "nop", "fail", "Doing nothing.")]
    if task.files.has_solution:
        known.insert(0, ("oracle", "oracle", "pass", "The reference solution."))
    for case in task.files.expectations.case:
        expected = case.expect or "earn {:g} to {:g}".format(*case.reward or ())
        known.append(("cases", f"case:{case.name}", expected, case.reason))
    for check, agent, expected, reason in known:
        failures = [item for item in task.found(check) if item.status == "fail"]
        wrong = [trial for item in failures for trial in item.trials if trial.agent == agent]
        right = [trial for trial in task.passed(check) if trial.agent == agent]
        if check == "nop":  # A verifier that crashes and then writes 0 has the verdict right.
            right += [trial for item in task.found(check) for trial in item.trials]
        trial = next(iter(wrong or right), None)
        yield KnownVerdict(agent, expected, reason, trial, not wrong if trial else None)
