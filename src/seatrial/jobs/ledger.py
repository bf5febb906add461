"""Keeping count of a job's trials while they run, in memory and in the job's folder."""

import shutil
import threading
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path

from seatrial._util.files import origin_of
from seatrial.results import Job, Trial, TrialError
from seatrial.results.job_writer import JobFolder, new_job_folder
from seatrial.results.records import Span
from seatrial.results.trial_folder import write_trial
from seatrial.trial.options import TrialOptions


class Ledger:
    def __init__(self, folder: JobFolder, earlier: Sequence[Trial] | None = None) -> None:
        """``earlier`` is given for a job that is resumed."""
        self.folder, self._is_new = folder, earlier is None
        self._lock = threading.Lock()
        self._trials: list[Trial | None] = list(earlier or ())
        self._job: Job | None = None
        self._saved: Job | None = None

    def plan(self) -> Callable[[Trial], Trial]:
        """Make a place for one trial. Return what fills it, and passes the trial on."""
        with self._lock:
            place, self._job = len(self._trials), None
            self._trials.append(None)

        def fill(trial: Trial) -> Trial:
            with self._lock:
                self._trials[place], self._job = trial, None
            return trial

        return fill

    @property
    def planned(self) -> int:
        return len(self._trials)

    def since(self, place: int) -> list[Trial]:
        """The finished trials, less the first ``place`` that were planned."""
        return list(filter(None, self._trials[place:]))

    def job(self) -> Job:
        """The same object for as long as nothing changes."""
        with self._lock:
            if self._job is None:
                trials = tuple(filter(None, self._trials))
                self._job = Job(self.folder.path, trials, len(self._trials) - len(trials))
            return self._job

    def write_failure(
        self, path: Path, name: str, agent: str, error: TrialError, options: TrialOptions
    ) -> Trial:
        """Write the folder of a trial that never began."""
        now, applied = datetime.now(UTC), options.applied
        trial = Trial(
            self.folder.new_trial_folder(name),
            name,
            origin_of(applied.base.path if applied else path),
            agent,
            error=error,
            timings={"trial": Span(now, now)},
            condition=applied.name if applied else None,
            seed=options.seed,
        )
        write_trial(trial)
        return trial

    def save(self, *, finished: bool) -> None:
        job = self.job()
        if job is self._saved and not finished:
            return
        self._saved = job
        own = [t for t in job.trials if not t.cached or t.path.parent == job.path]
        if finished and self._is_new and not own and not job.unfinished:
            shutil.rmtree(job.path)
        else:
            self.folder.write(own, len(own) + job.unfinished, finished=finished)


def ledger_for(job: Path | Ledger) -> Ledger:
    """A path is a jobs folder, in which a new job is made."""
    return job if isinstance(job, Ledger) else Ledger(JobFolder(new_job_folder(job)))
