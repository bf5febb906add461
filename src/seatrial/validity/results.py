"""What an audit found."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Literal

from seatrial._util.errors import SeatrialError, unknown_choice
from seatrial.gate import Evidence
from seatrial.gate.results import Verdict
from seatrial.lint.results import Matrix
from seatrial.results import Trial
from seatrial.stats import Difference, Estimate
from seatrial.task.seatrial_toml.checklist import Grader
from seatrial.task.seatrial_toml.tables import Marks
from seatrial.validity.remedies import Remedy

RowStatus = Literal["measured", "attested", "failed", "not assessed"]
FlagKind = Literal["underspecified", "unsolvable", "leaky"]
PatternKind = Literal["telling-name", "common-answer", "near-duplicates"]
Basis = Literal["proved", "checklist", "suspected"]
"""A trial or a lint error; a row that fails for less than a defect; a lead."""
ProbeKind = Literal["wording", "filler", "negation", "every-option", "guess"]

STATUSES: tuple[RowStatus, ...] = ("measured", "attested", "failed", "not assessed")
BASES: tuple[Basis, ...] = ("proved", "checklist", "suspected")
FLAG_KINDS: tuple[FlagKind, ...] = ("underspecified", "unsolvable", "leaky")


@dataclass(frozen=True)
class ChecklistRow:
    """One row of the checklist, for one task."""

    id: str
    status: RowStatus
    summary: str
    advice: str = ""
    """How to get the evidence that is missing."""
    evidence: tuple[Evidence, ...] = ()
    attestation: str | None = None


@dataclass(frozen=True)
class TaskFlag:
    kind: FlagKind
    evidence: tuple[Evidence, ...]

    @property
    def proved(self) -> bool:
        """False if it rests on leads alone."""
        return any(item.status == "fail" for item in self.evidence)


@dataclass(frozen=True)
class Fault:
    remedy: Remedy
    basis: Basis
    evidence: Evidence


@dataclass(frozen=True)
class Action:
    """One thing to do, and the tasks that need it."""

    title: str
    command: str
    """The subcommand that writes the repair, if there is one."""
    basis: Basis
    tasks: tuple[str, ...]
    suspected: tuple[str, ...]
    """Those that may need it too, on weaker evidence."""
    example: Evidence
    """From the first of its tasks."""


@dataclass(frozen=True)
class GraderProbe:
    """A trial of an answer that was written to test the grader."""

    kind: ProbeKind
    answer: str
    trial: Trial
    passed: bool | None
    """None if it could not be tried, or got no reward."""


@dataclass(frozen=True)
class FunctionCoverage:
    file: str
    name: str
    line: int
    complexity: int
    n_statements: int
    n_run: int


@dataclass(frozen=True)
class Coverage:
    """How much of the Python that the solution wrote is run by the tests."""

    functions: tuple[FunctionCoverage, ...]
    missed: Mapping[str, tuple[int, ...]]
    """For each file, the lines that never ran."""
    trial: Trial

    @property
    def n_statements(self) -> int:
        return sum(function.n_statements for function in self.functions)

    @property
    def n_run(self) -> int:
        return sum(function.n_run for function in self.functions)

    @property
    def most_complex(self) -> FunctionCoverage:
        return max(self.functions, key=lambda function: function.complexity)


@dataclass(frozen=True)
class CheckTally:
    caught: int
    tried: int
    timed_out: int
    """How many more were stopped while still busy, and so are neither caught nor tried."""


@dataclass(frozen=True)
class KnownVerdict:
    name: str
    expected: str
    reason: str
    trial: Trial | None = None
    is_right: bool | None = None
    """None if it was not run, or gave nothing to go by."""


@dataclass(frozen=True, repr=False)
class TaskAudit:
    name: str
    path: Path
    error: str | None = None
    """Why the task could not be read."""
    capability: str = ""
    success: str = ""
    marks: Marks | None = None
    graders: tuple[Grader, ...] = ()
    grounds: tuple[Evidence, ...] = ()
    """Why each grader is taken to be of its kind."""
    rows: tuple[ChecklistRow, ...] = ()
    flags: tuple[TaskFlag, ...] = ()
    probes: tuple[GraderProbe, ...] = ()
    coverage: Coverage | None = None
    no_coverage: str = ""
    """Why a task that was tried, and delivers code, has no coverage."""
    mutants: CheckTally | None = None
    suite: tuple[KnownVerdict, ...] = ()
    agents: tuple[int, int] | None = None
    """How many of the agents' tries passed, and how many had a reward."""
    was_tried: bool = False
    not_tried: tuple[str, ...] = ()
    """What the gate's checks left untried."""
    soundness: Verdict = "inconclusive"
    tampering: Verdict = "inconclusive"
    matrices: tuple[Matrix, ...] = ()
    """Only those that trials have measured."""
    faults: tuple[Fault, ...] = ()
    """All that stands against it, whether or not a row is about that."""

    def __getitem__(self, row: str) -> ChecklistRow:
        rows = {one.id: one for one in self.rows}
        if row not in rows:
            raise SeatrialError(f"{self.name}: {self.error or unknown_choice('row', row, rows)}")
        return rows[row]

    def __repr__(self) -> str:
        failed = [row.id for row in self.rows if row.status == "failed"]
        return f"TaskAudit({self.name!r}, flags={[f.kind for f in self.flags]}, failed={failed})"


