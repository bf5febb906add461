"""Labels and grades on a check's trials. Those lie in the cache, so a copy is kept outside it."""

import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import platformdirs

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.files import append_lines, short_path, write_atomic
from seatrial.settings import load_settings

CHECKS_FOLDER = "checks"
"""In the cache."""
LABELS_FILE = "seatrial-labels.jsonl"

_WORK = (LABELS_FILE, "seatrial-rubric-labels.jsonl", "seatrial-grades*.json")
_NOT_JOBS = ("by-content", "patched")


def kept_folder() -> Path:
    return platformdirs.user_data_path("seatrial") / "kept"


def copy_of(path: Path) -> Path | None:
    """Where the copy of something among the cache's checks belongs. Nothing else needs one."""
    checks = (load_settings().cache_dir / CHECKS_FOLDER).resolve()
    real = Path(os.path.realpath(path))
    return kept_folder() / real.relative_to(checks) if real.is_relative_to(checks) else None


def whereabouts(path: Path) -> Path:
    """The path itself, or its copy once the cache has been cleared."""
    copy = None if os.path.lexists(path) else copy_of(path)
    return copy if copy and copy.exists() else path


def keep_work(folder: Path) -> None:
    """Call this after saving labels or grades in a folder."""
    if copy := copy_of(folder):
        try:
            _copy_work(folder, copy)
        except OSError as error:
            raise SeatrialError(
                f"{describe_os_error(error)} Your work is saved, but only in the cache. "
                f"Copy {short_path(folder)} to a folder of your own."
            ) from error


def spared_jobs(cache_dir: Path) -> set[Path]:
    """What a clearing of the cache must leave. Any of it that has no copy yet gets one."""
    checks = cache_dir / CHECKS_FOLDER
    jobs = [path for path in checks.glob("*") if path.name not in _NOT_JOBS]
    homes = [folder for folder in (checks, *jobs) if _work_in(folder)]
    for home in homes:
        with suppress(OSError):
            _copy_work(home, kept_folder() / home.relative_to(checks))
    return set(jobs if checks in homes else homes)


def labelled_names(job: Path) -> set[str]:
    names = set()
    for line in _lines(job / LABELS_FILE):
        with suppress(ValueError, LookupError, TypeError):
            names.add(json.loads(line)["trial"])
    return names


def _work_in(folder: Path) -> list[Path]:
    return [file for pattern in _WORK for file in folder.glob(pattern) if not file.is_symlink()]


def _copy_work(folder: Path, copy: Path) -> None:
    kept_folder().mkdir(mode=0o700, parents=True, exist_ok=True)
    copy.mkdir(parents=True, exist_ok=True)
    for path in _needed(folder):
        if path.is_dir():
            _copy_folder(path, copy / path.name)
        elif path.suffix == ".jsonl":  # Labels may have been added to the copy too.
            known = set(_lines(copy / path.name))
            append_lines(copy / path.name, [line for line in _lines(path) if line not in known])
        elif _is_newer(path, copy / path.name):
            write_atomic(copy / path.name, path.read_bytes())


def _needed(folder: Path) -> Iterator[Path]:
    """Labels need the trials that they name. Grades need all that is beside them."""
    has_only_labels = _work_in(folder) == [folder / LABELS_FILE]
    named = {LABELS_FILE, *labelled_names(folder)}
    for path in folder.iterdir():
        is_wanted = path.name in named if has_only_labels else path.name not in _NOT_JOBS
        if is_wanted and not path.is_symlink() and not path.name.startswith("."):
            yield path


def _copy_folder(source: Path, target: Path) -> None:
    """A finished trial never changes. One that was still running is copied again."""
    if (target / "result.json").exists():
        return
    with tempfile.TemporaryDirectory(prefix=".", dir=target.parent) as scratch:
        draft = Path(shutil.copytree(source, Path(scratch, "new"), symlinks=True))
        if target.exists():
            target.rename(Path(scratch, "old"))
        draft.rename(target)


def _is_newer(file: Path, copy: Path) -> bool:
    return not copy.exists() or file.stat().st_mtime_ns >= copy.stat().st_mtime_ns


def _lines(file: Path) -> list[str]:
    text = file.read_bytes().decode(errors="replace") if file.is_file() else ""
    return [line for line in text.split("\n") if line.strip()]
