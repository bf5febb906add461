"""Packing a build's files and its Dockerfile, for a daemon that takes them as one archive."""

import io
import json
import os
import re
import tarfile
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import IO

from seatrial._util.tree import join, walk
from seatrial.engines.docker.downloads import downloads
from seatrial.engines.docker.script import Script
from seatrial.engines.protocol import ImageSource
from seatrial.task.dockerfile import Instruction
from seatrial.task.ignore import dockerignore

INNER = "seatrial-context"
"""Holds the files when the Dockerfile is not one of them, so that ``COPY .`` does not see it."""

_OTHER_DOCKERFILE = ".seatrial.Dockerfile"


def pack(source: ImageSource, script: Script, file: IO[bytes]) -> tuple[str, Script]:
    """Pack the files that were hashed. Return the Dockerfile's name, and what it now holds."""
    entries = list(walk(source.context, dockerignore(source.context, source.dockerfile_path)))
    is_among = any(entry.path == "Dockerfile" and entry.kind == "file" for entry in entries)
    is_among = is_among and (source.context / "Dockerfile").read_bytes() == script.text.encode()
    fetching = [step for step, _ in downloads(script.steps, source)]
    inner = [_reading_inner(step, fetching) for step in script.steps]
    is_nested = not is_among and inner != list(script.steps)
    script = replace(script, steps=inner) if is_nested else script
    top = tarfile.TarInfo(INNER if is_nested else ".")
    top.type, top.mode = tarfile.DIRTYPE, 0o755
    with tarfile.open(fileobj=file, mode="w") as archive:
        archive.addfile(top)  # BuildKit knows an archive only if its first header is a plain one.
        for entry in entries[1:]:
            archive.add(entry.full, join(top.name, entry.path), recursive=False, filter=_as_roots)
        if not is_among:
            info, data = tarfile.TarInfo(_OTHER_DOCKERFILE), script.text.encode()
            info.size = len(data)
            archive.addfile(info, io.BytesIO(data))
    file.seek(0)
    return "Dockerfile" if is_among else _OTHER_DOCKERFILE, script


def _as_roots(info: tarfile.TarInfo) -> tarfile.TarInfo:
    """A rootless daemon cannot give a file every owner that the host has."""
    info.uid, info.gid, info.uname, info.gname = 0, 0, "", ""
    if os.name == "nt":  # As Docker's own client does, since Windows has no such modes.
        info.mode = info.mode & 0o755 | 0o111
    return info


def _reading_inner(step: Instruction, fetching: Collection[Instruction]) -> Instruction:
    step = replace(step, mounts=tuple(map(_mounting_inner, step.mounts)))
    if step.keyword not in ("COPY", "ADD") or "from" in step.flags or step in fetching:
        return step
    *names, destination = step.exec_form or step.text.split() or [""]
    # With --parents, what comes before /./ is left out of the new paths.
    moved = [_inner(name, pivot="parents" in step.flags and "/./" not in name) for name in names]
    if moved == names:
        return step
    text = json.dumps([*moved, destination]) if step.exec_form else " ".join([*moved, destination])
    return replace(step, text=text, stands_for=str(step))


def _mounting_inner(mount: Mapping[str, str]) -> Mapping[str, str]:
    if mount.get("type", "bind") != "bind" or "from" in mount:
        return mount
    others = {key: value for key, value in mount.items() if key != "src"}
    return others | {"source": _inner(mount.get("source") or mount.get("src") or ".")}


def _inner(name: str, *, pivot: bool = False) -> str:
    if name.startswith("<<"):
        return name
    within = re.sub(r"^(\.{0,2}/)*(\.\.$)?", "", name)  # BuildKit stops `..` at the top.
    return f"{INNER}/./{within}" if pivot else f"{INNER}/{within}"
