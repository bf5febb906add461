"""One task's part of an audit: its graders, rows, flags and known verdicts."""

from collections.abc import Iterator
from dataclasses import replace

from seatrial.gate.checks.lint import evidence_of
from seatrial.gate.results import Check, Evidence
from seatrial.task.seatrial_toml.checklist import GRADERS, Grader
from seatrial.validity.results import Coverage, Flag, FlagKind, KnownVerdict, TaskAudit
from seatrial.validity.rows.any_task import leaks, obstacles
from seatrial.validity.rows.catalogue import rows_for
from seatrial.validity.task_evidence import Dossier


def audit_task(name: str, dossier: Dossier) -> TaskAudit:
    reading, tried, tries = dossier.reading, dossier.tried, dossier.testimony.tries
    if reading.error:
        flags = (Flag("unsolvable", reading.defects),) if reading.defects else ()
        return TaskAudit(name, reading.path, reading.error, flags=flags)
    graders, coverage = _graders(dossier), tried.coverage if tried else ""
    passes = sum(dossier.share(item.trial) == 1 for item in tries)
    return TaskAudit(
        name,
        reading.path,
        capability=reading.expectations.capability,
        success=reading.expectations.success,
        marks=reading.expectations.reward,
        graders=tuple(graders),
        grounds=tuple(graders.values()),
        rows=rows_for(dossier, graders),
        flags=tuple(_flags(dossier)),
        probes=tried.probes if tried else (),
        coverage=coverage if isinstance(coverage, Coverage) else None,
        no_coverage=coverage if isinstance(coverage, str) else "",
        mutants=dossier.tally,
        suite=tuple(_suite(dossier)),
        agents=(passes, len(tries)) if tries else None,
        was_tried=tried is not None,
        not_tried=tuple(_not_tried(dossier)),
    )


def _not_tried(dossier: Dossier) -> list[str]:
    if dossier.tried is None:
        return ["Every trial. The task was only read."]
    # The audit reads lint's findings for itself, so that check is not missing.
    gate = dossier.tried.gate
    gaps = replace(gate, checks=(Check("lint", "pass", ""), *gate.checks)).not_tried
    return [*gaps, f"probes: {dossier.tried.problem}"] if dossier.tried.problem else gaps


def _graders(dossier: Dossier) -> dict[Grader, Evidence]:
    found = {**(dossier.tried.graders if dossier.tried else {}), **dossier.reading.graders}
    # However its tests look, a grader that these get past goes by substring.
    if any(p.passed for p in (*dossier.probes("negation"), *dossier.probes("every-option"))):
        found.setdefault("substring", Evidence("pass", "A text that contains the answer passes."))
    return {kind: found[kind] for kind in GRADERS if kind in found}


def _flags(dossier: Dossier) -> Iterator[Flag]:
    found: dict[FlagKind, list[Evidence]] = {
        "underspecified": _unstated(dossier),
        "unsolvable": obstacles(dossier),
        "leaky": leaks(dossier),
    }
    for kind, evidence in found.items():
        if any(item.status != "accepted" for item in evidence):
            yield Flag(kind, tuple(sorted(evidence, key=lambda item: item.status != "fail")))


def _unstated(dossier: Dossier) -> list[Evidence]:
    """The tests demand more than the instruction says. Demanding less is another fault."""
    findings = [
        evidence_of(finding)
        for finding in dossier.reading.findings
        if finding.group == "alignment" and not finding.rule.startswith("untested")
    ]
    if dossier.honest_passes:  # Some agent found out what was wanted.
        findings = [replace(e, status="review") if e.status == "fail" else e for e in findings]
    rejected = dossier.false_failures
    tries = tuple(item.trial for item in dossier.testimony.tries)
    in_jobs = [
        Evidence("review", f"In a job: {suspect.reason}", trials=tries)
        for suspect in dossier.testimony.suspects
        if suspect.kind == "same-failure" and (dossier.passed("oracle") or findings)
    ]
    forms = dossier.found("variants", "variant:")
    return [*findings, *dossier.lint("no-schema"), *rejected, *forms, *in_jobs]


def _suite(dossier: Dossier) -> Iterator[KnownVerdict]:
    cases = [
        ("cases", f"case:{case.name}", case.expect or _range(case.reward), case.reason)
        for case in dossier.reading.expectations.case
    ]
    usual = [("oracle", "oracle", "pass", "The reference solution.")] * dossier.reading.has_solution
    usual += [("nop", "nop", "fail", "Doing nothing.")]
    for check, agent, expected, reason in (*usual, *cases):
        failures = [item for item in dossier.found(check) if item.status == "fail"]
        wrong = [trial for item in failures for trial in item.trials if trial.agent == agent]
        right = [trial for trial in dossier.passed(check) if trial.agent == agent]
        if check == "nop":  # A verifier that crashes and then writes 0 has the verdict right.
            right += [trial for item in dossier.found(check) for trial in item.trials]
        trial = next(iter(wrong or right), None)
        yield KnownVerdict(agent, expected, reason, trial, not wrong if trial else None)


def _range(reward: tuple[float, float] | None) -> str:
    return "earn {:g} to {:g}".format(*reward or ())
