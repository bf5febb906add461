"""The artifacts that a trial took from its sidecars, which are not among its changed files."""

import json
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from seatrial._util.files import is_inside
from seatrial._util.tree import join
from seatrial.results import fields
from seatrial.results.logs import is_file_within, read_log

_MAX_FILES = 20


class SidecarFile(NamedTuple):
    service: str
    path: str
    """In the service."""
    name: str
    """Within the trial's folder."""


def sidecar_files(folder: Path) -> list[SidecarFile]:
    """The first few. ``folder`` is a trial's or a step's, and may come from anywhere."""
    try:
        rows = fields.items(json.loads(read_log(folder, "artifacts/manifest.json")))
    except (ValueError, RecursionError):
        return []
    found = []
    for row in map(fields.table, rows):
        service, source = fields.text(row.get("service")), fields.text(row.get("source"))
        if service not in ("", "main") and row.get("status") == "ok":
            top = folder / join("/", fields.text(row.get("destination"))).lstrip("/")
            for file in _files(top, folder):
                path = join(join("/", source), file.relative_to(top).as_posix())
                found.append(SidecarFile(service, path, file.relative_to(folder).as_posix()))
    return found[:_MAX_FILES]


def _files(top: Path, folder: Path) -> list[Path]:
    try:
        paths = [top, *top.rglob("*")] if is_inside(top, folder) and top.is_dir() else [top]
    except (OSError, ValueError, RuntimeError):
        return []
    return list(islice((p for p in sorted(paths) if is_file_within(p, folder)), _MAX_FILES))
