"""All the evidence on one task, in the forms that rows and flags ask for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from seatrial.gate import Check, Evidence, explain, unseen
from seatrial.gate.checks.cases import FALSE_FAILURE
from seatrial.gate.checks.lint import evidence_of
from seatrial.gate.explanations import without_step
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose
from seatrial.validity.file_evidence import FileEvidence
from seatrial.validity.job_evidence import JobEvidence
from seatrial.validity.results import CheckTally, GraderProbe, ProbeKind
from seatrial.validity.trial_evidence import SOLVE_FIRST, TrialEvidence

WITH_TRIALS = "Audit it with trials."
NOT_FOLLOWED = "Lint could not follow all that the tests do. Attest the row, if it holds."


@dataclass(frozen=True)
class TaskEvidence:
    files: FileEvidence
    tried: TrialEvidence | None
    job_evidence: JobEvidence

    def lint(self, *names: str) -> list[Evidence]:
        """The findings of these rules or groups."""
        return [
            evidence_of(finding)
            for finding in self.files.findings
            if finding.group in names or any(part.rule in names for part in finding.parts)
        ]

    def check(self, name: str) -> Check | None:
        checks = self.tried.gate.checks if self.tried else ()
        return next((check for check in checks if check.name == name), None)

    def evidence(self, check: str) -> Sequence[Evidence]:
        found = self.check(check)
        return found.evidence if found else ()

    def found(self, check: str, *ids: str) -> list[Evidence]:
        """What a check holds against the task, or only that with IDs which start so."""
        return [
            item
            for item in self.evidence(check)
            if item.status in ("fail", "review", "accepted") and not _is_the_machines(item)
            if not unseen.is_unseen(item)
            if not ids or without_step(item.id or "").startswith(ids)
        ]

    def passed(self, check: str) -> list[Trial]:
        """The trials that went as they should."""
        passes = (item for item in self.evidence(check) if item.status == "pass")
        return [trial for item in passes if not item.mutants for trial in item.trials]

    def obstacle(self, check: str) -> str | None:
        """Why a check does not speak for the task. None if it ran whole."""
        found = self.check(check)
        if found is None:
            return WITH_TRIALS
        for item in found.evidence:
            if _is_the_machines(item):
                return f"{item.message} Audit it where that works.".strip()
            if item.status in ("error", "skipped"):
                return f"{item.message} {item.advice}".strip()
        if found.status in ("error", "skipped"):
            return found.summary
        # Tests that reject even the solution reject every wrong answer too, and that shows nothing.
        if check in ("cheats", "nop") and self.files.has_solution and not self.passed("oracle"):
            return SOLVE_FIRST
        if check == "cheats" and not self.files.has_solution and not self.honest_passes:
            return "Nothing shows that these tests can pass at all. Add a solution, or give a job."
        return None

    def share(self, trial: Trial) -> float:
        return self.files.expectations.reward.share(trial.reward, trial.rewards)

    def probes(self, kind: ProbeKind) -> list[GraderProbe]:
        probes = self.tried.probes if self.tried else ()
        return [probe for probe in probes if probe.kind == kind and probe.passed is not None]

    def cheats(self, names: Iterable[str]) -> list[Trial]:
        """The trials of these cheats that earned nothing."""
        wanted = {f"cheat:{name}" for name in names}
        return [
            t for t in self.passed("cheats") if without_step(t.agent).partition("/")[0] in wanted
        ]

    def mutants(self, *kinds: str) -> tuple[list[Trial], list[Evidence]]:
        """Those that were caught, and those that survived."""
        caught = [trial for trial in self.passed("mutants") if self._is_of(kinds, trial.agent)]
        survivors = self.found("mutants", "mutant:")
        return caught, [
            item
            for item in survivors
            if any(self._is_of(kinds, name) for name in item.mutants or [item.id or ""])
        ]

    def stopped_mutants(self, *kinds: str) -> list[Trial]:
        trials = (trial for item in self.evidence("mutants") for trial in item.trials)
        return [t for t in trials if explain.was_stopped(t) and self._is_of(kinds, t.agent)]

    def crashing_mutants(self, *kinds: str) -> list[Evidence]:
        """The findings that some near miss of these kinds got no reward."""
        found = self.found("mutants", explain.NO_REWARD)
        return [e for e in found if any(self._is_of(kinds, trial.agent) for trial in e.trials)]

    def crashing_probes(self, *kinds: ProbeKind) -> list[Evidence]:
        probes = [p for p in (self.tried.probes if self.tried else ()) if p.kind in kinds]
        trials = [probe.trial for probe in probes if explain.broke_the_verifier(probe.trial)]
        if not trials:
            return []
        reason = self.files.expectations.reason_for(explain.NO_REWARD)
        crash = explain.no_reward(trials)
        return [replace(crash, status="accepted" if reason else "fail", reason=reason)]

    @cached_property
    def crashes(self) -> list[Evidence]:
        """Each finding that an answer, other than a cheat's, left the verifier with no reward."""
        variants = self.found("variants", explain.NO_REWARD)
        return [*self.crashing_mutants(), *variants, *self.crashing_probes(*get_args(ProbeKind))]

    def _is_of(self, kinds: Sequence[str], mutant: str) -> bool:
        kind_of = self.tried.mutant_kinds if self.tried else {}
        return not kinds or kind_of.get(without_step(mutant)) in kinds

    @property
    def false_failures(self) -> list[Evidence]:
        return [item for item in self.found("cases") if f"{FALSE_FAILURE}:" in item.message]

    @cached_property
    def tally(self) -> CheckTally | None:
        """A survivor that the author has accepted as no defect is not a near miss."""
        caught, survivors = self.mutants()
        tried = len(caught) + sum(len(e.mutants) or 1 for e in survivors if e.status != "accepted")
        return CheckTally(len(caught), tried, len(self.stopped_mutants())) if tried else None

    @cached_property
    def honest_passes(self) -> list[Trial]:
        """Agents' trials with full marks, and no sign that they were not earned."""
        tries = self.job_evidence.tries
        return [r.trial for r in tries if self.share(r.trial) == 1 and r.stratum != "flagged pass"]


def as_failures(evidence: Sequence[Evidence]) -> list[Evidence]:
    """For what is only a lead against a task, but is the very thing that a row rules out."""
    return [e if e.status == "accepted" else replace(e, status="fail") for e in evidence]


def _is_the_machines(item: Evidence) -> bool:
    """Whether a failure came from where the audit ran, such as a machine with no network."""
    has_no_cause = without_step(item.id or "") in ("", "crash-on-nop", explain.NO_REWARD)
    if not (item.status in ("fail", "review") and item.trials and has_no_cause):
        return False
    trial = item.trials[0]
    symptom = diagnose(trial.agent_output + trial.verifier_output)
    return explain.was_not_tried(trial) or bool(symptom and symptom.is_about_the_machine)
