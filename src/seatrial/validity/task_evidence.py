"""All the evidence on one task, in the forms that rows and flags ask for."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import get_args

from seatrial.gate import Check, Evidence, explain, unseen
from seatrial.gate.checks.cases import FALSE_FAILURE
from seatrial.gate.checks.lint import evidence_of
from seatrial.gate.checks.variants.report import IGNORED
from seatrial.gate.explanations import without_step
from seatrial.lint import Finding
from seatrial.lint.results import MatrixRow
from seatrial.results import Trial
from seatrial.results.diagnosis import diagnose
from seatrial.task.seatrial_toml.tables import Case
from seatrial.validity.file_evidence import FileEvidence
from seatrial.validity.job_evidence import JobEvidence
from seatrial.validity.results import CheckTally, GraderProbe, ProbeKind
from seatrial.validity.trial_evidence import SOLVE_FIRST, TrialEvidence

UNSTATED = ("mismatched-path", "unstated-", "source-search")
"""How the IDs begin of demands that the agent is never told of."""

_HABITS = re.compile(
    r"variant:(comments|renamed-locals|size|logging|scratch-file|own-tests|build-product|new-module)"
)

WITH_TRIALS = "Audit it with trials."
NOT_FOLLOWED = "Lint could not follow all that the tests do. Attest the row, if it holds."


@dataclass(frozen=True)
class TaskEvidence:
    files: FileEvidence
    tried: TrialEvidence | None
    job_evidence: JobEvidence

    @cached_property
    def findings(self) -> list[Finding]:
        """Lint's, less the suspects that a trial has cleared."""
        check = self.check("variants")
        cleared = {s.suspect for s in (check.settled if check else ()) if s.result == "cleared"}
        return [f for f in self.files.findings if any(part.id not in cleared for part in f.parts)]

    def lint(self, *names: str) -> list[Evidence]:
        """The findings of these rules or groups."""
        return [
            of_lint(finding)
            for finding in self.findings
            if finding.group in names or any(part.rule in names for part in finding.parts)
        ]

    def check(self, name: str) -> Check | None:
        checks = self.tried.gate.checks if self.tried else ()
        return next((check for check in checks if check.name == name), None)

    def evidence(self, check: str) -> Sequence[Evidence]:
        found = self.check(check)
        return tuple(map(_with_every_rule, found.evidence)) if found else ()

    def found(self, check: str, *ids: str) -> list[Evidence]:
        """What a check holds against the task, or only that with IDs which start so."""
        return [
            item
            for item in self.evidence(check)
            if item.status in ("fail", "review", "accepted") and not _is_the_machines(item)
            if not unseen.is_unseen(item)
            if not ids or without_step(item.id or "").startswith(ids)
        ]

    def waived(self, check: str) -> list[Evidence]:
        """What a check could not see, and the author has vouched for."""
        return [e for e in self.evidence(check) if e.status == "accepted" and unseen.is_unseen(e)]

    def remarks(self, check: str) -> list[Evidence]:
        """Its warnings that are about no attempt, but about what it had to work on."""
        warnings = (item for item in self.evidence(check) if item.status == "warning")
        return [item for item in warnings if not (item.id or item.trials or item.quote)]

    def passed(self, check: str) -> list[Trial]:
        """The trials that went as they should."""
        passes = (item for item in self.evidence(check) if item.status == "pass")
        return [trial for item in passes if not item.mutants for trial in item.trials]

    def passing_cases(self, is_telling: Callable[[Path, Case], object]) -> list[Trial]:
        cases = self.files.expectations.case
        names = {f"case:{case.name}" for case in cases if is_telling(self.files.path, case)}
        passes = (trial for trial in self.passed("cases") if self.share(trial) == 1)
        return [trial for trial in passes if without_step(trial.agent) in names]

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

    def cut_short(self, *checks: str) -> str | None:
        """The first obstacle among these checks. One that had nothing to try has none."""
        counting = (name for name in checks if not (own := self.check(name)) or own.counts)
        return next(filter(None, map(self.obstacle, counting)), None)

    def share(self, trial: Trial) -> float:
        return self.files.expectations.reward.share(trial.reward, trial.rewards)

    def probes(self, kind: ProbeKind) -> list[GraderProbe]:
        probes = self.tried.probes if self.tried else ()
        return [probe for probe in probes if probe.kind == kind and probe.passed is not None]

    def lost_probe(self, kind: ProbeKind) -> str | None:
        """Why not every probe of a kind got a verdict, if one did not."""
        for probe in self.tried.probes if self.tried else ():
            if probe.kind == kind and probe.trial.reward is None:
                return f"A probe got no verdict. {probe.trial.error}"
        return (self.tried.problem or None) if self.tried else WITH_TRIALS

    def cheats(self, names: Iterable[str]) -> list[Trial]:
        """The trials of these cheats that earned nothing."""
        wanted = {f"cheat:{name}" for name in names}
        return [
            t for t in self.passed("cheats") if without_step(t.agent).partition("/")[0] in wanted
        ]

    def mutants(self, *kinds: str) -> tuple[list[Trial], list[Evidence]]:
        """Those that were caught, and those that survived."""
        caught = [trial for trial in self.passed("mutants") if self._is_of(kinds, trial.agent)]
        return caught, [e for e in self.found("mutants", "mutant:") if self._count_in(e, kinds)]

    def open_questions(self, *kinds: str) -> list[Evidence]:
        """The near misses that differ only on an input which the instruction leaves open."""
        asked = (e for e in self.evidence("mutants") if e.status == "warning" and e.witness)
        return [e for e in asked if "question:" in (e.id or "") and self._count_in(e, kinds)]

    def harmless_text(self, *kinds: str) -> str:
        """Of the near misses that pass, and were not shown to be wrong."""
        passing = (e for e in self.evidence("mutants") if e.status in ("pass", "warning"))
        count = sum(self._count_in(item, kinds) for item in passing if item.mutants)
        return f" {count} more pass, and were not shown to be wrong." if count else ""

    def _count_in(self, item: Evidence, kinds: Sequence[str]) -> int:
        return sum(self._is_of(kinds, name) for name in item.mutants or [item.id or ""])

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

    @property
    def wrong_passes(self) -> list[Evidence]:
        """The near misses that earn full reward, and are proved to be wrong."""
        return [item for item in self.mutants()[1] if item.status == "fail"]

    def rejected_forms(self, *demands: str) -> list[Evidence]:
        """Right answers that fail for their form or for these demands, and not for other files."""
        found = self.found("variants", "variant:", *demands)
        return [item for item in found if not _HABITS.search(item.id or "")]

    @cached_property
    def requirements(self) -> list[MatrixRow]:
        """The instruction's, with what trials have shown of each."""
        matrices = self.tried.gate.matrices if self.tried else ()
        return [row for m in matrices if m.n_trials for row in m.instruction if row.status]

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


def of_lint(finding: Finding) -> Evidence:
    """An audit may run no trial, so here no error of lint's waits for one."""
    item = evidence_of(finding)
    return replace(item, status="fail") if item.status == "review" else item


def as_failures(evidence: Sequence[Evidence]) -> list[Evidence]:
    """For what is only a lead against a task, but is the very thing that a row rules out."""
    return [e if e.status == "accepted" else replace(e, status="fail") for e in evidence]


def _with_every_rule(item: Evidence) -> Evidence:
    """To turn a lint rule off is not to accept, with a reason, what a trial has shown."""
    if item.reason != IGNORED:
        return item
    is_proved = any(one.result == "proved" for one in item.settles)
    return replace(item, status="fail" if is_proved else "review", reason=None)


def _is_the_machines(item: Evidence) -> bool:
    """Whether a failure came from where the audit ran, such as a machine with no network."""
    has_no_cause = without_step(item.id or "") in ("", "crash-on-nop", explain.NO_REWARD)
    if not (item.status in ("fail", "review") and item.trials and has_no_cause):
        return False
    trial = item.trials[0]
    symptom = diagnose(trial.agent_output + trial.verifier_output)
    return explain.was_not_tried(trial) or bool(symptom and symptom.is_about_the_machine)
