"""What a trial and a job came to."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from pathlib import Path
from statistics import fmean
from typing import NamedTuple, TypeVar

from seatrial.engines.protocol import Change
from seatrial.results.logs import phase_folders, read_log
from seatrial.results.state import State
from seatrial.results.test_results import TestResult, read_test_results
from seatrial.results.trajectory.files import read_trajectory
from seatrial.results.trajectory.records import Trajectory
from seatrial.results.usage import Usage

T = TypeVar("T")
K = TypeVar("K")

# After these errors Harbor leaves a reward out of the mean, even if one was written.
_VOIDING_ERRORS = frozenset(
    """
    APIConnectionError APIError APIResponseValidationError AddTestsDirError
    AgentAuthenticationError AgentSetupTimeoutError ApiConnectionClosedError ApiConnectionError
    ApiError ApiInternalServerError ApiOverloadedError ApiProviderResourceNotFoundError
    ApiRateLimitError ApiResponseStalledError ApiUsageLimitError AuthenticationError
    BadRequestError BudgetExceededError CancelledError DownloadVerifierDirError DspyImportError
    EnvironmentStartTimeoutError GKEExecStreamClosedError GKEPodNotFoundError HealthcheckError
    InternalServerError MemoryLimitExceededError MissingExtraError ModelNotFoundError
    NetworkConnectionError NotFoundError PermissionDeniedError RateLimitError RegradeError
    RewardFileEmptyError RewardFileNotFoundError RuntimeRequestError SSHAccessError
    SandboxBuildFailedError SandboxLikelyOutOfMemoryError ServiceOperationsUnsupportedError
    ServiceUnavailableError Timeout UnknownApiError UnprocessableEntityError
    UnsupportedModelParametersError UnsupportedParamsError VercelScopeError
    VerifierOutputParseError VerifierTimeoutError
    """.split()
)
# These come after the agent has ended, so they cannot have cut it off.
_AFTER_THE_AGENT = ("Verifier", "RewardFile", "AddTests", "Artifact")

AGENT_OUTPUT_FILES = ("oracle.txt", "output.txt")
AGENT_SCRIPT_FILE = "script"


@dataclass(frozen=True)
class TrialError:
    kind: str
    """Harbor's name for the error, where it has one."""
    message: str
    keeps_reward: bool | None = None
    """What the job's own error policy said, if it had one."""

    @property
    def voids_reward(self) -> bool:
        return self.kind in _VOIDING_ERRORS if self.keeps_reward is None else not self.keeps_reward

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


@dataclass(frozen=True)
class Span:
    started_at: datetime
    finished_at: datetime

    @property
    def seconds(self) -> float:
        return (self.finished_at - self.started_at).total_seconds()


@dataclass(frozen=True)
class Circumstances:
    """What must match for two trials to be compared."""

    checksum: str = ""
    """Of the task as it ran."""
    base_checksum: str = ""
    """Of the task before a condition changed it."""
    limits: Mapping[str, str | float] = field(default_factory=dict)
    """Resources and timeouts, before a condition changed them."""
    declares_agent: bool = False
    """Whether the condition chose the agent."""
    collect_hooks: str | None = None
    """A hash of those that made its artifacts. None if that is unknown."""


class Group(NamedTuple):
    """Trials that are tries of one thing: Harbor's grouping, and the condition."""

    agent: str
    model: str | None
    dataset: str | None
    condition: str | None

    def __str__(self) -> str:
        condition = self.condition and f"condition {self.condition}"
        return " · ".join(filter(None, (self.agent, self.model, self.dataset, condition)))


