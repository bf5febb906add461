"""Tokens and cost."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Self

from seatrial.results.fields import total


@dataclass(frozen=True)
class Usage:
    """What a model was used for. None is unknown."""

    input_tokens: float | None = None
    """The cached ones included."""
    cached_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: float | None = None

    @property
    def tokens(self) -> float | None:
        return total((self.input_tokens, self.output_tokens))

    @classmethod
    def combined(cls, usages: Iterable[Self], how: Callable[[list[float]], float]) -> Self:
        """Field by field, over the values that are known."""
        columns = zip(*(vars(usage).values() for usage in usages), strict=True)
        known = ([value for value in column if value is not None] for column in columns)
        return cls(*(how(values) if values else None for values in known))
