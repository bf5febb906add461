"""A regraded trial is a second verdict on one attempt, and not a second attempt."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from seatrial.results.records import Job, Trial, bucket

# With one of these, it was the verifier's own doing that a trial has no reward.
_BY_THE_VERIFIER = ("RewardFile", "Verifier")


def counted_once(jobs: Sequence[Job]) -> list[Job]:
    """Each attempt stays only in the job that has its latest verdict."""
    trials = [trial for job in jobs for trial in job.trials]
    if not any(trial.regraded_from for trial in trials):
        return list(jobs)
    attempts, kept = attempts_of(trials), {}
    for versions in bucket(trials, lambda trial: attempts[trial.path]).values():
        *earlier, latest = sorted(versions, key=_precedence)
        kept[latest.path] = replace(latest, replaces=(*latest.replaces, *earlier))
    return [
        replace(job, trials=tuple(kept[t.path] for t in job.trials if t.path in kept))
        for job in jobs
    ]


def attempts_of(trials: Sequence[Trial]) -> dict[Path, Path]:
    """For each trial's folder, that of the trial in which the agent did the work."""
    by_name = bucket(trials, lambda trial: (trial.name, trial.task, trial.agent))

    def origin(trial: Trial) -> Path:
        seen = {trial.path}
        while source := trial.regraded_from:
            # By name, since a job may have been moved or renamed.
            named = by_name.get((source.name, trial.task, trial.agent), [])
            others = [one for one in named if one.path not in seen]
            if not others:
                return Path(source.parent.name, source.name)
            trial = max(others, key=lambda one: one.path.parent.name == source.parent.name)
            seen.add(trial.path)
        return trial.path

    return {trial.path: origin(trial) for trial in trials}


def _precedence(trial: Trial) -> tuple[bool, bool, float]:
    """A regrade that never reached its verifier replaces no verdict."""
    kind = trial.error.kind if trial.error else ""
    has_verdict = trial.reward is not None or kind.startswith(_BY_THE_VERIFIER)
    spans = [span for part in (trial, *trial.steps) for span in part.timings.values()]
    graded_at = max((span.finished_at.timestamp() for span in spans), default=0.0)
    return has_verdict, trial.regraded_from is not None, graded_at