@dataclass(frozen=True)
class Pattern:
    """A finding about several tasks together."""

    kind: PatternKind
    message: str
    tasks: tuple[str, ...]
    p_value: float | None = None
    """Already multiplied by the number of patterns that were looked for."""


@dataclass(frozen=True)
class AgentScore:
    mean: Estimate | None
    n_trials: int
    """Those with a reward."""
    n_errors: int


@dataclass(frozen=True)
class Shift:
    """One agent's score before and after a change to the set."""

    kind: Literal["repair", "filter"]
    agent: str
    before: AgentScore
    after: AgentScore
    difference: Difference | None
    """For a repair, on the tasks of both sides. For a filter, those kept less those dropped."""
    n_paired: int
    dropped: tuple[str, ...]
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, repr=False)
class Audit:
    title: str
    made_at: datetime
    engine: str | None
    approximate: bool
    tasks: tuple[TaskAudit, ...]
    patterns: tuple[Pattern, ...]
    n_answers: int
    """The tasks whose answer is known, which alone can show a pattern in answers."""
    commonest_answer: tuple[str, int] | None
    shifts: tuple[Shift, ...]
    limits: tuple[str, ...]
    """What the audit does not show."""
    actions: tuple[Action, ...] = ()

    @property
    def verdict(self) -> Verdict:
        statuses = {row.status for task in self.tasks for row in task.rows}
        flags = [flag for task in self.tasks for flag in task.flags]
        is_proved = any(f.proved for f in flags) or any(a.basis == "proved" for a in self.actions)
        if "failed" in statuses or self.patterns or is_proved:
            return "fail"
        is_open = flags or self.actions or "not assessed" in statuses
        return "inconclusive" if is_open or not all(t.graders for t in self.tasks) else "pass"

    def flagged(self, kind: FlagKind) -> list[str]:
        """The names of the tasks that have this flag, proved or suspected.

        Args:
            kind: ``underspecified``, ``unsolvable`` or ``leaky``.
        """
        if kind not in FLAG_KINDS:
            raise unknown_choice("flag", kind, FLAG_KINDS)
        return [task.name for task in self.tasks if any(f.kind == kind for f in task.flags)]

    def __getitem__(self, name: str) -> TaskAudit:
        tasks = {task.name: task for task in self.tasks}
        if name not in tasks:
            raise unknown_choice("task", name, tasks, instead_of_listing="`tasks` has them all.")
        return tasks[name]

    def __repr__(self) -> str:
        return f"Audit({self.title!r}, {len(self.tasks)} tasks, verdict={self.verdict})"
