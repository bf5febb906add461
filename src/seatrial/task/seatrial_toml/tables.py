"""``seatrial.toml``: what an author has settled about a task. Harbor ignores it."""

# ruff: noqa: RUF012 - pydantic copies each default

import re
from collections.abc import Mapping
from pathlib import PurePosixPath
from statistics import fmean
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, model_validator

from seatrial.task.rubric import Rubric
from seatrial.task.seatrial_toml.checklist import Attestation, Grader
from seatrial.task.seatrial_toml.requirements import Requirements
from seatrial.task.table_fields import Name, Reason, StrictTable, require_different

FILE = "seatrial.toml"
FORMAT_VERSION = 1
NO_CONDITION = "none"
"""What users call running under no condition."""

_ROUNDING = 1e-9


def _require_inside(path: str) -> str:
    posix = PurePosixPath(path)
    if posix.is_absolute() or not posix.parts or ".." in posix.parts:
        raise ValueError(f"give {path!r} as a path inside the task, without ..")
    return path


_Inside = Annotated[str, AfterValidator(_require_inside)]


class Marks(StrictTable):
    """What counts as full marks, and as none. Either may be a table with one value for each key."""

    full: float | dict[str, float] = 1.0
    floor: float | dict[str, float] = 0.0

    @model_validator(mode="after")
    def _full_is_above_the_floor(self) -> Self:
        if isinstance(self.floor, dict) and not isinstance(self.full, dict):
            raise ValueError("a table for floor needs a table for full")
        if isinstance(self.floor, dict) and (extra := self.floor.keys() - self._ranges.keys()):
            raise ValueError(f"floor has the key {min(extra)}, and full does not")
        if not self._ranges or any(full <= floor for floor, full in self._ranges.values()):
            raise ValueError("full must be above floor")
        return self

    def share(self, reward: float | None, rewards: Mapping[str, float]) -> float:
        """A reward as a share of the way from the floor (0) to full marks (1)."""
        if reward is None:
            return 0.0
        values = rewards if isinstance(self.full, dict) else {"": reward}
        shares = [
            min(1.0, max(0.0, (values.get(key, floor) - floor) / (full - floor)))
            for key, (floor, full) in self._ranges.items()
        ]
        share = fmean(shares)
        return float(round(share)) if abs(share - round(share)) < _ROUNDING else share

    @property
    def _ranges(self) -> dict[str, tuple[float, float]]:
        full = self.full if isinstance(self.full, dict) else {"": self.full}
        floor = self.floor if isinstance(self.floor, dict) else dict.fromkeys(full, self.floor)
        return {key: (floor.get(key, 0.0), value) for key, value in full.items()}


class Case(StrictTable):
    """A script whose verdict is known."""

    name: Name
    reason: Reason
    expect: Literal["pass", "fail"] | None = None
    reward: tuple[float, float] | None = None
    """The lowest and highest reward that are right, in place of `expect`."""
    script: str | None = None
    after_oracle: bool = False
    step: str | None = None
    """Try it on this step alone, after the solutions of the earlier steps."""
    settles: str | None = None
    """The finding that this case was made from."""

    @model_validator(mode="after")
    def _has_one_expectation(self) -> Self:
        if (self.expect is None) == (self.reward is None):
            raise ValueError('give either expect = "pass" or "fail", or reward = [lowest, highest]')
        if self.reward and self.reward[0] > self.reward[1]:
            raise ValueError("give the lowest reward first")
        return self

    @property
    def file(self) -> str:
        return self.script or f"cases/{self.name}.sh"


class Accepted(StrictTable):
    finding: str
    reason: Reason


class Answer(StrictTable):
    """Whether a kind of input that the instruction leaves open is valid."""

    question: str
    allowed: bool = Field(strict=True)


class Selection(StrictTable):
    """Which lint rules run. Each name is a rule's, a group's or ``ALL``."""

    select: list[str] = []
    """In place of the default rules."""
    extend_select: list[str] = []
    ignore: list[str] = []


class Condition(StrictTable):
    """A named change whose effect is being studied."""

    name: Name
    instruction: str = ""
    """Added after the task's own."""
    files: dict[_Inside, _Inside] = {}
    """Each file or folder to replace or add, and the one to put there."""
    env: dict[str, str] = {}
    agent: str | None = None

    @model_validator(mode="after")
    def _name_is_free(self) -> Self:
        if self.name == NO_CONDITION:
            raise ValueError(f"the name {NO_CONDITION} is kept for the unchanged task")
        return self


class DeclaredOutcome(StrictTable):
    """Only names its function. Reading this imports nothing."""

    id: Name
    function: str | None = None
    args: dict[str, Any] = {}

    @model_validator(mode="after")
    def _can_be_called(self) -> Self:
        if self.function is None and self.args:
            raise ValueError("args needs a function")
        if self.function is not None and not re.fullmatch(r"[\w.]+[:.][\w.]+", self.function):
            raise ValueError('write function as "module:name"')
        return self


class Expectations(StrictTable):
    version: int = Field(default=FORMAT_VERSION, strict=True, ge=1)
    capability: str = ""
    """What the task claims to measure."""
    success: str = ""
    """What counts as success, in words."""
    graders: list[Grader] = []
    """In place of those that an audit would infer."""
    attest: list[Attestation] = []
    reward: Marks = Field(default_factory=Marks)
    case: list[Case] = []
    accept: list[Accepted] = []
    answer: list[Answer] = []
    lint: Selection = Field(default_factory=Selection)
    require: Requirements | None = None
    condition: list[Condition] = []
    outcome: list[DeclaredOutcome] = []
    rubric: Rubric | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        require_different("cases", [case.name for case in self.case])
        require_different("answered questions", [item.question for item in self.answer])
        require_different("conditions", [condition.name for condition in self.condition])
        require_different("outcomes", [outcome.id for outcome in self.outcome])
        require_different("attested rows", [item.row for item in self.attest])
        return self

    def reason_for(self, finding: str) -> str | None:
        return next((item.reason for item in self.accept if item.finding == finding), None)
