"""Copying many files out of a container at once: whole, or only what matters in them."""

import os
import re
import shlex
import tarfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from seatrial._util.tree import Entry
from seatrial.engines.archive import read_archive
from seatrial.gate.checks.cheats.places.place import ANSWER_WORDS
from seatrial.gate.deliverables.excerpts import END_BYTES, Excerpt
from seatrial.gate.deliverables.priorities import MAX_EXCERPTS
from seatrial.trial.containers.container import Container

User = str | int | None

SCRATCH = "/tmp/.seatrial-survey"

_SECONDS = 120


def run_script(
    container: Container, text: str, user: User, paths: Sequence[str] = ()
) -> dict[str, bytes]:
    """What a script leaves in the folder ``$out``, where the file ``names`` lists ``paths``."""
    container.make_open_folders(SCRATCH)
    names = b"".join(os.fsencode(path) + b"\0" for path in paths)
    container.sandbox.put([Entry(f"{SCRATCH}/names", data=names)])
    container.sandbox.call(container.command(f"out={SCRATCH}\n{text}", user, timeout=_SECONDS))
    found = {entry.path: entry.data for entry in container.sandbox.get(SCRATCH) or []}
    container.as_root(f"rm -rf {SCRATCH}")
    return found


def script(name: str) -> str:
    return (Path(__file__).parent / "scripts" / f"{name}.sh").read_text()


def read_whole(container: Container, paths: Sequence[str], user: User) -> dict[str, Entry]:
    """It takes one archive, and not a call for each."""
    if paths:
        text = "tar --null --no-recursion -T $out/names -cf $out/files.tar"
        archive = run_script(container, text, user, paths).get("files.tar", b"")
        with suppress(tarfile.TarError):
            entries = read_archive(archive)
            return {f"/{entry.path}": entry._replace(path=f"/{entry.path}") for entry in entries}
    return {}


def read_ends(
    container: Container, sizes: Mapping[str, int], user: User, *, with_keys: bool = False
) -> dict[str, Excerpt]:
    paths = [path for path, size in sizes.items() if size > 2 * END_BYTES][:MAX_EXCERPTS]
    text = f"bytes={END_BYTES} with_keys={int(with_keys)}\n{script('ends')}"
    found = run_script(container, text, user, paths) if paths else {}
    return {
        path: Excerpt.of(head, tail, sizes[path], found.get(f"{number}.keys", b""))
        for number, path in enumerate(paths)
        if (head := found.get(f"{number}.head")) and (tail := found.get(f"{number}.tail"))
    }


def read_labelled(
    container: Container, paths: Sequence[str], values: Sequence[str], user: User
) -> dict[str, bytes] | None:
    """Where a text has one of these values, labelled like an answer. None if that did not end."""
    choices = "|".join(re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", value) for value in values)
    settings = f"words={shlex.quote(ANSWER_WORDS)} values={shlex.quote(choices)}\n"
    found = run_script(container, settings + script("labelled"), user, paths)
    known, lines = set(map(os.fsencode, paths)), defaultdict[str, bytes](bytes)
    for line in found.get("labelled", b"").splitlines(keepends=True):
        starts = (line[:place] for place, byte in enumerate(line) if byte == ord(":"))
        if path := next((start for start in starts if start in known), None):
            lines[os.fsdecode(path)] += line[len(path) + 1 :]
    return dict(lines) if "finished" in found else None


def read_times(container: Container, paths: Sequence[str]) -> dict[str, bytes]:
    """When each file was last written."""
    text = r"xargs -0 stat --printf '%y\t%n\0' < $out/names > $out/times"
    listing = run_script(container, text, "root", paths).get("times", b"") if paths else b""
    rows = (row.split(b"\t", 1) for row in listing.split(b"\0")[:-1])
    return {os.fsdecode(path): time for time, path in rows}
