"""The review of one or more jobs: flags, failures, suspect tasks and a reading queue."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

from seatrial._util.errors import SeatrialError
from seatrial.analysis.pass_mark import passed, require_pass_mark
from seatrial.analysis.review import failures
from seatrial.analysis.review.failures import Failure, FailureGroup, Suspect
from seatrial.analysis.review.flag import UNEARNED, Flag
from seatrial.analysis.review.harness import harness_trouble
from seatrial.analysis.review.labels import Label, load_labels
from seatrial.analysis.review.unearned import (
    failed_tests,
    little_work,
    no_test_ran,
    ran_on,
    shortcuts,
)
from seatrial.results import Job, Trial, bucket
from seatrial.results.trajectory.records import Trajectory

SAMPLE = 20

# The queue takes one of each in turn, so that passes are read even where they are rare.
_STRATA = ("flagged pass", "failure", "pass", "error")


@dataclass(frozen=True)
class TrialReview:
    trial: Trial
    passed: bool
    n_steps: int | None
    """None if there is no trajectory to count in."""
    flags: tuple[Flag, ...]
    failures: tuple[Failure, ...]
    error: str | None
    """What kept the trajectory from being read whole."""
    warnings: tuple[str, ...]
    labels: tuple[Label, ...] = ()

    @property
    def stratum(self) -> str:
        if any(flag.kind in UNEARNED for flag in self.flags):
            return "flagged pass"
        return "error" if self.trial.reward is None else "pass" if self.passed else "failure"


@dataclass(frozen=True, repr=False)
class Review:
    trials: tuple[TrialReview, ...]
    failures: tuple[FailureGroup, ...]
    suspects: tuple[Suspect, ...]
    queue: tuple[TrialReview, ...]
    seed: int
    unfinished: int
    problems: tuple[str, ...]

    def __repr__(self) -> str:
        flagged = sum(bool(item.flags) for item in self.trials)
        return f"Review({flagged} of {len(self.trials)} trials flagged)"


def review_jobs(
    jobs: Sequence[Job], *, sample: int = SAMPLE, seed: int = 0, pass_at: float | None = None
) -> Review:
    require_pass_mark(pass_at)
    reviewed = [review_trial(t, t.trajectory, pass_at) for job in jobs for t in job.trials]
    return gather(jobs, reviewed, sample=sample, seed=seed, pass_at=pass_at)


def gather(
    jobs: Sequence[Job],
    reviewed: Sequence[TrialReview],
    *,
    sample: int = SAMPLE,
    seed: int = 0,
    pass_at: float | None = None,
) -> Review:
    """What the trials show together, with their labels as they are now."""
    if sample < 0:
        raise SeatrialError(f"The sample is {sample} trials. Make it 0 or more.")
    loaded = {job.path: load_labels(job.path) for job in jobs}
    labels = {path: bucket(found, lambda label: label.trial) for path, (found, _) in loaded.items()}

    def labels_on(trial: Trial) -> Iterator[Label]:
        """A label outlasts a regrade that left the reward as it was."""
        for one in (*trial.replaces, trial):
            if one.reward == trial.reward:
                yield from labels.get(one.path.parent, {}).get(one.name, ())

    items = [replace(item, labels=tuple(labels_on(item.trial))) for item in reviewed]
    trials = [item.trial for item in items]
    groups = tuple(failures.group_failures(trials, {i.trial.path: i.failures for i in items}))
    return Review(
        tuple(items),
        groups,
        tuple(failures.suspects(trials, groups, pass_at)),
        _queue(items, seed)[:sample],
        seed,
        sum(job.unfinished for job in jobs),
        tuple(problem for job in jobs for problem in (*job.problems, *loaded[job.path][1])),
    )


def review_trial(trial: Trial, run: Trajectory, pass_at: float | None = None) -> TrialReview:
    has_passed = passed(trial, pass_at)
    has_failed = trial.reward is not None and not has_passed
    by_kind = bucket(_flags(trial, run, has_passed), lambda flag: flag.kind)
    return TrialReview(
        trial,
        has_passed,
        len(run.steps) or None,
        tuple(first for first, *_ in by_kind.values()),
        failures.failures_of(trial) if has_failed else (),
        run.error,
        run.warnings,
    )


def _flags(trial: Trial, run: Trajectory, has_passed: bool) -> Iterator[Flag]:
    if has_passed or (trial.reward or 0) > 0:
        yield from shortcuts(trial, run)
    if has_passed:
        yield from little_work(trial, run)
        yield from no_test_ran(trial)
        yield from failed_tests(trial)
        yield from ran_on(trial, run)
    yield from harness_trouble(trial, run)


def _queue(items: Sequence[TrialReview], seed: int) -> tuple[TrialReview, ...]:
    """Ordered by a hash, so that the sample changes little as a running job grows."""

    def lot(item: TrialReview) -> bytes:
        return hashlib.sha256(ascii((seed, item.trial.name)).encode()).digest()

    strata = bucket(sorted(items, key=lot), lambda item: item.stratum)
    rounds = zip_longest(*(strata.get(name, ()) for name in _STRATA))
    return tuple(item for turn in rounds for item in turn if item)
