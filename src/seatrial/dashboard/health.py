"""Where one task stands, from lint and from what its checks recorded. Nothing is run."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial.task import load_task
from seatrial.views.phrases import place_text
from seatrial.views.standing import STATES, Known
from seatrial.views.verdict import answers


@dataclass(frozen=True)
class Health:
    """Small enough to keep for every task of a large set."""

    state: str
    statuses: Mapping[str, str] = field(default_factory=dict)
    """Of each check that has judged the present files."""
    lint_counts: tuple[int, int] | None = None
    """Errors and warnings, once lint has read the task."""
    finding: str = ""
    """The first thing that counts against it."""
    place: str = ""
    """That finding's file and line."""
    checked_at: datetime | None = None
    approximate: bool = False
    answers: Mapping[str, str] = field(default_factory=dict)
    """The verdicts on ``soundness`` and ``tampering``, if the present files were checked."""
    defects: int = 0
    leads: int = 0

    @property
    def rank(self) -> tuple[int, ...]:
        """The worst is least. Of tasks that fail, a sound one comes last, however open it is."""
        soundness = {"fail": 0, "pass": 2}.get(self.answers.get("soundness", ""), 1)
        warnings = self.lint_counts[1] if self.lint_counts else 0
        return list(STATES).index(self.state), soundness, -self.defects, -self.leads, -warnings


def health_of(known: Known, *, is_linted: bool) -> Health:
    gate, lint, findings = known.gate, known.unsettled, known.findings
    statuses = [one.status for one in findings]
    first = next((one for one in findings if one.is_open), None)
    return Health(
        state=known.standing.state,
        statuses={check.name: check.status for check in gate.checks} if gate else {},
        lint_counts=(lint.count("error"), lint.count("warning")) if is_linted else None,
        finding=first.message if first else "",
        place=place_text(first.first) if first else "",
        checked_at=known.history.checked_at if known.history else None,
        approximate=bool(gate and gate.approximate),
        answers={said.concern: said.verdict for said in answers(gate)} if gate else {},
        defects=statuses.count("fail"),
        leads=statuses.count("review"),
    )


def declared_name(path: Path) -> str:
    """The name that jobs know a task by."""
    with suppress(SeatrialError, OSError):
        return load_task(path).name
    return path.name
