"""Repairing tests that reject a right answer: by loosening them, or by stating their demand."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from seatrial._util.errors import unknown_choice
from seatrial.gate.explanations import without_step
from seatrial.gate.repairs.patch import Patch
from seatrial.gate.results import Check, Evidence, Gate, Offer
from seatrial.gate.run import GateRun, GateWatcher, finish_runs
from seatrial.gate.trials import GateOptions
from seatrial.settings import Settings
from seatrial.task.edits import Edit, apply_edits
from seatrial.task.seatrial_toml.file import load_expectations
from seatrial.task.snapshots import Snapshots

_OPEN = ("fail", "review", "warning")


@dataclass(frozen=True, repr=False)
class Loosening:
    """A patch for the findings of ``variants``, and that check before and after it."""

    path: Path
    before: Check
    after: Check
    edits: tuple[Edit, ...] = ()
    loosened: tuple[str, ...] = ()
    stated: tuple[str, ...] = ()
    """The IDs of the findings that get a looser test, and of those that get a sentence."""
    oracle_passes: bool = True
    written: bool = False

    @property
    def diff(self) -> str:
        return "".join(edit.diff for edit in self.edits)

    @property
    def left_open(self) -> list[Evidence]:
        return [item for item in self.after.evidence if item.status in ("fail", "review")]

    def write(self) -> "Loosening":
        """Apply the patch, if there is one and the solution passes with it."""
        if self.written or not (self.edits and self.oracle_passes):
            return self
        apply_edits(self.edits)
        return replace(self, written=True)

    def __repr__(self) -> str:
        statuses = f"{self.before.status} -> {self.after.status}"
        return f"Loosening({self.path.name!r}, {statuses}, written={self.written})"


def loosening_patches(gate: Gate, patch: Patch) -> list[Evidence]:
    """Add each looser test that a gate's findings offer, and return the findings that were mended.

    Each has been checked by trials, alone. One whose lines have been changed already is left out.
    """
    return add_offers(_open_in(gate), patch, "tests")


def add_offers(findings: Iterable[Evidence], patch: Patch, to: str) -> list[Evidence]:
    offered = ((item, offer_in(item, to)) for item in findings)
    return [item for item, offer in offered if offer and patch.replace(offer.replacements)]


def offer_in(finding: Evidence, to: str) -> Offer | None:
    return next((offer for offer in finding.offers if offer.to == to), None)


def loosen(
    path: Path,
    settings: Settings,
    watcher: GateWatcher,
    *,
    finding: str | None = None,
    state: bool = False,
) -> Loosening:
    """Where no looser test is safe, or with ``state``, the instruction gets a sentence."""
    with Snapshots(settings) as snapshots:
        task = snapshots.take(path)
        expectations = load_expectations(task.path)

        def check(folder: Path, *names: str) -> Gate:
            run = GateRun(folder, names, snapshots, expectations)
            return finish_runs([run], settings, GateOptions(quick=True), watcher)[0]

        before = check(path, "variants")
        found = _chosen(_open_in(before), finding)
        patch = Patch(task.path)
        loosened = [] if state else add_offers(found, patch, "tests")
        # A looser test that met another's lines is offered again the next time.
        rest = [item for item in found if state or not offer_in(item, "tests")]
        stated = add_offers(rest, patch, "instruction")
        if not patch.files:
            return Loosening(path, before["variants"], before["variants"])
        after = check(patch.copy_of_task(settings), "oracle", "variants")
        return Loosening(
            path,
            before["variants"],
            after["variants"],
            patch.edits(task, "loosen"),
            tuple(item.id or "" for item in loosened),
            tuple(item.id or "" for item in stated),
            oracle_passes=after["oracle"].status == "pass",
        )


def _open_in(gate: Gate) -> list[Evidence]:
    evidence = (item for check in gate.checks for item in check.evidence)
    return [item for item in evidence if item.offers and item.status in _OPEN]


def _chosen(found: list[Evidence], name: str | None) -> list[Evidence]:
    if name is None:
        return found
    if chosen := [item for item in found if name in (item.id, without_step(item.id or ""))]:
        return chosen
    advice = "" if found else "The variants check has no finding with a repair."
    raise unknown_choice("finding", name, [item.id or "" for item in found], advice)
