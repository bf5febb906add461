"""Making a new task from a template."""

import os
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from seatrial._util.errors import SeatrialError, advice_on, describe_os_error, unknown_choice
from seatrial._util.files import (
    UnreadableError,
    absolute,
    create_tree,
    read_toml,
    require_version,
    short_path,
)
from seatrial._util.registry import Registry
from seatrial._util.tree import Entry, read_tree
from seatrial.task.loader import task_holding, tasks_below

DEFAULT_TEMPLATE = "data-file"
FORMAT_VERSION = 1

_BUILT_IN = Path(__file__).parent / "templates"
_MANIFEST = "template.toml"
_MANIFEST_KEYS = ("version", "description", "helpers")
_HELPERS = "verifier_helpers.py"
_NOT_COPIED = {".git", "__pycache__", ".ipynb_checkpoints", ".pytest_cache"}
_AUTHORS_OWN = (".env", "jobs", "batches")


@dataclass(frozen=True)
class Template:
    name: str
    path: Path
    description: str
    wants_helpers: bool


def list_templates(team_folders: Sequence[Path] = ()) -> list[Template]:
    registry = _registry(team_folders)
    return [_read_template(name, registry.get(name)) for name in registry.names()]


def scaffold(path: Path, template: str | Path, team_folders: Sequence[Path] = ()) -> list[str]:
    """Copy a template to ``path`` and list its files. If any is there already, write nothing."""
    entries = _template_files(
        _find_template(template, team_folders), plain_name(absolute(path).name)
    )
    _refuse_if_taken(path, [e.path for e in entries if _is_in_the_way(path / e.path, e)])
    write_task(path, map(_with_plain_mode, entries))
    return sorted(entry.path for entry in entries if entry.kind != "dir")


def require_room(path: Path, names: Sequence[str]) -> None:
    """Raise now what `write_task` would, before long work goes into the files."""
    _refuse_if_taken(path, ["."] if path.is_file() else [])
    _refuse_if_taken(path, [name for name in names if os.path.lexists(path / name)])
    _require_no_nesting(path)


def _refuse_if_taken(path: Path, taken: Sequence[str]) -> None:
    if taken:
        what = "is a file" if taken == ["."] else f"already holds {', '.join(taken[:5])}"
        raise SeatrialError(
            f"{short_path(path)} {what}. Nothing was written. "
            "Choose another folder, or move what is there."
        )


def write_task(path: Path, entries: Iterable[Entry]) -> None:
    _require_no_nesting(path)
    try:
        create_tree(path, entries)
    except OSError as error:
        advice = advice_on(error, "Choose a folder you can write.")
        raise SeatrialError(f"{describe_os_error(error)} Nothing was written. {advice}") from error


def _require_no_nesting(path: Path) -> None:
    """A search for tasks stops at the first that it meets, so the inner ones would be lost."""
    real = Path(os.path.realpath(path))
    if around := task_holding(next(filter(os.path.lexists, (real, *real.parents)))):
        raise SeatrialError(
            f"{around.name} is a task, and one task cannot hold another. Nothing was written. "
            "Choose another folder."
        )
    if below := next(tasks_below(path), None):
        raise SeatrialError(
            f"{absolute(path).name} holds tasks, such as {below.relative_to(path).as_posix()}, and "
            "a task there would hide them. Nothing was written. Name a new folder inside it."
        )


def _registry(team_folders: Sequence[Path]) -> Registry[Path]:
    found: dict[str, Path] = {}
    for folder in (_BUILT_IN, *reversed(team_folders)):
        if not folder.is_dir():
            raise SeatrialError(
                f"The template folder {folder} does not exist. "
                "Correct SEATRIAL_TEMPLATES, or `templates` in your settings."
            )
        found |= {file.parent.name: file.parent for file in sorted(folder.glob("*/task.toml"))}
    return Registry("template", {DEFAULT_TEMPLATE: found[DEFAULT_TEMPLATE], **found})


def _find_template(template: str | Path, team_folders: Sequence[Path]) -> Template:
    registry, path = _registry(team_folders), Path(template).expanduser()
    is_name = isinstance(template, str) and path.name == template
    if is_name and (template in registry.names() or not path.is_dir()):
        return _read_template(path.name, registry.get(path.name))
    if not (path / "task.toml").is_file():
        raise SeatrialError(
            f"The template {template} has no task.toml. Give a folder that is laid out as a task."
        )
    return _read_template(path.name, path)


def _read_template(name: str, path: Path) -> Template:
    file = path / _MANIFEST
    manifest = read_toml(file) if file.is_file() else {}
    require_version(file, manifest.get("version", FORMAT_VERSION), FORMAT_VERSION)
    if unknown := manifest.keys() - _MANIFEST_KEYS:
        raise UnreadableError(file, str(unknown_choice("key", min(unknown), _MANIFEST_KEYS)))
    if not isinstance(helpers := manifest.get("helpers", False), bool):
        raise UnreadableError(file, f"helpers is {helpers!r}. Write true or false, with no quotes.")
    return Template(name, path, str(manifest.get("description", "")), helpers)


def plain_name(name: str) -> str:
    """Reduced to what Harbor allows in a task's name."""
    plain = unicodedata.normalize("NFKD", name).encode("ascii", "ignore").decode()
    return re.sub(r"[^\w.-]+|\.{2,}", "-", plain).strip("._-") or "task"


def _template_files(template: Template, task_name: str) -> list[Entry]:
    def skip(relative: str, _kind: str) -> bool:
        return relative in (_MANIFEST, *_AUTHORS_OWN) or Path(relative).name in _NOT_COPIED

    entries = read_tree(template.path, skip)
    if template.wants_helpers and not (template.path / "tests" / _HELPERS).exists():
        entries.append(Entry(f"tests/{_HELPERS}", data=(_BUILT_IN / _HELPERS).read_bytes()))
    return [
        entry
        if b"\0" in entry.data
        else entry._replace(data=entry.data.replace(b"{{task_name}}", task_name.encode()))
        for entry in entries
    ]


def _is_in_the_way(target: Path, entry: Entry) -> bool:
    return os.path.lexists(target) and not (entry.kind == "dir" and target.is_dir())


def _with_plain_mode(entry: Entry) -> Entry:
    # Not the user's umask: these modes go into images, where other users must read them.
    runs = entry.kind == "dir" or entry.mode & 0o100 or entry.path.endswith(".sh")
    return entry._replace(mode=0o755 if runs else 0o644)