@dataclass(frozen=True, repr=False)
class Trial:
    """One attempt by one agent at one task. Its output is read from `path` on demand."""

    path: Path
    task: str
    task_path: Path
    agent: str
    rewards: Mapping[str, float] = field(default_factory=dict)
    """All that the verifier wrote."""
    error: TrialError | None = None
    engine: str | None = None
    approximate: bool = False
    changes: tuple[Change, ...] | None = None
    """The files that the agent changed, or None if that is not known."""
    notes: tuple[str, ...] = ()
    timings: Mapping[str, Span] = field(default_factory=dict)
    """For each phase under Harbor's name for it, for the whole ``trial`` and for its ``tests``."""
    peak_memory_mb: Mapping[str, int] = field(default_factory=dict)
    """Up to the end of the ``agent`` and of the ``verifier``, where the engine can tell."""
    cached: bool = False
    """Whether a check took it from an earlier run of the same content."""
    model: str | None = None
    dataset: str | None = None
    condition: str | None = None
    seed: int | None = None
    usage: Usage = field(default_factory=Usage)
    circumstances: Circumstances = Circumstances()
    step: str | None = None
    """The one step that this is about: it is in another trial's `steps`, or was tried alone."""
    steps: tuple["Trial", ...] = ()
    """The steps that ran, in a multi-step trial. Each has its own reward, output and trajectory."""
    steps_not_run: tuple[str, ...] = ()
    """The steps after an early stop, where they are known."""
    full_marks: float | Mapping[str, float] = 1.0
    """The task's ``[reward] full`` when it ran. For Harbor's trials, as it is now."""
    regraded_from: Path | None = None
    """The trial whose work this is a later verdict on."""
    replaces: tuple["Trial", ...] = ()
    """The other verdicts on the same work, which were read with it and are in no figure."""

    @property
    def group(self) -> Group:
        return Group(self.agent, self.model, self.dataset, self.condition)

    @property
    def parts(self) -> tuple["Trial", ...]:
        """Its steps, or else itself."""
        return self.steps or (self,)

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def reward(self) -> float | None:
        """The key ``reward``, else the mean of the keys. None if Harbor would count no reward."""
        if not self.rewards or (self.error and self.error.voids_reward):
            return None
        return float(self.rewards.get("reward", fmean(self.rewards.values())))

    @property
    def passed(self) -> bool:
        """Whether it earned full marks. One with no reward has neither passed nor failed."""
        if (reward := self.reward) is None:
            return False
        if not isinstance(self.full_marks, Mapping):
            return reaches(reward, self.full_marks)
        earned = self.rewards
        return all(k in earned and reaches(earned[k], full) for k, full in self.full_marks.items())

    @property
    def seconds(self) -> float | None:
        return self.timings["trial"].seconds if "trial" in self.timings else None

    @cached_property
    def tests(self) -> tuple[TestResult, ...]:
        folders = phase_folders(self.path, "verifier")
        return tuple(test for folder in folders for test in read_test_results(folder))

    @property
    def trajectory(self) -> Trajectory:
        """Read afresh each time, so that a job never holds all of them."""
        kind = self.error.kind if self.error else None
        was_stopped = kind and not any(word in kind for word in _AFTER_THE_AGENT)
        return replace(read_trajectory(self.path), stopped_by=kind if was_stopped else None)

    @property
    def state(self) -> State:
        return State(self.path)

    @property
    def verifier_output(self) -> str:
        folders = phase_folders(self.path, "verifier")
        return "".join(read_log(folder, "test-stdout.txt") for folder in folders)

    @property
    def agent_failed(self) -> bool:
        """Whether the agent's script ended with an exit code other than 0."""
        return any((part.path / "agent" / "exit-code.txt").exists() for part in self.parts)

    @property
    def agent_output(self) -> str:
        folders = phase_folders(self.path, "agent")
        return "".join(read_log(folder, name) for folder in folders for name in AGENT_OUTPUT_FILES)

    def __repr__(self) -> str:
        error = f", error={self.error.kind}" if self.error else ""
        return f"Trial({self.name!r}, agent={self.agent!r}, reward={self.reward}{error})"


@dataclass(frozen=True, repr=False)
class Job:
    """Trials that were run together."""

    path: Path
    trials: tuple[Trial, ...]
    unfinished: int = 0
    """Trials that were planned, and are still running or were cancelled."""
    problems: tuple[str, ...] = ()
    """What could not be read from the job's folder."""
    incomplete: tuple[Trial, ...] = ()
    """Folders whose result is missing or damaged. They are in no rate, and can still be opened."""

    @property
    def rewards(self) -> list[float]:
        """The rewards that count. A trial without one is not a zero."""
        return [trial.reward for trial in self.trials if trial.reward is not None]

    @property
    def mean(self) -> float | None:
        return fmean(self.rewards) if self.rewards else None

    @property
    def means(self) -> dict[str, float]:
        return means_by_key(self.trials)

    def __repr__(self) -> str:
        counted = f"{len(self.rewards)} of {len(self.trials)} trials"
        return f"Job({self.path.name!r}, mean={self.mean} over {counted})"


def reaches(reward: float, mark: float) -> bool:
    return reward >= mark - 1e-9  # A verifier's sums, such as 0.7 + 0.3, are not exact.


def means_by_key(trials: Iterable[Trial]) -> dict[str, float]:
    """The mean of each reward key as Harbor takes it: a trial that lacks the key has 0."""
    counted = [trial.rewards for trial in trials if trial.reward is not None]
    keys = sorted({key for rewards in counted for key in rewards})
    return {key: fmean(rewards.get(key, 0) for rewards in counted) for key in keys}


def by_group(trials: Iterable[Trial]) -> dict[Group, list[Trial]]:
    groups = bucket(trials, lambda trial: trial.group)
    return {group: groups[group] for group in sorted(groups, key=str)}


def by_task(trials: Iterable[Trial]) -> dict[str, list[Trial]]:
    return dict(sorted(bucket(trials, lambda trial: trial.task).items()))


def bucket(things: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    buckets: dict[K, list[T]] = {}
    for thing in things:
        buckets.setdefault(key(thing), []).append(thing)
    return buckets
