"""Mutations of a delivered archive: one member wrong or missing, or all of them empty."""

from collections.abc import Iterator
from functools import partial

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import Asks
from seatrial.gate.checks.mutants.data.media import Slip, mutations_of
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.checks.mutants.parts import MAX_UNLIKE
from seatrial.gate.checks.mutants.values import wrong_text
from seatrial.gate.deliverables import formats, media
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.media import archives, arrays
from seatrial.gate.deliverables.media.archives import Archive

_LAST_CHARACTERS = 2_000


@mutator("archives")
def mutate_archives(facts: TaskFacts) -> Iterator[Mutation]:
    return mutations_of(facts, _slips)


def _slips(file: Deliverable, _: Asks) -> Iterator[Slip]:
    data = file.after or b""
    archive = None if arrays.read(data) else archives.read(data)
    if not (archive and any(archive.files.values())):
        return
    make = partial(archive.write, dict.fromkeys(archive.files, b""))
    yield Slip("no content", faults.CONTENT, "each file in it", "is empty", make, is_gross=True)
    names = list(archive.files)
    for name in names if len(names) <= MAX_UNLIKE else (names[0], names[-1]):
        part = f"the member {name}" if name else "the file in it"
        if archive.files[name]:
            make = partial(_with_wrong, archive, name)
            yield Slip("wrong member", faults.CONTENT, part, "has wrong contents", make)
        if name and len(names) > 1:
            make = partial(archive.write, {name: None})
            yield Slip("missing member", faults.MISSING, part, "is missing", make, "the members")


def _with_wrong(archive: Archive, name: str) -> bytes:
    """Still of its format, so that only a look at what it says can tell."""
    data = archive.files[name]
    if text := formats.as_text(data):
        new = (text[:-_LAST_CHARACTERS] + wrong_text(text[-_LAST_CHARACTERS:])).encode()
    else:
        new = media.blank(data) or data[: len(data) // 2].ljust(len(data), b"\xaa")
    return archive.write({name: new})
