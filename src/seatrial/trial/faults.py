"""Errors that end or mark a trial."""

from seatrial._util.errors import SeatrialError, describe_os_error
from seatrial._util.pauses import PausedError
from seatrial._util.tree import TooLargeError
from seatrial.engines.protocol import EngineError, TimedOutError, UnsupportedError
from seatrial.results import TrialError
from seatrial.results.diagnosis import NO_SPACE, WRITE_LESS

# The verifier ran, and its own conduct left the trial without a reward.
VERIFIER_FAULTS = (
    "RewardFileNotFoundError",
    "RewardFileEmptyError",
    "VerifierOutputParseError",
    "VerifierTimeoutError",
)
# The agent had no fair try, so the trial says nothing about it, and a rerun may go better.
MACHINE_FAULTS = (
    "EarlierStepError",
    "EngineError",
    "EnvironmentStartError",
    "EnvironmentStartTimeoutError",
    "HealthcheckError",
    "HostError",
    "HostVariableError",
    "InvalidTaskError",
    "SandboxBuildFailedError",
    "UnsupportedTaskError",
)
# What can stop a trial and is no bug of ours. `as_trial_error` puts each into words.
TRIAL_FAILURES = (SeatrialError, OSError, TimedOutError, TooLargeError)


class Fault(SeatrialError):  # noqa: N818 - its kind is the error's name
    """A failure under the name that the trial will record."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.error = TrialError(kind, message)

    def __str__(self) -> str:
        return self.error.message


def was_cut_short(error: TrialError | None) -> bool:
    """Whether an error leaves the trial's worth unknown, whatever its earlier steps earned."""
    return error is not None and error.kind in (*MACHINE_FAULTS, "ArtifactTooLargeError")


def unsupported(message: str) -> Fault:
    return Fault("UnsupportedTaskError", message)


def out_of_memory(who: str, limit_mb: int | None) -> TrialError:
    return TrialError(
        "OutOfMemoryError",
        f"A process of the {who} was killed at the limit of {limit_mb} MB. "
        "Make it use less, or raise memory_mb in task.toml.",
    )


def as_trial_error(error: Exception) -> TrialError:
    match error:
        case Fault():
            return error.error
        case UnsupportedError():
            return TrialError("UnsupportedTaskError", str(error))
        case EngineError() if NO_SPACE in str(error):
            return TrialError("EngineError", f"{error} {WRITE_LESS}")
        case EngineError() | TooLargeError():
            return TrialError("EngineError", str(error))
        case TimedOutError():
            return TrialError("EngineError", "The container stopped responding. Rerun the trial.")
        case PausedError():
            return TrialError("HostError", str(error))
        case OSError():
            return TrialError("HostError", f"{describe_os_error(error)} Put that right, and rerun.")
        case _:
            return TrialError("InvalidTaskError", str(error))
