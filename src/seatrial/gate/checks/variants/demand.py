"""Something that the tests may insist on, and the right answer that does without it."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from seatrial.gate.attempt import Attempt
from seatrial.gate.checks.variants.swap import Swap
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.experiments.experiment import Cause, Experiment
from seatrial.gate.results import Evidence

ADVICE = "State it in the instruction, or loosen the test."


@dataclass(frozen=True)
class Demand:
    kind: str
    """A lint rule's name where one suspects this, so that one acceptance serves for both."""
    attempt: Attempt
    message: str
    sentence: str
    """What the instruction would have to say."""
    subject: str = ""
    """The name, value or path in question. A form has none."""
    status: Literal["fail", "review", "warning"] = "review"
    """Of its finding. It fails only if no reading of the instruction could ask for this."""
    allowed_by: str | None = None
    excuse: str | None = None
    """The sentences of the instruction that allow the change, and that forbid it."""
    swap: Swap | None = None
    """The change, if it can be made in the tests too. The attempt must then pass them."""
    twin: Attempt | None = None
    """All of the attempt but the change in question. It must pass."""
    checked_by: str = ""
    """A pattern for the assertions that are about this. Failing at another proves nothing."""
    suspects: tuple[str, ...] = ()
    """The IDs of lint's findings that its trial settles, besides its own."""

    @property
    def id(self) -> str:
        return f"{self.kind}:{self.subject}" if self.subject else f"variant:{self.kind}"

    def experiment(self, label: Callable[[str], str]) -> Experiment:
        cause = Cause(label(self.id), self.message, ADVICE)
        return Experiment(self.attempt, "accept", cause, kind=self.kind, excuse=self.excuse)


@dataclass(frozen=True)
class Seeker:
    """A kind of demand. It decorates a function, which gives none if there is nothing to try."""

    seek: Callable[[TaskTexts], Iterable[Demand | Evidence]]


def agent_name(kind: str, subject: str = "") -> str:
    """Such as ``variant:key-row_count``."""
    words = re.sub(r"[^\w.]+", "-", f"{kind.removeprefix('unstated-')} {subject}", flags=re.ASCII)
    return f"variant:{words[:60].strip('-.')}"


def but(change: str) -> str:
    return f"The solution's work, but {change}."


def ruled_out(kind: str, sentence: str) -> Evidence:
    return Evidence("pass", f"{kind} was not tried. The instruction says: {sentence:.200}")
