"""Trying each repair on a copy of the task, and keeping those with which the solution passes."""

import shutil
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seatrial.errors import SeatrialError
from seatrial.files import short_path
from seatrial.gate.bench import Options
from seatrial.gate.checking import GateWatcher, Passage, chosen_checks, run_passages
from seatrial.gate.harden.patch import Patch, Repair
from seatrial.gate.harden.repairs import REPAIRS
from seatrial.gate.harden.result import Hardening
from seatrial.gate.results import Gate
from seatrial.gate.subject import Subject
from seatrial.gate.survey import cached_survey
from seatrial.settings import Settings
from seatrial.task.edits import Edit, apply_edits
from seatrial.task.expectations import load_expectations
from seatrial.task.loading import load_task
from seatrial.trials import cache
from seatrial.trials.container import open_dock
from seatrial.trials.fingerprint import fingerprint


def harden(path: Path, settings: Settings, options: Options, watcher: GateWatcher) -> Hardening:
    return _Hardener(path, settings, options, watcher).run()


class _Hardener:
    def __init__(
        self, path: Path, settings: Settings, options: Options, watcher: GateWatcher
    ) -> None:
        self._task = load_task(path)
        self._fingerprint = fingerprint(self._task.path)
        self._expectations = load_expectations(self._task.path)
        self._settings, self._options, self._watcher = settings, options, watcher
        needed = ("oracle", "cheats", *options.only) if options.only else ()
        self._names = chosen_checks(replace(options, only=needed))
        self._patch, self._current = Patch(self._task.path), self._task.path
        self._repairs: list[str] = []
        self._notes: list[str] = []

    def run(self) -> Hardening:
        before = gate = self._check(self._task.path, self._names)
        if not any(item.trials for item in before["cheats"].evidence):
            return Hardening(
                before, before, notes=(f"No cheat was tried. {before['cheats'].summary}",)
            )
        untried = dict(REPAIRS)
        # A repair can uncover a hole, as when the tests run for the first time. So look again.
        while self._repair(gate, untried):
            gate = self._check(self._current, ["cheats"])
        after = self._check(self._current, self._names) if self._repairs else before
        if fingerprint(self._task.path) != self._fingerprint:
            raise SeatrialError(
                f"{short_path(self._task.path)} changed while it was being hardened, so the patch "
                "could undo that edit. Nothing was written; harden it again."
            )
        edits = [Edit.of(self._task.path / name, data) for name, data in self._patch.files.items()]
        return Hardening(before, after, tuple(edits), tuple(self._repairs), tuple(self._notes))

    def _repair(self, gate: Gate, untried: dict[str, Repair]) -> bool:
        """Try each repair that the findings call for. Return whether any was kept."""
        kept = len(self._repairs)
        subject = self._subject()
        for name, repair in list(untried.items()):
            patch = self._patch.copy()
            if done := repair(patch, subject, gate.findings):
                del untried[name]
                copy = self._copy_with(patch)
                if harm := self._harm(copy):
                    self._notes.append(f"Left out: {name}. With it: {harm}")
                else:
                    self._patch, self._current = patch, copy
                    self._repairs.append(done)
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
        return None

    def _check(self, path: Path, names: Sequence[str], *, quick: bool = False) -> Gate:
        passage, options = (
            Passage(path, names, self._expectations),
            replace(self._options, quick=quick),
        )
        return run_passages([passage], self._settings, options, self._watcher)[0]

    def _subject(self) -> Subject:
        task = load_task(self._current)
        with open_dock(self._settings) as dock:
            survey = cached_survey(dock, task, cache.ResultCache(dock, reads=True))
        return Subject(task, survey, self._expectations.reward)

    def _copy_with(self, patch: Patch) -> Path:
        """A patched copy. It stays in the cache, so that the evidence about it can be rerun."""
        folder = self._settings.cache_dir / cache.FOLDER / "patched"
        folder.mkdir(parents=True, exist_ok=True)
        copy = Path(tempfile.mkdtemp(dir=folder), self._task.path.name)
        # Links are followed, or an edit to the copy could be written through one.
        shutil.copytree(
            self._task.path,
            copy,
            ignore=shutil.ignore_patterns(".git"),
            ignore_dangling_symlinks=True,
        )
        apply_edits(Edit.of(copy / name, data) for name, data in patch.files.items())
        return copy
