"""Finding and writing a rubric: ``[rubric]`` in ``seatrial.toml``, or a file of its own."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import ValidationError

from seatrial._util.errors import SeatrialError
from seatrial._util.files import UnreadableError, read_text, read_toml, require_version, short_path
from seatrial.task import seatrial_toml
from seatrial.task.config_file import line_of
from seatrial.task.rubric import Rubric
from seatrial.task.seatrial_toml.file import describe_invalid, read_expectations
from seatrial.task.seatrial_toml.tables import Expectations

FILE = "rubric.toml"
FORMAT_VERSION = 1


class NoRubricError(SeatrialError):
    """A folder that was to hold a rubric has none."""


@dataclass(frozen=True)
class RubricFile:
    path: Path
    rubric: Rubric

    def line_of(self, *keys: str | int) -> int | None:
        table = ["rubric"] if self.path.name == seatrial_toml.FILE else []
        return line_of(read_text(self.path), [*table, *keys])


def find_rubric(folder: Path) -> RubricFile | None:
    own, shared = folder / FILE, folder / seatrial_toml.FILE
    inline = read_expectations(shared).rubric
    if inline and own.exists():
        raise UnreadableError(own, f"{seatrial_toml.FILE} has a rubric too. Keep one of them.")
    if inline:
        return RubricFile(shared, inline)
    return RubricFile(own, read_rubric(own)) if own.exists() else None


def require_rubric(folder: Path) -> Rubric:
    if found := find_rubric(folder):
        return found.rubric
    raise NoRubricError(
        f"{short_path(folder)} has no rubric. "
        f"Add {FILE}, or [rubric] to {seatrial_toml.FILE}, or name one with --rubric."
    )


def read_rubric(file: Path) -> Rubric:
    data = read_toml(file)
    require_version(file, data.pop("version", FORMAT_VERSION), FORMAT_VERSION)
    try:
        rubric = Expectations.model_validate({"rubric": data}).rubric
    except ValidationError as error:
        line = line_of(read_text(file), error.errors()[0]["loc"][1:])
        raise UnreadableError(file, describe_invalid(error), line) from error
    assert rubric
    return rubric


def rubric_text(rubric: Rubric) -> str:
    import tomlkit

    return tomlkit.dumps({"version": FORMAT_VERSION, **rubric.model_dump()})
