"""What strengthening came to."""

from dataclasses import dataclass, replace
from pathlib import Path

from seatrial.gate.results import Verdict, Witness
from seatrial.gate.witnesses.questions import Question
from seatrial.task.edits import Edit, apply_edits


@dataclass(frozen=True)
class NewTest:
    input: str
    expected: str
    kills: tuple[str, ...]
    """The wrong answers that it stops: near misses by ID, agents' trials by name, or in words."""


@dataclass(frozen=True)
class WrongPass:
    """An agent's trial that passed, and should not have."""

    trial: str
    agent: str
    witness: Witness | None
    before: float
    after: float | None
    """Its reward with the new tests."""


@dataclass(frozen=True)
class Rescoring:
    """What the new tests make of some jobs' trials of this task."""

    n_trials: int
    """Those with a reward."""
    n_passed: int
    n_not_tried: int
    """The passes whose work was not kept, or could not be run."""
    mean_before: float
    mean_after: float
    wrong: tuple[WrongPass, ...] = ()


@dataclass(frozen=True, repr=False)
class Strengthening:
    """A patch that adds tests, and the questions that could add more."""

    path: Path
    edits: tuple[Edit, ...] = ()
    tests: tuple[NewTest, ...] = ()
    questions: tuple[Question, ...] = ()
    sentences: tuple[str, ...] = ()
    """For the instruction, which should allow each edge that the new tests try."""
    problems: tuple[str, ...] = ()
    """Where the solution contradicts the instruction, or crashes."""
    notes: tuple[str, ...] = ()
    """What was left out, and why."""
    closed: tuple[str, ...] = ()
    """The near misses that passed, and that fail with the patch."""
    left_open: tuple[str, ...] = ()
    """Those that are wrong, or could not be examined, and still pass."""
    job: Rescoring | None = None
    oracle_passes: bool = False
    """Whether the solution passes with the patch."""
    written: bool = False

    @property
    def diff(self) -> str:
        return "".join(edit.diff for edit in self.edits)

    @property
    def verdict(self) -> Verdict:
        """Of the task with the patch, as far as near misses can tell."""
        if self.problems:
            return "fail"
        return "pass" if self.oracle_passes and not self.left_open else "inconclusive"

    def write(self) -> "Strengthening":
        """Apply the patch, if there is one."""
        if self.written or not (self.edits and self.oracle_passes):
            return self
        apply_edits(self.edits)
        return replace(self, written=True)

    def __repr__(self) -> str:
        counts = f"tests={len(self.tests)}, questions={len(self.questions)}"
        return f"Strengthening({self.path.name!r}, {counts}, written={self.written})"
