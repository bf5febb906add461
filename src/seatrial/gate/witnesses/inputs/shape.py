"""What is known of one part of an input, from the values that it has had."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from random import Random
from typing import Any

from seatrial.gate.witnesses.inputs.doubts import Doubt
from seatrial.gate.witnesses.inputs.told import Told


@dataclass(frozen=True)
class Hints:
    told: Told
    numbers: Sequence[float]
    """The constants of the solution's code. Those beside a mutated line come several times."""
    words: Sequence[str]
    sizes: Sequence[int] = ()
    """Lengths that the instruction allows, and that some version cannot handle."""
    beside: Sequence[float] = ()
    """Those constants alone, the most often met first."""


class Shape:
    """The plainest: one of the values seen."""

    def __init__(self, samples: Sequence[Any], label: str, hints: Hints) -> None:
        self.samples, self.label, self.hints = samples, label, hints

    def varied(self, value: Any, rng: Random, wild: bool) -> Any:
        """A value near this one. A wild one goes for an edge."""
        return rng.choice(self.samples)

    def fresh(self, rng: Random) -> Any:
        value = rng.choice(self.samples)
        return self.varied(value, rng, False) if rng.random() < 0.6 else value

    def doubts(self, value: Any) -> Iterator[Doubt]:
        return iter(())

    def at_constants(self, value: Any) -> Iterator[Any]:
        """The value with each of its numbers in turn set to a constant beside a mutated line."""
        return iter(())

    def smaller(self, value: Any) -> Iterator[Any]:
        """The boldest come first."""
        return iter(())
