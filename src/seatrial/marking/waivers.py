"""Taking out of a task's snapshot all by which its author could excuse a finding."""

import re
from collections.abc import Iterator
from itertools import takewhile
from pathlib import Path
from typing import Any

import tomlkit

from seatrial._util.files import origin_of, read_text, read_toml, write_atomic
from seatrial.task.contents import Contents
from seatrial.task.seatrial_toml.tables import FILE

_COMMENT = re.compile(rb"seatrial:\s*ignore\b(\[[^\]\n]*\])?")
_LARGEST_SOURCE = 16 << 20


def remove_waivers(snapshot: Path, rules: Path | None) -> list[str]:
    """Returns what went. ``rules`` is the teacher's file: it and those above it stay whole."""
    folders = list(takewhile(lambda one: origin_of(one) != one, [snapshot, *snapshot.parents]))
    teachers = next((one for one in folders[1:] if origin_of(one) / FILE == rules), None)
    students = list(takewhile(lambda one: one != teachers, folders))
    if teachers and rules and rules.is_file():
        _reach_into_repositories(rules, teachers, students)
    removed = [text for folder in students for text in _from_expectations(folder / FILE)]
    removed += [*_from_harbors_table(snapshot / "task.toml"), *_from_comments(snapshot)]
    return list(dict.fromkeys(removed))


def _reach_into_repositories(rules: Path, teachers: Path, students: list[Path]) -> None:
    """A student's repository would hide from the task what the teacher has accepted."""
    write_atomic(teachers / FILE, rules.read_bytes())
    for top in (folder / ".git" for folder in students):
        if top.is_file():
            top.replace(teachers / ".git")


def _from_expectations(file: Path) -> Iterator[str]:
    if not file.is_file():
        return
    table = read_toml(file)
    yield from (
        f"accepting `{item['finding']}`: {item['reason']}" for item in table.pop("accept", ())
    )
    yield from (f"the answer to `{item['question']}`" for item in table.pop("answer", ()))
    lint = table.pop("lint", {})
    yield from (f"ignoring `{name}`" for name in lint.get("ignore", ()))
    if lint.get("select"):
        yield "choosing which lint rules run"
    if _is_raised(table.get("reward", {}).get("floor", 0)):
        del table["reward"]["floor"]
        yield "the raised `floor` of the reward"
    for case in table.get("case", ()):
        case.pop("settles", None)  # The case still runs, but no longer closes a lead.
    if table != read_toml(file):
        write_atomic(file, tomlkit.dumps(table))


def _is_raised(floor: float | dict[str, float]) -> bool:
    return any(value > 0 for value in (floor.values() if isinstance(floor, dict) else [floor]))


def _from_harbors_table(file: Path) -> Iterator[str]:
    document = tomlkit.parse(read_text(file))
    names: Any = document
    for key in ("metadata", "harbor", "lint", "ignore"):
        names = names.get(key) if isinstance(names, dict) else None
    if isinstance(names, list) and names:
        yield from (f"ignoring `{name}`" for name in names)
        names.clear()
        write_atomic(file, tomlkit.dumps(document))


def _from_comments(snapshot: Path) -> Iterator[str]:
    for entry in Contents(snapshot).files():
        if entry.kind != "file" or entry.status.st_size > _LARGEST_SOURCE:
            continue
        file = Path(entry.full)
        data, count = _COMMENT.subn(b"set aside", file.read_bytes())
        if count:
            write_atomic(file, data)
            file.chmod(entry.status.st_mode)
            yield f"the `seatrial: ignore` comments in {entry.path}"
