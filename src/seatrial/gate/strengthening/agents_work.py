"""Real agents' passing answers: trying them like near misses, and grading them again."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from seatrial._util.errors import SeatrialError
from seatrial._util.files import short_path
from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.results import Witness
from seatrial.gate.strengthening.result import Rescoring, WrongPass
from seatrial.gate.witnesses.saved_work import saved_work
from seatrial.gate.witnesses.uses import Version
from seatrial.results import Job, Trial
from seatrial.task import TaskFolder


@dataclass(frozen=True)
class Verdict:
    """On one trial's work. A reward of None says that it was not graded again, or earned none."""

    is_wrong: bool
    witness: Witness | None = None
    reward: float | None = None


def trials_of(task: TaskFolder, jobs: Sequence[Job]) -> list[Trial]:
    """Those of this task that have a reward."""
    names = (task.name, task.origin.name)
    found = [
        trial
        for job in jobs
        for trial in job.trials
        if trial.reward is not None and (trial.task in names or trial.task_path == task.origin)
    ]
    if jobs and not found:
        raise SeatrialError(
            f"{short_path(jobs[0].path)} has no trial of {task.name} with a reward. "
            "Name a job that ran this task."
        )
    return found


def passing_work(facts: TaskFacts, trials: Sequence[Trial]) -> list[Version]:
    kept = ((trial, saved_work(facts, trial)) for trial in trials if trial.passed)
    return [Version(trial.name, files) for trial, files in kept if files]


def as_attempt(version: Version) -> Attempt:
    """After the solution, which supplies whatever of an agent's work is no file."""
    return Attempt(
        f"control:{version.name}", "is an agent's work", version.files, after_oracle=True
    )


def rescoring(trials: Sequence[Trial], verdicts: Mapping[str, Verdict]) -> Rescoring:
    passed = [trial for trial in trials if trial.passed]
    wrong = {
        trial.name: WrongPass(trial.name, trial.agent, one.witness, trial.reward or 0, one.reward)
        for trial in passed
        if (one := verdicts.get(trial.name)) and one.is_wrong
    }
    moved = {name: one.after for name, one in wrong.items() if one.after is not None}
    return Rescoring(
        n_trials=len(trials),
        n_passed=len(passed),
        n_not_tried=sum(trial.name not in verdicts for trial in passed),
        mean_before=fmean(trial.reward or 0 for trial in trials),
        mean_after=fmean(moved.get(trial.name, trial.reward or 0) for trial in trials),
        wrong=tuple(wrong.values()),
    )
