"""What a variant is."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from seatrial.gate.checks.variants import copies
from seatrial.gate.checks.variants.demand import Demand, but
from seatrial.gate.checks.variants.texts import sentence_that
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.alterations import altered
from seatrial.gate.experiments.experiment import Experiment

Writes = dict[str, bytes]

EXACT = (
    r"byte[- ](for[- ]byte|identical|exact)|\bidentical to\b|verbatim"
    r"|(checksum|hash|sha-?(1|256)|md5)\b.*\b(match|equal|must be)"
)
"""The words by which an instruction rules out every other form."""
_STILL_RUNS = r"(?s)\A(?!.*(SyntaxError|CalledProcessError))"
"""A change of form that stops a program from running was none, as in a file of two languages."""
_RESTORES = r"\b(restore|recover|decrypt|decode|decompress|unpack|unzip|reassemble|copy)\b"


@dataclass(frozen=True)
class Variant:
    name: str
    description: str
    """Completes the sentence "The solution's work, but ..."."""
    fixed_by: str
    """A pattern for the words by which an instruction rules this form out."""
    writes: Callable[[TaskFacts], Writes]
    sentence: Callable[[TaskFacts, Writes], str] | None = None
    """Gives what the instruction would have to say, to rule this form out."""

    def is_ruled_out(self, instruction: str) -> str | None:
        """The sentence that fixes this form, if there is one."""
        return sentence_that(self.fixed_by, instruction)

    def demand(self, facts: TaskFacts) -> Demand | None:
        """None if the work cannot be given this form."""
        writes = self.writes(facts)
        mended = copies.mended(facts, writes) if writes else None
        attempt = mended and altered(facts, f"variant:{self.name}", but(self.description), mended)
        if not attempt:
            return None
        return Demand(
            self.name,
            attempt,
            f"Correct work is rejected when {self.description}.",
            self.sentence(facts, writes) if self.sentence else "",
            excuse=self.is_ruled_out(facts.instruction),
            checked_by=_STILL_RUNS,
        )

    def experiment(self, facts: TaskFacts) -> Experiment | None:
        demand = self.demand(facts)
        return demand.experiment(facts.task.label) if demand else None


def is_a_copy(facts: TaskFacts, file: Deliverable) -> bool:
    """What is copied, unpacked or recovered has one right form, which is the original's."""
    if file.is_program:
        return False
    is_restored = file.kind == "text" and sentence_that(_RESTORES, facts.instruction)
    # A copy that the solution never comes near is a leak, and no original.
    searches = re.search(r"\b(find|grep -\w*r|glob|rglob|walk)\b", facts.solution_text)
    sources = facts.survey.files.values() if searches else facts.inputs
    has_original = any(entry.data == file.after for entry in sources)
    return has_original or bool(is_restored and "\n" in file.text.strip())


def in_each_file(change: Callable[[Deliverable], bytes | None]) -> Callable[[TaskFacts], Writes]:
    """A variant's writes, from a change to one text. The change gives None where it has none."""

    def writes(facts: TaskFacts) -> Writes:
        changed = ((d, change(d)) for d in facts.written if d.text and not is_a_copy(facts, d))
        return {d.path: data for d, data in changed if data is not None and _is_a_variant(d, data)}

    return writes


def _is_a_variant(deliverable: Deliverable, data: bytes) -> bool:
    if deliverable.kind == "yaml":  # In a block of text, even the last newline has a meaning.
        old = formats.parse("yaml", deliverable.text.encode())
        return data != deliverable.after and formats.parse("yaml", data) == old
    return data != deliverable.after
