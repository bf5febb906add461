"""What of the delivered data no near miss has varied."""

from collections.abc import Iterator, Sequence

from seatrial._util.plain_text import first_few
from seatrial.gate.checks.mutants.data.documents import documents_of
from seatrial.gate.checks.mutants.kinds.omissions import WHOLE_FILE
from seatrial.gate.checks.mutants.mutation import Mutation
from seatrial.gate.deliverables import media
from seatrial.gate.deliverables.facts import TaskFacts


def not_varied_in(facts: TaskFacts, tried: Sequence[Mutation]) -> Iterator[str]:
    varied = {one.path for one in tried if one.kind not in (WHOLE_FILE, "cut short")}
    opaque = [f for f in facts.written if f.kind == "binary" and f.path not in varied]
    lacking = [f.path for f in opaque if media.missing_library(f.after or b"")]
    if lacking:
        yield f"Wrong content in {first_few(lacking)}. That needs `pip install 'seatrial[media]'`."
    if others := [file.path for file in opaque if file.path not in lacking]:
        yield f"Wrong content in {first_few(others)}, whose format or size cannot be varied."
    free = [
        field
        for document in documents_of(facts)
        for field, places in document.fields.items()
        if document.terms(places[0][0]).freedom in ("unasked", "free", "worded")
    ]
    if free:
        yield f"Other values where the instruction fixes none: {first_few(free)}."
