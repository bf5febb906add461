"""Finding and reading the ``seatrial.toml`` files that apply to a task."""

import os
import re
import shutil
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path
from typing import Any, get_args

from pydantic import ValidationError

from seatrial._util.files import UnreadableError, in_snapshot, read_text, read_toml
from seatrial.task.config_file import line_of
from seatrial.task.seatrial_toml.requirements import Requirements
from seatrial.task.seatrial_toml.tables import (
    FILE,
    FORMAT_VERSION,
    Condition,
    Expectations,
    Marks,
    Selection,
)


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


def load_requirements(task_path: Path) -> dict[Path, Requirements]:
    """Each ``[require]`` that binds a task, the outermost first."""
    found = {}
    for file in [*files_above(task_path)[::-1], task_path / FILE]:
        with suppress(UnreadableError):  # Lint reports it.
            if wanted := read_expectations(file).require:
                found[file] = wanted
    return found


def files_above(task_path: Path) -> list[Path]:
    """Nearest first. ``[require]`` reaches into a repository, or a ``git init`` would shed it."""
    within = folders_above(task_path)
    files = (folder / FILE for folder in task_path.parents)
    return [
        file
        for file in files
        if os.path.isfile(file) and (file.parent in within or _has_requirements(file))  # noqa: PTH113 - may be closed
    ]


def copy_files_above(task_path: Path, root: Path) -> None:
    """Make what applies to a task apply to its copy in the snapshot at ``root``."""
    for file in files_above(task_path):
        shutil.copy2(file, in_snapshot(root, file))
    top = [task_path, *folders_above(task_path)][-1]
    (in_snapshot(root, top) / ".git").touch()  # The search for those files ends here.


def _has_requirements(file: Path) -> bool:
    with suppress(UnreadableError):
        return bool(re.search(r"(?m)^\s*\[*require\b", read_text(file)))
    return False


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
    if first["type"] == "list_type" and keys[0] == "require" and key != "text":
        return f'{key} is not a list. Write it as ["…", "…"].'
    if first["type"] == "list_type":
        key = f"require.{key}" if keys[0] == "require" else key
        return f"{key} is not a list of tables. Start each with [[{key}]]."
    if first["type"] in ("tuple_type", "missing", "too_long") and key == "reward":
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
