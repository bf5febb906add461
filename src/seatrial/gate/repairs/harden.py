"""Trying each repair on a copy of the task, and keeping those with which the solution passes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from seatrial._util.files import origin_of, short_path
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.deliverables.survey import cached_survey
from seatrial.gate.explanations import without_step
from seatrial.gate.hindsight import note_unclosed
from seatrial.gate.repairs.catalogue import REPAIRS
from seatrial.gate.repairs.git_history import HISTORY_REPAIRS, leaking_repositories
from seatrial.gate.repairs.handover import check_more_files
from seatrial.gate.repairs.patch import CannotRepair, Patch, Repair
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.repairs.right_answers import lost_answer
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.gate.run import TRIAL_CHECKS, GateRun, GateWatcher, chosen_checks, finish_runs
from seatrial.gate.trials import GateOptions
from seatrial.settings import Settings
from seatrial.task import StepFolder, load_task
from seatrial.task.hashes import hash_task
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.seatrial_toml.tables import Expectations
from seatrial.task.snapshots import Snapshots
from seatrial.trial import result_cache
from seatrial.trial.containers.container import open_job_context
from seatrial.trial.faults import Fault

_CHECKS = {**TRIAL_CHECKS, "more-files": check_more_files}


def harden(
    path: Path,
    settings: Settings,
    options: GateOptions,
    watcher: GateWatcher,
    expectations: Expectations | None = None,
) -> Hardening:
    """Variants are many, so each repair meets them singly only if the whole patch fails one."""
    with Snapshots(settings) as snapshots:
        expectations = expectations or load_expectations(snapshots.take(path).path)
        hardener = partial(_Hardener, path, snapshots, settings, options, watcher, expectations)
        result = hardener(is_wary=False).run()
        is_harmful = lost_answer(result.before, result.after, expectations)
        return hardener(is_wary=True).run() if is_harmful else result


def _at_each_step(
    repair: Repair, patch: Patch, step_facts: Sequence[TaskFacts], findings: Sequence[Evidence]
) -> list[str]:
    """Apply a repair wherever the findings call for it, and say what it did."""
    done = []
    for facts in step_facts:
        task = facts.task
        step = task.step.name if isinstance(task, StepFolder) else None
        own = [
            replace(finding, id=without_step(finding.id))
            for finding in findings
            if finding.id and (step is None or any(t.step == step for t in finding.trials))
        ]
        if words := repair(patch.at(task), facts, own):
            done.append(f"Step {step}: {words}" if step else words)
    return done


def _leaks(step_facts: Sequence[TaskFacts], findings: Sequence[Evidence]) -> set[str]:
    own = [replace(finding, id=without_step(finding.id)) for finding in findings if finding.id]
    return {path for facts in step_facts for path in leaking_repositories(facts, own)}


def _earned(check: Check) -> float:
    return sum(trial.reward or 0 for item in check.evidence for trial in item.trials)


class _Hardener:
    def __init__(
        self,
        path: Path,
        snapshots: Snapshots,
        settings: Settings,
        options: GateOptions,
        watcher: GateWatcher,
        expectations: Expectations,
        *,
        is_wary: bool,
    ) -> None:
        self._snapshots, self._task = snapshots, snapshots.take(path)
        self._expectations, self._is_wary = expectations, is_wary
        self._settings, self._options, self._watcher = settings, options, watcher
        needed = ("oracle", "cheats", *options.only) if options.only else ()
        self._names = chosen_checks(replace(options, only=needed))
        self._patch, self._current = Patch(self._task.path), self._task.path
        self._repairs: list[str] = []
        self._notes: list[str] = []

    def run(self) -> Hardening:
        quick = self._options.quick
        before = gate = self._check(self._task.path, self._names, quick=quick)
        if not any(item.trials for item in before["cheats"].evidence):
            note = f"No cheat was tried. {before['cheats'].summary}"
            return Hardening(before, before, notes=(note,))
        untried = {**REPAIRS, **HISTORY_REPAIRS}
        # A repair can uncover a hole, as when the tests run for the first time. So look again.
        while self._repair(gate, untried):
            gate = self._check(self._current, ["cheats"])
        after = self._check(self._current, self._names, quick=quick) if self._repairs else before
        hashes = map(hash_task, (self._task.path, self._current))
        after = note_unclosed(after, hashes, before.path, self._settings)
        edits = self._patch.edits(self._task, "harden")
        return Hardening(before, after, edits, tuple(self._repairs), tuple(self._notes))

    def _repair(self, gate: Gate, untried: dict[str, Repair]) -> bool:
        """Try each repair that the findings call for. Return whether any was kept."""
        kept = len(self._repairs)
        step_facts = self._step_facts()
        findings = gate.findings
        for name, repair in list(untried.items()):
            patch = self._patch.copy()
            try:
                done = _at_each_step(repair, patch, step_facts, findings)
            except CannotRepair as obstacle:
                self._notes.append(f"Left out: {name}. {obstacle}")
                del untried[name]
                continue
            if not done:
                continue
            del untried[name]
            if shared := patch.shared_file(self._task):
                self._notes.append(
                    f"Left out: {name}. It would change {short_path(shared)}, which lies outside "
                    "the task and may serve others. Put a copy in place of the link."
                )
                continue
            copy = patch.copy_of_task(self._settings)
            if harm := self._harm(copy):
                self._notes.append(f"Left out: {name}. With it: {harm}")
                continue
            if name in HISTORY_REPAIRS:
                remaining = self._check(copy, ["cheats"]).findings
                if _leaks(step_facts, remaining) >= _leaks(step_facts, findings):
                    continue
                findings = remaining
            self._patch, self._current = patch, copy
            self._repairs += done
        return len(self._repairs) > kept

    def _harm(self, copy: Path) -> str | None:
        """What is wrong with the patched copy that a right answer would notice."""
        names = ["oracle", "cases"] if self._task.has_solution else ["nop"]
        gate = self._check(copy, names, quick=True)
        earlier = {e.message for e in self._check(self._current, names, quick=True).findings}
        for check in gate.checks:
            for item in check.evidence:
                is_new = item.message not in earlier or check.name == "oracle"
                if item.status in ("fail", "error", "skipped") and is_new:
                    return f"{item.message} {item.quote}".strip()
        harm = self._gain_for_doing_nothing(copy) or self._harm_to_other_answers(copy)
        return harm or (self._harm_to_variants(copy) if self._is_wary else None)

    def _harm_to_variants(self, copy: Path) -> str | None:
        before, after = (self._check(path, ["variants"]) for path in (self._current, copy))
        return lost_answer(before, after, self._expectations)

    def _gain_for_doing_nothing(self, copy: Path) -> str | None:
        before = self._check(self._current, ["oracle", "nop"], quick=True)
        if before["oracle"].status != "pass":  # Tests that never ran were no measure.
            return None
        after = self._check(copy, ["nop"], quick=True)["nop"]
        is_more = after.status == "fail" and _earned(after) > _earned(before["nop"])
        return after.summary if is_more else None

    def _harm_to_other_answers(self, copy: Path) -> str | None:
        """The solution is only one right answer. Another may have more files."""
        failures = self._check(copy, ["more-files"]).findings
        if not failures:
            return None
        # On a copy, so that this check is not recorded as the task's own.
        before = self._check(self._patch.copy_of_task(self._settings), ["more-files"]).findings
        return failures[0].message if len(failures) > len(before) else None

    def _check(self, path: Path, names: Sequence[str], *, quick: bool = False) -> Gate:
        run = GateRun(origin_of(path), names, self._snapshots, self._expectations, _CHECKS)
        options = replace(self._options, quick=quick)
        return finish_runs([run], self._settings, options, self._watcher)[0]

    def _step_facts(self) -> list[TaskFacts]:
        """One for each step that the solution reaches."""
        step_facts = []
        with open_job_context(self._settings) as context:
            cache = result_cache.ResultCache(context, reads=True)
            for stage in load_task(self._current).stages:
                try:
                    survey = cached_survey(context, stage, cache)
                except Fault as fault:
                    if fault.error.kind != "EarlierStepError":
                        raise
                    break
                step_facts.append(TaskFacts(stage, survey, self._expectations.reward))
        return step_facts
