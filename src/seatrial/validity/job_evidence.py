"""What the jobs that were given say of each task: agents' tries, and judges' calibrations."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from seatrial.analysis.attempts import is_an_agent
from seatrial.analysis.review.failures import Suspect
from seatrial.analysis.review.run import TrialReview, review_jobs
from seatrial.judge import store
from seatrial.judge.answers import home_of
from seatrial.judge.calibration.run import Calibration, calibrate
from seatrial.results import Job, Trial, bucket
from seatrial.task.hashes import task_checksum
from seatrial.validity.file_evidence import FileEvidence
from seatrial.validity.names import Names


@dataclass(frozen=True)
class JobEvidence:
    tries: Sequence[TrialReview] = ()
    """Those of agents that tried to solve the task, and have a reward."""
    suspects: Sequence[Suspect] = ()
    calibrations: Mapping[Path, Calibration] = field(default_factory=dict)


def evidence_from_jobs(
    file_evidence: Mapping[str, FileEvidence], jobs: Sequence[Job], calibrations: Sequence[Path]
) -> dict[str, JobEvidence]:
    names, review = Names(file_evidence), review_jobs(jobs)
    scored = [r for r in review.trials if is_an_agent(r.trial) and r.trial.reward is not None]
    tries = bucket(scored, lambda item: names.of(item.trial))
    suspects = bucket(review.suspects, lambda suspect: names.named(suspect.task))
    graded = [job.path for job in jobs if (job.path / store.FILE).exists()]
    sources = {
        path: (calibrate(path), set(_judged(path, names))) for path in (*calibrations, *graded)
    }
    return {
        name: JobEvidence(
            tries.get(name, ()),
            suspects.get(name, ()),
            {path: found for path, (found, tasks) in sources.items() if name in tasks or not tasks},
        )
        for name in file_evidence
    }


def on_these_files(jobs: Sequence[Job], file_evidence: Mapping[str, FileEvidence]) -> list[Job]:
    """A trial of other files, before an edit or under a condition, says nothing of a task."""
    names, checksum = Names(file_evidence), cache(task_checksum)

    def is_current(trial: Trial) -> bool:
        name, ran = names.of(trial), trial.circumstances.checksum
        if not (name and ran and trial.engine) or file_evidence[name].error:
            return True  # Harbor's checksum is of another kind.
        return ran == checksum(file_evidence[name].path)

    return [replace(job, trials=tuple(filter(is_current, job.trials))) for job in jobs]


def _judged(path: Path, names: Names) -> Iterator[str]:
    """The tasks that some labels are about. A table of labels names none, and stands for all."""
    if path.is_dir() or path.suffix == ".json":
        grades = store.read_saved(path if path.is_file() else home_of([path]) / store.FILE)
        tasks = {graded.answer.task for graded in grades.answers} - {""} if grades else set()
        yield from (names.named(task) or task for task in tasks)
    yield from filter(None, [names.holding(path)])
