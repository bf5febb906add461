"""The files that a notebook reads though no parameter names them, such as a module beside it.

This module is also the extension that lists them from within the kernel.
"""

import os
import site
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from importlib.util import source_from_cache
from pathlib import Path
from typing import Any

from seatrial._util.hashes import hash_file, hash_text

LOG_VARIABLE = "SEATRIAL_READS_LOG"

_READ, _WRITTEN = "r", "w"
_SYSTEM = ("/proc", "/sys", "/dev", "/run", "/etc", "/usr/lib", "/usr/share")


def load_ipython_extension(_shell: object) -> None:
    log = os.open(os.environ.pop(LOG_VARIABLE), os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o600)
    seen: set[str] = set()

    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event not in ("open", "os.listdir", "os.scandir"):
            return
        with suppress(TypeError, ValueError, OSError):  # A descriptor has no name.
            path = os.path.abspath(os.fsdecode(arguments[0]))  # noqa: PTH100
            if path not in seen:
                seen.add(path)
                is_replaced = event == "open" and arguments[2] & (os.O_TRUNC | os.O_CREAT)
                os.write(log, os.fsencode(f"{_WRITTEN if is_replaced else _READ}{path}\0"))

    sys.addaudithook(note)


def reads_in(log: Path, folder: Path, known: Sequence[Path], since: float) -> dict[str, str]:
    """A hash of each, by its path from the working folder. Nothing in ``known`` is listed."""
    folder = folder.resolve()
    pythons = (
        sys.prefix,
        sys.base_prefix,
        site.getusersitepackages(),
        str(Path(__file__).parents[1]),
    )
    tops = {Path(top).resolve() for top in (*map(str, known), *pythons, *_SYSTEM)}
    tops -= {folder, *folder.parents}
    found = {}
    for path in _logged(log):
        with suppress(OSError, ValueError):  # It was temporary, or is on another drive.
            real = path.resolve()
            name = Path(os.path.relpath(path, folder))
            is_hidden = any(part[0] == "." and part != ".." for part in name.parts)
            is_known = real in tops or not tops.isdisjoint(real.parents)
            if not (is_hidden or is_known or folder.is_relative_to(real)):
                # Which version of a file that changed meanwhile was read, nobody knows.
                is_settled = path.is_dir() or path.stat().st_mtime < since
                found[name.as_posix()] = _digest(path) if is_settled else "changed"
    return found


def are_unchanged(reads: Mapping[str, str], folder: Path) -> bool:
    try:
        return all(_digest(folder / name) == digest for name, digest in reads.items())
    except OSError:
        return False


def _logged(log: Path) -> Iterator[Path]:
    lines = os.fsdecode(log.read_bytes()).split("\0") if log.exists() else []
    for name in (line[1:] for line in lines if line.startswith(_READ)):
        try:
            yield Path(source_from_cache(name) if name.endswith(".pyc") else name)
        except ValueError:
            yield Path(name)


def _digest(path: Path) -> str:
    """Of a folder, only the names count. Each file that was read is listed itself."""
    if path.is_file():
        return hash_file(str(path), path.stat())
    names = (one.name for one in path.iterdir())
    shown = sorted(name for name in names if name[0] != "." and name != "__pycache__")
    return hash_text(ascii(shown))
