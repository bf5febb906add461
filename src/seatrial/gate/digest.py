"""A gate's findings as a reader wants them: one for each cause, and the most telling first."""

import re
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass

from seatrial.gate.explanations import Concern, without_step
from seatrial.gate.matrix.records import Change
from seatrial.gate.results import Check, Evidence, Gate
from seatrial.results import bucket

_COMMON = ("shared-verifier",)
"""Nearly every public task has these, so they say little about the one in hand."""
_WORST_FIRST = ("fail", "error", "review", "skipped", "warning", "accepted")
_STEP = re.compile(r"Steps? ([^:\n]+): ")


@dataclass(frozen=True)
class Finding:
    """All the evidence for one cause, from any check, step or file. The first speaks for it."""

    check: str
    concern: Concern
    evidence: tuple[Evidence, ...]

    @property
    def first(self) -> Evidence:
        return self.evidence[0]

    @property
    def status(self) -> str:
        return self.first.status

    @property
    def is_open(self) -> bool:
        """Whether it keeps the task from passing."""
        return self.status not in ("warning", "accepted")

    @property
    def id(self) -> str | None:
        """Without a step, an ID accepts the finding at every step."""
        name = self.first.id
        return without_step(name) if name and len(self._steps) > 1 else name

    @property
    def message(self) -> str:
        if len(self._steps) < 2:
            return self.first.message
        return f"Steps {', '.join(self._steps)}: {_bare(self.first.message)}"

    @property
    def others(self) -> list[Evidence]:
        """Those of its other pieces that are accepted under another ID."""
        alike = bucket(self.evidence, lambda item: without_step(item.id or ""))
        return [own[0] for own in alike.values()][1:]

    @property
    def _steps(self) -> list[str]:
        name = without_step(self.first.id or "")
        found = (_STEP.match(e.message) for e in self.evidence if without_step(e.id or "") == name)
        return list(dict.fromkeys(name for one in found if one for name in one[1].split(", ")))


def findings_of(gate: Gate) -> list[Finding]:
    changes = {one.agent: one.change for one in gate.tried if one.change}
    pairs = sorted(_evidence(gate), key=lambda pair: _WORST_FIRST.index(pair[1].status))
    findings = [
        Finding(check.name, check.concerns_of(item)[-1], tuple(item for _, item in alike))
        for alike in bucket(pairs, lambda pair: _cause(*pair, changes)).values()
        for check, item in alike[:1]
    ]
    return sorted(findings, key=_rank)


def _evidence(gate: Gate) -> Iterator[tuple[Check, Evidence]]:
    for check in gate.checks:
        yield from ((check, item) for item in check.evidence if item.status != "pass")


def _cause(check: Check, item: Evidence, changes: Mapping[str, Change]) -> Hashable:
    standing = "open" if item.status in ("fail", "review") else item.status
    if item.id is None:
        return standing, _bare(item.message).partition("\n")[0]
    name = without_step(item.id)
    family = name.partition(":")[0]
    if family == "leak" or (check.name == "lint" and item.status == "warning"):
        return standing, family
    change = changes.get(item.trials[0].agent) if item.trials else None
    if family != "mutant" or change is None or change.how == "code":
        return standing, name
    if not item.mutants and change.unit != "file":
        is_of_a_count = change.unit == "row" and change.how in ("missing", "repeated", "extra")
        is_of_order = change.how == "reordered"
        part = (change.field or change.path, change.is_unrelated, is_of_a_count, is_of_order)
        return standing, part
    return standing, _bare(item.message).replace(change.path, "")


def _rank(finding: Finding) -> tuple[bool, bool, int, bool, bool]:
    """A solution that fails comes first, since little else can be judged until it passes."""
    return (
        not finding.is_open,
        without_step(finding.id or "") in _COMMON,
        _WORST_FIRST.index(finding.status),
        finding.check != "oracle",
        finding.concern != "soundness",
    )


def _bare(message: str) -> str:
    step = _STEP.match(message)
    return message[step.end() :] if step else message
