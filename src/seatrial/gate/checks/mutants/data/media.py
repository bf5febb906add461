"""What the mutators of pictures, sound, arrays and archives share."""

import posixpath
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from seatrial.gate.checks.mutants.data.asks import Asks, asks_of
from seatrial.gate.checks.mutants.faults import CONTENT, Fault, Gap, Standing
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.results import Witness
from seatrial.results import bucket

_MAX_ALIKE = 10


@dataclass(frozen=True)
class Slip:
    kind: str
    gap: Gap
    part: str
    """Such as "the red channel"."""
    what: str
    """Completes a sentence about the part."""
    make: Callable[[], bytes]
    field: str = "the content"
    is_gross: bool = False
    """No tolerance allows it."""
    control: Callable[[], bytes] | None = None
    """If this passes too, the content is not checked at all."""


def mutations_of(
    facts: TaskFacts, slips_in: Callable[[Deliverable, Asks], Iterator[Slip]]
) -> Iterator[Mutation]:
    """Of like files side by side, the first and last get every slip, and the others one."""
    asks = asks_of(facts)
    files = [f for f in facts.written if f.kind == "binary" and f.after and not f.excerpt]
    alike = bucket(files, lambda f: (posixpath.dirname(f.path), posixpath.splitext(f.path)[1]))
    for group in alike.values():
        for file in [*group[:-1][:_MAX_ALIKE], group[-1]]:
            for number, slip in enumerate(slips_in(file, asks)):
                if number and len(group) > 2 and file is not group[0] and file is not group[-1]:
                    break
                if slip.is_gross or asks.freedom != "bounded":
                    yield _mutation(file, slip, asks)


def _mutation(file: Deliverable, slip: Slip, asks: Asks) -> Mutation:
    is_plain = asks.wants(file.path) and (slip.is_gross or asks.freedom == "fixed")
    standing: Standing = "fail" if is_plain else "review"
    seen = Witness(f"{slip.part} of {file.path}", "as the solution writes it", f"it {slip.what}")
    description = f"{slip.part} {slip.what}"
    mutation = Mutation(slip.kind, file.path, description, slip.make, description)
    fault = Fault(slip.gap, slip.field, seen, standing)
    if slip.control:
        fault = fault.unless_unchecked(slip.control, CONTENT)
    return replace(mutation, parts=frozenset([description]), fault=fault)
