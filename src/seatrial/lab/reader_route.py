"""The reader's route. ``frontend/src/reader/plugin.ts`` is the browser's side."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

from pydantic import BaseModel

from seatrial.lab.paths import inside
from seatrial.lab.routes import Reply, Route
from seatrial.results.job_folder import find_jobs
from seatrial.views.reader.reader import NewLabel, Reader


class AboutJobs(BaseModel):
    path: str
    page: str
    label: NewLabel | None = None


class ReaderRoute(Route[AboutJobs]):
    """It is given no task, so it never runs an outcome function of one."""

    body_type = AboutJobs

    def answer(self, body: AboutJobs) -> Reply:
        root, folder = self.workbench.root, self.workbench.locate(body.path)
        if body.page == "status":  # A reader's first request, and its look for anything new.
            _jobs_below.cache_clear()
        jobs = tuple(inside(root, job.relative_to(root)) for job in _jobs_below(folder))
        return {"text": _reader(jobs, self.workbench.vet).answer(body.page, body.label)}


@lru_cache(maxsize=4)
def _jobs_below(folder: Path) -> list[Path]:
    """Searching a large folder for each page would slow every click."""
    return find_jobs([folder])


@lru_cache(maxsize=4)
def _reader(jobs: tuple[Path, ...], vet: Callable[[Path], None]) -> Reader:
    return Reader(jobs, vet=vet)
