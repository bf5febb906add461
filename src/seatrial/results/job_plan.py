"""What a job was meant to run, kept in its folder so that it can be resumed."""

from contextlib import AbstractContextManager
from pathlib import Path

from filelock import FileLock, Timeout
from pydantic import BaseModel, Field, ValidationError

from seatrial._util.errors import SeatrialError
from seatrial._util.files import require_version, short_path, write_json
from seatrial.results.fields import read_object
from seatrial.results.job_folder import read_job

FILE = "seatrial-job.json"
FORMAT_VERSION = 1

_LOCK = ".lock"


class JobPlan(BaseModel, frozen=True, defer_build=True):
    version: int = FORMAT_VERSION
    tasks: list[str]
    agent: str
    tries: int = Field(ge=1)
    conditions: list[str]
    seed: int | None
    settings: dict[str, str | int | None]
    """Those that can change a reward."""
    hashes: dict[str, str]
    """Of other things that must not change, and are too large or too private to keep."""


def write_plan(job: Path, plan: JobPlan) -> None:
    write_json(job / FILE, plan.model_dump())


def read_plan(job: Path) -> JobPlan:
    file = job / FILE
    if not file.exists():
        read_job(job)  # If it is no job at all, this says so.
        raise SeatrialError(
            f"{short_path(job)} has no {FILE}, so it cannot be resumed. To go on with a check, "
            "run it again. For a job that Harbor ran, use `harbor job resume`."
        )
    data = read_object(file, job)
    require_version(file, data.get("version", FORMAT_VERSION), FORMAT_VERSION)
    try:
        return JobPlan.model_validate(data)
    except ValidationError as error:
        key = error.errors()[0]["loc"][0]
        message = f"{short_path(file)} is damaged at {key}. Restore it, or start a new job."
        raise SeatrialError(message) from error


def claimed(job: Path) -> AbstractContextManager[object]:
    """Be the only process that runs a job. The system lets go of the lock if we are killed."""
    try:
        return FileLock(job / _LOCK, thread_local=False).acquire(timeout=0)
    except Timeout:
        raise SeatrialError(
            f"{short_path(job)} is still running. Wait for it, or stop it and then resume."
        ) from None
