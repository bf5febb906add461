"""Finding a trial's trajectory files, wherever they lie, and joining them into one run."""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from seatrial._util.files import encoding_of
from seatrial.results import fields
from seatrial.results.logs import is_file_within, phase_folders
from seatrial.results.trajectory.atif import Document
from seatrial.results.trajectory.records import Step, Trajectory
from seatrial.results.usage import Usage

FILE = "trajectory.json"

_MAX_BYTES = 256 << 20
_SNIFFED_BYTES = 4096
_IN_THE_CONTAINER = "/logs/"


def read_trajectory(folder: Path) -> Trajectory:
    """The run in a trial's folder. Nothing here raises: what is wrong is in the result."""
    files = _Files(folder)
    usual = [path / FILE for path in phase_folders(folder, "agent") if os.path.lexists(path / FILE)]
    others = [file for file in _json_files(folder, by_name=bool(usual)) if file not in usual]
    found = list(filter(_looks_like_atif, others))
    if not usual and not found:
        foreign = (file for file in others if "traj" in file.name.lower())
        warnings = [f"{files.name(file)} is not ATIF, so it is not shown." for file in foreign]
        return Trajectory(warnings=tuple(warnings))
    run = _joined([part for file in usual or found[:1] for part in files.read_chain(file)])
    # Read lazily, since one of these may refer to another.
    strays = [_joined(files.read_chain(file)) for file in found if not files.was_read(file)]
    return replace(run, subagents=(*run.subagents, *strays))


class _Files:
    """Reads each file once, which also ends any loop of references."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._read: set[str] = set()

    def name(self, file: Path) -> str:
        return Path(os.path.relpath(file, self._folder)).as_posix()

    def was_read(self, file: Path) -> bool:
        return os.path.realpath(file) in self._read

    def read_chain(self, first: Path, depth: int = 0) -> list[Trajectory]:
        """A file, and those that continue it."""
        parts: list[Trajectory] = []
        file: Path | None = first
        while file and not self.was_read(file):
            part, reference = self._read_one(file, depth)
            file = self._find(file, reference)
            if reference and file is None:
                lost = f"{part.file} continues in {reference!r:.200}, which is not in the trial."
                part = replace(part, error=lost)
            parts.append(part)
        return parts

    def _read_one(self, file: Path, depth: int) -> tuple[Trajectory, str]:
        self._read.add(os.path.realpath(file))
        name = self.name(file)
        data, damage = _load(file, self._folder)
        find, open_other = partial(self._find, file), partial(self._open, file)
        part = Document(data, name, find, open_other, depth).read()
        following = fields.text(data.get("continued_trajectory_ref"))
        if damage:
            part = replace(part, error=f"{name} {damage}", warnings=part.warnings if data else ())
        return part, following

    def _open(self, beside: Path, reference: str, depth: int) -> Trajectory | None:
        file = self._find(beside, reference)
        return _joined(self.read_chain(file, depth)) if file and not self.was_read(file) else None

    def _find(self, beside: Path, reference: str) -> Path | None:
        """The file that a trajectory names, only ever one in the trial's folder."""
        if not reference or "://" in reference:
            return None
        places = (
            beside.parent / reference,
            self._folder / reference.removeprefix(_IN_THE_CONTAINER),
            # A path on the machine that ran the job.
            self._folder / reference.rpartition(f"/{self._folder.name}/")[2],
        )
        return next((path for path in places if is_file_within(path, self._folder)), None)


def _load(file: Path, folder: Path) -> tuple[dict[str, Any], str | None]:
    """As much of a file as can be read, and what is wrong with it."""
    if not is_file_within(file, folder):
        return {}, "is not a file in the trial's folder. Put a copy of it there."
    try:
        if file.stat().st_size > _MAX_BYTES:
            return {}, f"is larger than {_MAX_BYTES >> 20} MB, so it was not read."
        raw = file.read_bytes()
    except OSError as error:
        return {}, f"cannot be read: {error.strerror}. Check its mode."
    text = raw.decode(encoding_of(raw), errors="replace")
    try:
        data = json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        return _salvage(text), f"is cut off or damaged ({error}). Only what precedes that is read."
    if not isinstance(data, dict) or not isinstance(data.get("steps"), list):
        return {}, "is not ATIF, which is an object with a list of steps."
    return data, None


def _salvage(text: str) -> dict[str, Any]:
    from pydantic_core import from_json

    with suppress(ValueError):
        return fields.table(from_json(text, allow_partial=True))
    return {}


def _json_files(folder: Path, *, by_name: bool) -> list[Path]:
    """The likeliest first. ``by_name`` keeps only those named as trajectories."""
    files = [
        Path(parent, name)
        for parent, _, names in os.walk(folder)
        for name in names
        if name.lower().endswith(".json") and (not by_name or "traj" in name.lower())
    ]
    files = [file for file in files if is_file_within(file, folder)]
    return sorted(
        files, key=lambda file: (file.name != FILE, len(file.parts), len(file.name), file)
    )


def _looks_like_atif(file: Path) -> bool:
    with suppress(OSError), file.open("rb") as stream:
        start = stream.read(_SNIFFED_BYTES).replace(b"\0", b"")  # UTF-16 too.
        return b'"ATIF-' in start or b'"step_id"' in start or (file.name == FILE)
    return False


def _joined(parts: Sequence[Trajectory]) -> Trajectory:
    if len(parts) == 1:
        return parts[0]
    return replace(
        parts[0],
        steps=tuple(_renumbered(parts)),
        subagents=tuple(subagent for part in parts for subagent in part.subagents),
        warnings=tuple(warning for part in parts for warning in part.warnings),
        error=" ".join(part.error for part in parts if part.error) or None,
        # A continuation's totals hold those of the files before it.
        totals=Usage.combined((part.totals for part in parts), max),
    )


def _renumbered(parts: Sequence[Trajectory]) -> Iterator[Step]:
    number = 0
    for part in parts:
        for place, step in enumerate(part.steps):
            number = max(number + 1, step.number)
            yield replace(step, number=number, starts="" if place else part.file)
