"""Every repair in turn, as one patch."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import origin_of, short_path
from seatrial.gate.explanations import without_step
from seatrial.gate.repairs.harden import harden
from seatrial.gate.repairs.loosen import loosening_patches
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.repairs.result import Hardening
from seatrial.gate.repairs.right_answers import CHECKS_OF_RIGHT_ANSWERS, lost_answer
from seatrial.gate.results import CHECKS, Gate
from seatrial.gate.run import GateRun, GateWatcher, finish_runs
from seatrial.gate.strengthening.run import strengthen
from seatrial.gate.trials import GateOptions
from seatrial.lint import Finding
from seatrial.lint.fix import fix_edits
from seatrial.lint.run import lint_task
from seatrial.settings import Settings
from seatrial.task.edits import Edit
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.snapshots import Snapshots

_ROUNDS = 3


@dataclass(frozen=True, repr=False)
class Repairing(Hardening):
    """One patch with every repair, and the gate before and after it."""


def repair(
    path: Path,
    settings: Settings,
    watcher: GateWatcher,
    say: Callable[[str], None] = lambda _: None,
) -> Repairing:
    """``say`` is told each stage as it starts, since each counts its trials afresh."""
    with Snapshots(settings) as snapshots:
        return _Repairer(path, snapshots, settings, watcher).run(say)


def _fixable(folder: Path) -> list[Finding]:
    return [finding for finding in lint_task(folder, matrix=False).findings if finding.fix]


def _tests_in(patch: Patch, files: Iterable[str]) -> set[str]:
    return {name for file in files for name in re.findall(r"def (test\w+)", patch.read(file))}


class _Repairer:
    def __init__(
        self, path: Path, snapshots: Snapshots, settings: Settings, watcher: GateWatcher
    ) -> None:
        self._snapshots, self._settings, self._watcher = snapshots, settings, watcher
        self._task = snapshots.take(path)
        self._expectations = load_expectations(self._task.path)
        self._patch, self._current = Patch(self._task.path), self._task.origin
        self._repairs: list[str] = []
        self._notes: list[str] = []

    def run(self, say: Callable[[str], None]) -> Repairing:
        """Hardening comes last, so that it covers the new tests. A repair may uncover a fault."""
        say("Checking the task as it is.")
        before = gate = self._check(self._current, CHECKS)
        for _ in range(_ROUNDS):
            start = self._current
            say("Trying lint's fixes and looser tests.")
            self._fix_lint()
            self._loosen()
            say("Looking for new tests.")
            self._strengthen(gate if self._current == start else None)
            say("Closing holes.")
            self._harden(gate)
            if self._current == start:
                break
            say("Checking the patch.")
            gate = self._check(self._current, CHECKS)
        edits = self._patch.edits(self._task, "repair")
        repairs, notes = (tuple(dict.fromkeys(texts)) for texts in (self._repairs, self._notes))
        return Repairing(before, gate, edits, repairs, notes)

    def _fix_lint(self) -> None:
        folder = self._snapshots.take(self._current).path
        fixable = _fixable(folder)
        if fixable and folder != self._task.path:
            # What the folders above the task turn off, they do not turn off for a copy.
            copy = Patch(self._task.path).copy_of_task(self._settings)
            off = {one.id for one in _fixable(copy)} - {one.id for one in _fixable(self._task.path)}
            fixable = [finding for finding in fixable if finding.id not in off]
        changes = fix_edits(folder, fixable, self._notes.append)
        edits = [one for one in changes if isinstance(one, Edit)]
        if edits != changes:
            self._notes.append(
                "Left out: lint's fixes. They move files, so run `lint --fix` first."
            )
            return
        files = {edit.path.relative_to(folder).as_posix() for edit in edits}
        done = [
            f"Lint's fix for {one.rule}, in {one.file}." for one in fixable if one.file in files
        ]
        self._keep("lint's fixes", self._with(edits, folder), done)

    def _loosen(self) -> None:
        patch = self._patch.copy()
        mended = loosening_patches(self._right_answers(self._current), patch)
        done = [f"The tests are looser, for {item.id}." for item in mended]
        gone = _tests_in(self._patch, patch.files) - _tests_in(patch, patch.files)
        done += [
            f"{name} is removed. See that another test covers its point." for name in sorted(gone)
        ]
        self._keep("the looser tests", patch, done)

    def _strengthen(self, gate: Gate | None) -> None:
        """``gate`` is that of the task as it is now, if that is known."""
        ids = (without_step(item.id or "") for item in (gate.findings if gate else ()))
        if gate and not any(name.startswith(("mutant:", "fixed-inputs")) for name in ids):
            return
        shown = [Gate(self._task.origin, (), pending=("mutants",))]
        try:
            result = strengthen(
                self._current,
                self._settings,
                lambda progress: self._watcher(progress, shown),
                expectations=self._expectations,
            )
        except SeatrialError as error:
            self._notes.append(f"Left out: new tests. {error}")
            return
        self._notes += [*result.problems, *result.notes]
        self._notes += [f"Add to the instruction: {text}" for text in result.sentences]
        done = f"New tests: {len(result.tests)}. Near misses that they stop: {len(result.closed)}."
        self._keep("the new tests", self._with(result.edits, self._current), [done])

    def _harden(self, gate: Gate) -> None:
        if gate["cheats"].status == "pass":
            return
        options = GateOptions(quick=True, only=CHECKS_OF_RIGHT_ANSWERS)
        result = harden(self._current, self._settings, options, self._watcher, self._expectations)
        self._notes += result.notes
        self._keep("hardening", self._with(result.edits, self._current), result.repairs)

    def _with(self, edits: Iterable[Edit], folder: Path) -> Patch:
        patch = self._patch.copy()
        patch.files |= {edit.path.relative_to(folder).as_posix(): edit.new for edit in edits}
        return patch

    def _keep(self, name: str, patch: Patch, done: Sequence[str]) -> None:
        if patch.files == self._patch.files:
            return
        if shared := patch.shared_file(self._task):
            why = f"That would change {short_path(shared)}, which lies outside the task."
            self._notes.append(f"Left out: {name}. {why}")
            return
        copy = patch.copy_of_task(self._settings)
        gates = self._right_answers(self._current), self._right_answers(copy)
        if harm := lost_answer(*gates, self._expectations):
            self._notes.append(f"Left out: {name}. With that, {harm}")
            return
        self._patch, self._current = patch, copy
        self._repairs += done

    def _right_answers(self, path: Path) -> Gate:
        return self._check(path, CHECKS_OF_RIGHT_ANSWERS, quick=True)

    def _check(self, path: Path, names: Sequence[str], *, quick: bool = False) -> Gate:
        run = GateRun(origin_of(path), names, self._snapshots, self._expectations)
        return finish_runs([run], self._settings, GateOptions(quick=quick), self._watcher)[0]
