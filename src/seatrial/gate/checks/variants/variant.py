"""What a variant is."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.alterations import altered
from seatrial.gate.experiments.experiment import Cause, Experiment

Writes = dict[str, bytes]

EXACT = (
    r"byte[- ](for[- ]byte|identical|exact)|\bidentical to\b|verbatim"
    r"|(checksum|hash|sha-?(1|256)|md5)\b.*\b(match|equal|must be)"
)
"""The words by which an instruction rules out every other form."""
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n|\n\s*(?:[-*#]+|\d+\.)\s")


@dataclass(frozen=True)
class Variant:
    name: str
    description: str
    """Completes the sentence "The solution's work, but ..."."""
    fixed_by: str
    """A pattern for the words by which an instruction rules this form out."""
    writes: Callable[[TaskFacts], Writes]

    def is_ruled_out(self, instruction: str) -> str | None:
        """The sentence that fixes this form, if there is one."""
        return sentence_that(self.fixed_by, instruction)

    def experiment(self, facts: TaskFacts) -> Experiment | None:
        """None if the work cannot be given this form."""
        name, writes = f"variant:{self.name}", self.writes(facts)
        description = f"The solution's work, but {self.description}."
        attempt = altered(facts, name, description, writes) if writes else None
        if attempt is None:
            return None
        cause = Cause(
            facts.task.label(name),
            f"Correct work is rejected when {self.description}.",
            "Compare meaning and not form, or state the form in instruction.md.",
        )
        excuse = self.is_ruled_out(facts.instruction)
        return Experiment(attempt, "accept", cause, kind=self.name, excuse=excuse)


def sentence_that(pattern: str, instruction: str) -> str | None:
    sentences = (" ".join(text.split()) for text in _SENTENCE_END.split(instruction))
    return next((text for text in sentences if re.search(pattern, text, re.IGNORECASE)), None)


def in_each_file(change: Callable[[Deliverable], bytes | None]) -> Callable[[TaskFacts], Writes]:
    """A variant's writes, from a change to one text. The change gives None where it has none."""

    def writes(facts: TaskFacts) -> Writes:
        changed = ((d, change(d)) for d in facts.written if d.text)
        return {d.path: data for d, data in changed if data is not None and _is_a_variant(d, data)}

    return writes


def _is_a_variant(deliverable: Deliverable, data: bytes) -> bool:
    if deliverable.kind == "yaml":  # In a block of text, even the last newline has a meaning.
        old = formats.parse("yaml", deliverable.text.encode())
        return data != deliverable.after and formats.parse("yaml", data) == old
    return data != deliverable.after
