"""The hash of a task, on which every record and every "changed" mark depends."""

from contextlib import suppress
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.hashes import hash_listing, hash_text, hash_tree
from seatrial.settings import load_settings
from seatrial.task.contents import HARBORS_PARTS, Contents
from seatrial.task.file_store import FileStore, is_large


def hash_task(path: Path) -> str:
    """Of all that a check or lint reads: names, modes and contents, but no times."""
    try:
        contents = _listed(path)
        shared = [hash_tree(file.resolve()) for file in contents.shared]
        return hash_text(ascii([_hash_parts(contents, sorted(contents.parts)), shared]))
    except OSError as error:  # It has changed once that is put right.
        return hash_text(str(error))


def task_checksum(path: Path) -> str:
    """The share of that hash that is Harbor's files. Jobs store it, so its form must not change."""
    return _hash_parts(_listed(path), list(HARBORS_PARTS))


def _listed(path: Path) -> Contents:
    contents = Contents(path)
    if is_large(contents):
        with suppress(SeatrialError):  # Bad settings only make it slow.
            FileStore(load_settings().cache_dir, contents.path).recall_hashes(contents)
    return contents


def _hash_parts(contents: Contents, names: list[str]) -> str:
    lines = []
    for name in filter(contents.parts.__contains__, names):
        entries = (e for e in contents.parts[name] if "__pycache__" not in e.path.split("/"))
        lines.append(f"{name}\0{hash_listing(entries)}\n")
    return hash_text("".join(lines))
