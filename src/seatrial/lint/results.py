"""What lint found."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, get_args

Group = Literal["alignment", "format", "leak", "verifier", "reproducibility"]
Severity = Literal["error", "warning", "note"]
RowKind = Literal["heading", "context", "requirement", "assertion"]
RowStatus = Literal["shown", "partly", "untested", "guessed", "unknown"]
"""The first three rest on trials: the requirement is tested, is tested in part, or is not."""

GROUPS: tuple[Group, ...] = ("alignment", "format", "leak", "verifier", "reproducibility")
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


@dataclass(frozen=True)
class Fix:
    """Replace ``old`` in the finding's file, from a line on. `Fix()` saves it as UTF-8 with LF."""

    line: int | None = None
    old: str = ""
    new: str = ""
    moves: tuple[tuple[str, str], ...] = ()
    """Files and folders of the task, each with its new name."""


@dataclass(frozen=True)
class Finding:
    rule: str
    group: Group
    severity: Severity
    file: str
    """Relative to the task folder."""
    line: int | None
    message: str
    advice: str = ""
    subject: str = ""
    """The path, key or other name that this is about."""
    column: int | None = None
    end_column: int | None = None
    """Columns count characters from 1, and the end is just past the last one."""
    fix: Fix | None = None
    reason: str | None = None
    """Why the author dismissed it."""
    merged: "tuple[Finding, ...]" = ()
    """The findings that this one says at once, if it stands for several."""

    @property
    def parts(self) -> "tuple[Finding, ...]":
        """Those that it stands for, each with its own ID and place: perhaps only itself."""
        return self.merged or (self,)

    @property
    def id(self) -> str:
        """The name by which it can be accepted. It outlasts a change of line."""
        own = f"{self.rule}:{self.subject}" if self.subject else self.rule
        # Accepting the first part must not accept the others.
        n_others = len({part.id for part in self.merged} - {own})
        return f"{own}+{n_others}" if n_others else own

    @property
    def fixable(self) -> bool:
        return self.fix is not None


@dataclass(frozen=True)
class Proof:
    """A trial that broke a requirement, and what the tests made of it."""

    agent: str
    description: str
    passed: bool
    """Whether it earned full reward."""
    failed_tests: tuple[str, ...] = ()


@dataclass(frozen=True)
class MatrixRow:
    """A piece of the instruction, or an assertion of the tests."""

    file: str
    line: int
    text: str
    kind: RowKind
    is_code: bool = False
    test: str = ""
    gaps: tuple[str, ...] = ()
    """The names in it that the other side lacks."""
    status: RowStatus | None = None
    """None for a piece that asks for nothing, and for an assertion."""
    proofs: tuple[Proof, ...] = ()


@dataclass(frozen=True)
class Matrix:
    """One instruction beside its tests."""

    step: str | None
    instruction: tuple[MatrixRow, ...]
    assertions: tuple[MatrixRow, ...]
    links: tuple[tuple[int, int], ...]
    """Pairs of positions: a piece of the instruction, and an assertion that checks it."""
    tests: tuple[str, ...] = ()
    """The names of the test functions."""
    is_whole: bool = True
    """Whether lint could read all that the verifier does."""
    n_trials: int = 0
    """How many it was measured with."""
    never_fail: tuple[str, ...] = ()
    """The tests that none of those made fail."""
    uncounted: tuple[Proof, ...] = ()
    """Trials with full reward in which tests failed."""

    @property
    def tally(self) -> dict[RowStatus, int]:
        """How many rows have each status."""
        statuses = [row.status for row in self.instruction]
        return {status: statuses.count(status) for status in get_args(RowStatus)}


@dataclass(frozen=True, repr=False)
class Lint:
    """Everything that lint found in one task."""

    path: Path
    findings: tuple[Finding, ...] = ()
    accepted: tuple[Finding, ...] = ()
    matrices: tuple[Matrix, ...] = ()
    """One for each step."""
    error: str | None = None
    """Why there was no task to read."""

    def count(self, severity: Severity) -> int:
        """How many findings have this severity.

        Args:
            severity: ``error``, ``warning`` or ``note``.
        """
        return sum(finding.severity == severity for finding in self.findings)

    @property
    def summary(self) -> str:
        return self.error or tally([self])

    def __repr__(self) -> str:
        counts = ", ".join(f"{severity}s={self.count(severity)}" for severity in SEVERITIES)
        return f"Lint({self.path.name!r}, {counts})"


def tally(lints: Sequence[Lint]) -> str:
    """Such as "1 error, 2 notes, 1 accepted."."""
    counts = {severity: sum(lint.count(severity) for lint in lints) for severity in SEVERITIES}
    parts = [f"{n} {severity}{'' if n == 1 else 's'}" for severity, n in counts.items() if n]
    parts = parts or ["No findings"]
    if accepted := sum(len(lint.accepted) for lint in lints):
        parts.append(f"{accepted} accepted")
    return f"{', '.join(parts)}."
