"""What a trial and a job came to."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from pathlib import Path
from statistics import fmean

from seatrial.engines.protocol import Change
from seatrial.runs.logs import read_log
from seatrial.runs.test_results import TestResult, read_test_results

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

AGENT_OUTPUT_FILES = ("oracle.txt", "output.txt")
AGENT_SCRIPT_FILE = "script"


@dataclass(frozen=True)
class TrialError:
    kind: str
    """Harbor's name for the error, where it has one."""
    message: str

    def __str__(self) -> str:
        return f"{self.kind}: {self.message}"


@dataclass(frozen=True)
class Span:
    started_at: datetime
    finished_at: datetime

    @property
    def seconds(self) -> float:
        return (self.finished_at - self.started_at).total_seconds()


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

    @property
    def name(self) -> str:
        return self.path.name

    @property
    def reward(self) -> float | None:
        """The key ``reward``, else the mean of the keys. None if Harbor would count no reward."""
        if not self.rewards or (self.error and self.error.kind in _VOIDING_ERRORS):
            return None
        return float(self.rewards.get("reward", fmean(self.rewards.values())))

    @property
    def seconds(self) -> float | None:
        return self.timings["trial"].seconds if "trial" in self.timings else None

    @cached_property
    def tests(self) -> tuple[TestResult, ...]:
        return tuple(read_test_results(self.path / "verifier"))

    @property
    def verifier_output(self) -> str:
        return read_log(self.path / "verifier", "test-stdout.txt")

    @property
    def agent_failed(self) -> bool:
        """Whether the agent's script ended with an exit code other than 0."""
        return (self.path / "agent" / "exit-code.txt").exists()

    @property
    def agent_output(self) -> str:
        return "".join(read_log(self.path / "agent", name) for name in AGENT_OUTPUT_FILES)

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

    @property
    def rewards(self) -> list[float]:
        """The rewards that count. A trial without one is not a zero."""
        return [trial.reward for trial in self.trials if trial.reward is not None]

    @property
    def mean(self) -> float | None:
        return fmean(self.rewards) if self.rewards else None

    def __repr__(self) -> str:
        counted = f"{len(self.rewards)} of {len(self.trials)} trials"
        return f"Job({self.path.name!r}, mean={self.mean} over {counted})"
