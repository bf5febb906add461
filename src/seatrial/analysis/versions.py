"""Telling apart the versions of a task that was edited between its runs."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from seatrial.results import Trial, bucket, by_task


class Version(NamedTuple):
    task: str
    number: int = 1
    """In the order in which they were last run."""
    total: int = 1

    @property
    def is_latest(self) -> bool:
        return self.number == self.total

    @property
    def label(self) -> str:
        """Empty for a task's only version."""
        return f"version {self.number} of {self.total}" if self.total > 1 else ""


def by_version(trials: Iterable[Trial]) -> dict[Version, list[Trial]]:
    return {
        Version(task, number, len(versions)): own
        for task, tries in by_task(trials).items()
        for versions in [_versions(tries)]
        for number, own in enumerate(versions, 1)
    }


def _versions(tries: Sequence[Trial]) -> list[list[Trial]]:
    known = [trial for trial in tries if trial.circumstances.base_checksum]
    # Harbor's checksum of a task is not Seatrial's, so those two differing shows no edit.
    by_tool = bucket(known, lambda trial: trial.engine is None).values()
    if all(len({t.circumstances.base_checksum for t in own}) == 1 for own in by_tool):
        return [list(tries)]
    same = bucket(known, lambda trial: trial.circumstances.base_checksum).values()
    versions = sorted(same, key=lambda own: max(map(_started, own)))
    # A trial that never started has no checksum.
    versions[-1] += [trial for trial in tries if not trial.circumstances.base_checksum]
    return versions


def _started(trial: Trial) -> float:
    span = trial.timings.get("trial")
    return span.started_at.timestamp() if span else 0
