"""Errors that end or mark a trial."""

from seatrial.errors import SeatrialError
from seatrial.runs.records import TrialError

# The verifier ran, and its own conduct left the trial without a reward.
VERIFIER_FAULTS = (
    "RewardFileNotFoundError",
    "RewardFileEmptyError",
    "VerifierOutputParseError",
    "VerifierTimeoutError",
)


class Fault(SeatrialError):  # noqa: N818 - its kind is the error's name
    """A failure under the name that the trial will record."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.error = TrialError(kind, message)

    def __str__(self) -> str:
        return self.error.message


def unsupported(message: str) -> Fault:
    return Fault("UnsupportedTaskError", message)
