"""Finding and reading the job folders that Seatrial or Harbor wrote."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from seatrial._util.errors import SeatrialError
from seatrial._util.files import absolute, is_inside, short_path
from seatrial._util.plain_text import first_few
from seatrial.cache.kept_work import whereabouts
from seatrial.results import fields
from seatrial.results.full_marks import with_full_marks
from seatrial.results.harbor_result import from_config
from seatrial.results.records import Job, Trial, TrialError
from seatrial.results.regrades import counted_once
from seatrial.results.trial_folder import RESULT_FILE, read_trial
from seatrial.task.loader import NEVER_SEARCHED

_TRIAL_PARTS = ("agent", "trial.log")
_NAMED_JOBS = 10
NO_RESULT = TrialError("NoResult", "No result.json can be read. It may be running, or was stopped.")


def read_job(path: Path, tasks: Sequence[Path] = ()) -> Job:
    """Read a job that Seatrial or Harbor wrote. A damaged trial is listed, and stops nothing.

    ``tasks`` give Harbor's trials their full marks, where they are not where the job says.
    """
    path = whereabouts(absolute(path))
    if not _is_job(path):
        raise SeatrialError(_not_a_job(path))
    trials, incomplete, problems = [], [], []
    for folder in _trial_folders(path):
        if folder.is_symlink() and not is_inside(folder, path):
            problems.append(f"{short_path(folder)} is a link out of the job. Put a copy here.")
        elif not os.path.lexists(folder / RESULT_FILE):
            incomplete.append(_without_result(folder, NO_RESULT))
        else:
            try:
                trials.append(read_trial(folder))
            except SeatrialError as error:
                problems.append(str(error))
                incomplete.append(_without_result(folder, TrialError("DamagedResult", str(error))))
    trials.sort(key=lambda t: t.timings["trial"].started_at.timestamp() if t.seconds else 0)
    started = sum(trial.error == NO_RESULT for trial in incomplete)
    unfinished = max(started, (_planned(path) or 0) - len(trials) - len(problems))
    if os.path.lexists(path / RESULT_FILE) and _planned(path) is None:
        summary = short_path(path / RESULT_FILE)
        problems.append(f"{summary} is damaged, so the number of planned trials is unknown.")
    marked = tuple(with_full_marks(trials, path, tasks))
    [job] = counted_once([Job(path, marked, unfinished, tuple(problems), tuple(incomplete))])
    return job


def read_one_job(path: Path, tasks: Sequence[Path] = ()) -> Job:
    """The job at a path, or the only one below it."""
    found = find_jobs([path])
    return read_job(found[0] if len(found) == 1 else path, tasks)


def read_jobs(paths: Iterable[Path]) -> list[Job]:
    return [read_job(path) for path in find_jobs(paths)]


def pool_jobs(paths: Iterable[Path], tasks: Sequence[Path] = ()) -> list[Job]:
    """Jobs to be taken together, so that an attempt which was regraded is in only one."""
    return counted_once([read_job(path, tasks) for path in find_jobs(paths)])


def find_jobs(paths: Iterable[Path]) -> list[Path]:
    """The jobs at or below each path, each once. A path with none is kept, to be refused."""
    found = {job.resolve(): job for path in paths for job in _jobs_at(path) or [path]}
    return list(found.values())


def job_names(paths: Sequence[Path]) -> dict[Path, str]:
    """Each job's folder, with as many of the folders above as it takes to tell them apart."""
    for length in range(1, max((len(path.parts) for path in paths), default=0)):
        names = {path: "/".join(path.parts[-length:]) for path in paths}
        if len(set(names.values())) == len(names):
            return names
    return {path: str(path) for path in paths}


def fingerprint(path: Path) -> str:
    """Changes when a job gains a trial or a result, and costs far less than reading the job."""
    stamps = [(folder.name, _stamp(folder / RESULT_FILE)) for folder in (path, *_subfolders(path))]
    return hashlib.sha256(ascii(stamps).encode()).hexdigest()[:16]


def _stamp(file: Path) -> tuple[int, int] | None:
    with suppress(OSError):
        info = file.stat()
        return info.st_mtime_ns, info.st_size
    return None


def _subfolders(path: Path) -> list[Path]:
    try:
        with os.scandir(path) as entries:
            shown = [entry for entry in entries if entry.name[0] != "."]
    except OSError:
        return []
    folders = (entry.name for entry in shown if os.path.isdir(entry))  # noqa: PTH112 - links loop
    return [path / name for name in sorted(folders)]


def _trial_folders(path: Path) -> Iterator[Path]:
    # The name is all that shows of a trial whose folder is empty, or closed to this user.
    return (
        f for f in _subfolders(path) if "__" in f.name or _has_any(f, RESULT_FILE, *_TRIAL_PARTS)
    )


def _has_any(folder: Path, *names: str) -> bool:
    return any(os.path.lexists(folder / name) for name in names)


def _is_job(path: Path) -> bool:
    if _planned(path) is not None:
        return True
    # With no summary to say so, it is a job if what it holds is trials, and not jobs.
    return any(map(_is_trial, _trial_folders(path))) and not _has_any(path, *_TRIAL_PARTS)


def _is_trial(path: Path) -> bool:
    result = fields.read_object_if_any(path / RESULT_FILE, path)
    is_named_so = re.search(r"__[A-Za-z0-9]{7}$", path.name) and "n_total_trials" not in result
    return "task_name" in result or bool(is_named_so) or _has_any(path, "trial.log")


def _jobs_at(top: Path) -> list[Path]:
    """At any depth, but not inside a job or a trial, which can hold whatever an agent made."""
    jobs, waiting, seen = [], [top], set()
    while waiting:
        path = waiting.pop()
        if (real := os.path.realpath(path)) in seen:
            continue
        seen.add(real)
        if _is_job(path):
            jobs.append(path)
        elif not _is_trial(path):
            waiting += reversed([f for f in _subfolders(path) if f.name not in NEVER_SEARCHED])
    return jobs


def _not_a_job(path: Path) -> str:
    shown = short_path(path)
    if not path.exists():
        return f"{shown} does not exist. Give a job's folder, such as one in jobs/."
    if len(below := _jobs_at(path)) > 1:
        names = first_few([short_path(job) for job in below], _NAMED_JOBS)
        return f"{shown} holds {len(below)} jobs. Give one of them: {names}."
    nearby = below or [parent for parent in path.parents[:2] if _is_job(parent)]
    hint = f"such as {short_path(nearby[-1])}" if nearby else "which holds result.json"
    return f"{shown} is not a job. Give one job's folder, {hint}."


def _without_result(folder: Path, error: TrialError) -> Trial:
    config = fields.read_object_if_any(folder / "config.json", folder)
    return replace(from_config(folder, config), error=error)


def _planned(job: Path) -> int | None:
    return fields.integer(fields.read_object_if_any(job / RESULT_FILE, job).get("n_total_trials"))
