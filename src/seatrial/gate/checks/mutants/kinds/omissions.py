"""Parts of the work left out, and damage to what was to be left alone."""

import re
from collections.abc import Iterator
from functools import partial

from seatrial.gate.checks.mutants.mutation import Lines, Mutation, mutator
from seatrial.gate.checks.mutants.values import wrong_text
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts, mentions

WHOLE_FILE = "file left out"

_LEAVE_ALONE = re.compile(
    r"(?i)\b(not|never|don't|without)\s+(be\s+)?(\w+,?\s+){0,3}?"
    r"(modif|chang|edit|touch|alter|delet|remov|overwrit)"
    r"|\b(unchanged|untouched|unmodified|intact|alone|as it is|as is|read-only|stays? the same)\b"
)
_POINTS_BACK = re.compile(r"\s*(Its?|Their|The \w+ (itself|themselves)|The contents?)\b")


@mutator("files")
def leave_out_files(facts: TaskFacts) -> Iterator[Mutation]:
    for file in facts.deliverables if len(facts.deliverables) > 1 else ():
        what = "written" if file.before is None else "deleted" if file.after is None else "changed"
        yield Mutation(WHOLE_FILE, file.path, f"it is not {what}", partial(_given, file.before), "")


@mutator("hunks")
def leave_out_hunks(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.written:
        is_whole = not (deliverable.excerpt or deliverable.was_large)
        if not (is_whole and deliverable.text) or formats.as_text(deliverable.before) is None:
            continue
        lines = Lines(deliverable)
        for old_start, old_end, start, end in lines.hunks if len(lines.hunks) > 1 else ():
            old = lines.old[old_start:old_end]
            # Each change to a program has its own purpose. Those to data are a sequence.
            is_distinct = deliverable.is_program or start in (lines.hunks[0][2], lines.hunks[-1][2])
            yield Mutation(
                "part left out",
                deliverable.path,
                f"the change at line {start + 1} is left out",
                partial(lines.replaced, start, end, old),
                repr((old, lines.new[start:end])),
                parts=frozenset([f"the change at line {start + 1}"] if is_distinct else ()),
            )


@mutator("bystanders")
def damage_bystanders(facts: TaskFacts) -> Iterator[Mutation]:
    """Files that the instruction names in a sentence about leaving things alone."""
    sentences = re.split(r"(?<=[.!?;])\s+|\n\s*\n|\n\s*[-*\d]", facts.instruction)
    warnings = "\n".join(
        " ".join(sentences[max(0, n - 2) : n + 1]) if _POINTS_BACK.match(sentence) else sentence
        for n, sentence in enumerate(sentences)
        if _LEAVE_ALONE.search(sentence)
    )
    for entry in facts.inputs:
        folder = entry.path.rpartition("/")[0]
        if mentions(warnings, entry.path) or re.search(
            rf"(?<![\w/]){re.escape(folder or entry.path)}/?(?![\w/-]|\.\w)", warnings
        ):
            what, data = _damaged(entry.path, entry.data)
            description = f"it was to be left alone, and it {what}"
            yield Mutation("damage", entry.path, description, partial(_given, data), "")


def _damaged(path: str, data: bytes) -> tuple[str, bytes]:
    shorter = b"".join(data.rstrip().splitlines(keepends=True)[:-1])
    if not shorter and (text := formats.as_text(data)) and formats.kind_of(path, data) == "text":
        return "has other contents", wrong_text(text).encode()
    is_the_same = formats.meaning(path, shorter) == formats.meaning(path, data)
    if is_the_same or formats.breaks_python(path, data, shorter):
        return "is emptied", b""
    return "loses its last line", shorter


@mutator("binary")
def cut_binaries(facts: TaskFacts) -> Iterator[Mutation]:
    for deliverable in facts.written:
        if deliverable.kind == "binary" and deliverable.after:
            half = deliverable.after[: len(deliverable.after) // 2]
            what = "it loses its end" if deliverable.excerpt else "it is cut in half"
            yield Mutation("cut short", deliverable.path, what, partial(_given, half), "")


def _given(data: bytes | None) -> bytes | None:
    return data
