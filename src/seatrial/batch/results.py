"""What a batch came to."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from seatrial.batch.execute import Status


@dataclass(frozen=True)
class RunResult:
    """One run of the notebook."""

    name: str
    parameters: Mapping[str, Any]
    status: Status = "pending"
    path: Path | None = None
    """The executed notebook."""
    results: Mapping[str, Any] = field(default_factory=dict)
    error: str | None = None
    seconds: float | None = None
    resumed: bool = False
    """Whether it was kept from an earlier batch."""


@dataclass(frozen=True)
class Batch:
    notebook: Path
    output: Path
    runs: tuple[RunResult, ...]

    @property
    def parameter_names(self) -> list[str]:
        return list(dict.fromkeys(name for run in self.runs for name in run.parameters))

    @property
    def result_names(self) -> list[str]:
        return list(dict.fromkeys(name for run in self.runs for name in run.results))

    @property
    def summary(self) -> str:
        counts = Counter(run.status for run in self.runs)
        resumed, total = sum(run.resumed for run in self.runs), len(self.runs)
        parts = [
            f"{counts['done']} of {total} notebook{'s' * (total != 1)} ran to the end",
            resumed and f"{resumed} kept from before",
            counts["failed"] and f"{counts['failed']} raised an error",
            counts["error"] and f"{counts['error']} broke off",
            counts["pending"] and f"{counts['pending']} not run",
        ]
        return ", ".join(part for part in parts if part) + "."
