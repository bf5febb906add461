"""The conditions and cases that a job runs. They lie outside a task's checksum."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute
from seatrial._util.hashes import hash_text, hash_tree
from seatrial.task.seatrial_toml.file import load_conditions, load_expectations


def hash_declared(paths: Sequence[Path], agent: str, conditions: Sequence[str]) -> dict[str, str]:
    """By each task's path. A task that uses none, or cannot be read, has no hash."""
    hashes = {}
    for path in map(absolute, paths if conditions or "case:" in agent else ()):
        with suppress(SeatrialError, OSError):
            if parts := list(_parts(path, agent, conditions)):
                hashes[str(path)] = hash_text(ascii(parts))
    return hashes


def _parts(task: Path, agent: str, names: Sequence[str]) -> Iterator[object]:
    conditions = [one for name, one in sorted(load_conditions(task).items()) if name in names]
    agents = [agent, *(one.agent for one in conditions if one.agent)]
    for one in conditions:
        yield one.model_dump(exclude_defaults=True)
        yield from (_content(task, source) for source in one.files.values())
        if one.agent and one.agent.startswith("script:"):
            yield _content(task, one.agent.removeprefix("script:"))
    for case in load_expectations(task).case:
        if any(spec.endswith(f"case:{case.name}") for spec in agents):
            yield case.after_oracle, case.step, _content(task, case.file)


def _content(task: Path, name: str) -> str | None:
    """What lies outside the task is never run, and so is not read."""
    path = (task / name).resolve()
    return hash_tree(path) if path.exists() and path.is_relative_to(task.resolve()) else None
