"""One measurement of how an agent behaved, apart from its reward."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

Scalar = bool | int | float | str


@dataclass(frozen=True)
class Outcome:
    """What an outcome function may return in place of a bare value.

    Args:
        id: None takes the configured one.
        value: The measurement. None means not measured.
        evidence: What the value was read from.
        metadata: Anything else to keep with it.
        reason: Why it was not measured.
    """

    id: str | None
    value: Scalar | None
    evidence: Any = None
    metadata: Mapping[str, Any] = field(default_factory=dict)
    reason: str | None = field(default=None, kw_only=True)


OutcomeFunction = Callable[..., Outcome | Scalar | None]
"""Called as ``f(trajectory, state)``, and with its configured arguments by name."""
