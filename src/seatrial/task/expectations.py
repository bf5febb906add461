"""``seatrial.toml``: what an author has settled about a task. Harbor ignores it."""

# ruff: noqa: RUF012 - pydantic copies each default

import re
from collections.abc import Mapping
from difflib import get_close_matches
from pathlib import Path, PurePosixPath
from statistics import fmean
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import (
    AfterValidator,
    Field,
    ValidationError,
    model_validator,
)

from seatrial.files import UnreadableError, read_text, read_toml
from seatrial.task.checklist import Attestation, Grader
from seatrial.task.config_file import line_of
from seatrial.task.rubric import Rubric
from seatrial.task.tables import Name, Reason, Table, require_different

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


class Marks(Table):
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


class Case(Table):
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


class Accepted(Table):
    finding: str
    reason: Reason


class Selection(Table):
    """Which lint rules run. Each name is a rule's, a group's or ``ALL``."""

    select: list[str] = []
    """In place of the default rules."""
    extend_select: list[str] = []
    ignore: list[str] = []


class Condition(Table):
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


class DeclaredOutcome(Table):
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


class Expectations(Table):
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
    lint: Selection = Field(default_factory=Selection)
    condition: list[Condition] = []
    outcome: list[DeclaredOutcome] = []
    rubric: Rubric | None = None

    @model_validator(mode="after")
    def _names_differ(self) -> Self:
        require_different("cases", [case.name for case in self.case])
        require_different("conditions", [condition.name for condition in self.condition])
        require_different("outcomes", [outcome.id for outcome in self.outcome])
        require_different("attested rows", [item.row for item in self.attest])
        return self

    def reason_for(self, finding: str) -> str | None:
        return next((item.reason for item in self.accept if item.finding == finding), None)


def load_expectations(task_path: Path) -> Expectations:
    """A task's own file, plus what the folders above it, up to the repository's, say of all."""
    above = filter(Path.is_file, (folder / FILE for folder in folders_above(task_path)))
    found = [read_expectations(file) for file in (task_path / FILE, *above)]
    inherited = {
        "accept": [item for one in found for item in one.accept],
        "attest": [item for one in found for item in one.attest],
        "capability": next((one.capability for one in found if one.capability), ""),
        "success": next((one.success for one in found if one.success), ""),
    }
    return found[0].model_copy(update=inherited)


def load_full_marks(task_path: Path) -> float | dict[str, float]:
    """A file that cannot be read stops no trial. Lint reports it."""
    try:
        return read_expectations(task_path / FILE).reward.full
    except UnreadableError:
        return Marks().full


def load_selections(task_path: Path) -> dict[Path, Selection]:
    """The ``[lint]`` table of each file that applies to a task, the task's own last."""
    return {file: read_expectations(file).lint for file in _files_that_apply(task_path)}


def load_conditions(task_path: Path) -> dict[str, Condition]:
    """A task's own conditions, and those of the folders above it. The nearest of a name wins."""
    files = _files_that_apply(task_path)
    return {item.name: item for file in files for item in read_expectations(file).condition}


def _files_that_apply(task_path: Path) -> list[Path]:
    files = [folder / FILE for folder in [*folders_above(task_path)[::-1], task_path]]
    return [file for file in files if file.is_file()]


def folders_above(task_path: Path) -> list[Path]:
    """Nearest first. The last is the top of the task's git repository, if it is in one."""
    folders = [task_path, *task_path.parents]
    top = next((n for n, folder in enumerate(folders) if (folder / ".git").exists()), len(folders))
    return folders[1 : top + 1]


def read_expectations(file: Path) -> Expectations:
    if not file.is_file():
        return Expectations()
    data = read_toml(file)
    if isinstance(version := data.get("version"), int) and version > FORMAT_VERSION:
        cause = f"Its format version is {version}, and this Seatrial reads up to {FORMAT_VERSION}."
        raise UnreadableError(
            file, f"{cause} Upgrade Seatrial.", line_of(read_text(file), ["version"])
        )
    try:
        return Expectations.model_validate(data)
    except ValidationError as error:
        line = line_of(read_text(file), error.errors()[0]["loc"])
        raise UnreadableError(file, describe_invalid(error), line) from error


def describe_invalid(error: ValidationError) -> str:
    first = error.errors()[0]
    # Pydantic's path also holds list positions, and the name of the type that it tried.
    keys = [
        part for part in first["loc"] if isinstance(part, str) and part not in ("float", "[key]")
    ]
    key = keys[-1] if keys else "The file"
    if first["type"] == "extra_forbidden":
        owner = "a rubric" if "rubric" in keys[:-1] else FILE
        return f"{key} is not a key of {owner}. {_advice_on(keys)}"
    if first["type"] == "missing" and isinstance(first["loc"][-1], str):
        return f"{key} is missing. Add it."
    if first["type"] == "list_type" and keys[0] == "lint":
        return f'{key} is not a list of rules. Write it as ["RULE", "RULE"].'
    if first["type"] == "list_type" and key == "graders":
        return 'graders is not a list. Write it as ["answer", "state"].'
    if first["type"] == "list_type":
        return f"{key} is not a list of tables. Start each with [[{key}]]."
    if first["type"] in ("tuple_type", "missing", "too_long"):
        return "reward is not a range. Write it as [lowest, highest]."
    return f"{key} is not valid: {first['msg'].removeprefix('Value error, ')}. Correct it."


def _advice_on(keys: list[str]) -> str:
    """For an unknown key, given with the tables that it is in."""
    table: Any = Expectations
    for name in keys[:-1]:
        kind = table.model_fields[name].annotation
        table = next(iter(get_args(kind)), kind)
    close = get_close_matches(keys[-1], table.model_fields, n=1)
    return f"Did you mean {close[0]}?" if close else "Remove it, or correct its spelling."
