"""Rules about what the instruction asks for and the tests never look at."""

import re
from collections.abc import Iterator
from textwrap import shorten

from seatrial.lint.alignment.matrix import links_of, stems
from seatrial.lint.alignment.stated import LEAVE_ALONE, is_agents_work, is_source
from seatrial.lint.alignment.stated_paths import UsedPaths, base_name
from seatrial.lint.facts.indexes import Paths, has_word
from seatrial.lint.facts.instruction import Piece
from seatrial.lint.facts.outputs import stated_fields
from seatrial.lint.facts.stage import Stage
from seatrial.lint.results import Severity
from seatrial.lint.rule import Hit, rule

_SEARCHED_CHARACTERS = 200_000
_IS_BINDING = re.compile(
    r"(?i)\b(must|shall|never|do not|don't)\b|^\W*[A-Z][a-z]+ (the|every|each|all|any|a|an) "
)
_DESCRIBES_A_LAYOUT = (
    r"\b(keys?|fields?|columns?|header|schema|structure|propert(y|ies)|attributes?|format"
    r"""|(array|list) of)\b|[{\[]\s*["'<\d]|\w,\w+,\w|`\w+`"""
)


@rule("alignment", "warning", merges=True)
def untested_output(stage: Stage) -> Iterator[Hit]:
    """The instruction asks for a file that the tests never look at.

    An agent can leave it out and still pass. It is a note if the file is code, which is often only
    a means, or if the tests run something that may use it.

    Bad `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`. Save a chart to `/app/chart.png`.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    tests = stage.tests
    if not tests.entry or any(name in stage.sources.unreadable for name in tests.texts):
        return
    is_plain = tests.is_whole and not stage.seen.runs_a_program and not stage.step
    used, listed = UsedPaths(stage.seen.paths()), Paths(stage.seen.paths("list"))
    for mention in stage.own_outputs:
        path = mention.path
        if "/" not in path or stage.image.has(path) or used.match(path) or listed.holding(path):
            continue
        if not _is_named(stage, path):
            message = f"The instruction asks for {path}, but the tests never mention it."
            # "The script saves..." may describe one that is already there.
            is_asked = not re.search(r"\b(sav|writ|produc|creat|generat)es\b", mention.before)
            is_sure = is_plain and is_asked and not is_source(path)
            severity: Severity = "warning" if is_sure else "note"
            yield Hit(mention.place, path, message, "Check it, or stop asking for it.", severity)


@rule("alignment", "warning", merges=True)
def untested_field(stage: Stage) -> Iterator[Hit]:
    """The instruction asks for a field that the tests never mention, though they read others.

    An agent can leave it out, or fill it with anything.

    Bad `instruction.md`:

        Write `{"total": N, "order_count": N}` to `/app/summary.json`.

    Good `tests/test_outputs.py`:

        import json

        def test_summary():
            assert json.load(open("/app/summary.json")) == {"total": 1250, "order_count": 3}
    """
    keys = stage.seen.of("key", firm=False)
    read = {fact.value for fact in keys if is_agents_work(stage, fact.origin)}
    if not read:
        return
    fields = [field for field in stated_fields(stage.instruction) if field.is_output]
    checked_groups = {field.group for field in fields if field.name in read}
    # A comparison of two files covers fields that the tests never name.
    is_plain = stage.tests.is_whole and not stage.seen.of("comparison", firm=False)
    for field in fields:
        name = field.name
        if field.group not in checked_groups or re.search(r"\d|^[A-Z]", name):
            continue
        if not has_word(stage.tests.text, name):
            is_sure = is_plain and not field.is_sample and not stage.image.where(name)
            message = f'The instruction asks for "{name}", but the tests never mention it.'
            advice = "Check it, or stop asking for it."
            yield Hit(field.place, name, message, advice, None if is_sure else "note")


@rule("alignment", "note")
def untested_requirement(stage: Stage) -> Iterator[Hit]:
    """A sentence requires something, and no test seems to be about it.

    This goes by shared names and words, so it is a lead. `seatrial check` proves such gaps with
    near misses.

    Bad `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`. You must delete every temporary lock.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    is_read = stage.tests.is_whole and not stage.graders_in_image
    unmatched = _unmatched_requirements(stage) if is_read else {}
    linked = {position for position, _ in links_of(stage)} if unmatched else set()
    for position, piece in unmatched.items():
        if position not in linked:
            quote = shorten(piece.text, 120, placeholder="...")
            message = f'No test seems to check this: "{quote}"'
            subject = "-".join(re.findall(r"\w+", piece.text.lower())[:6])
            yield Hit(piece.place, subject, message, "Test it, or take it out.")


@rule("format", "warning", merges=True)
def no_schema(stage: Stage) -> Iterator[Hit]:
    """The instruction asks for a JSON, CSV or like file, and never describes its layout.

    The agent must guess the keys or columns.

    Bad `instruction.md`:

        Summarise the orders, and write the summary to `/app/summary.json`.

    Good `instruction.md`:

        Write `{"total": N}` to `/app/summary.json`.
    """
    told, read = stage.told, [fact.value for fact in stage.seen.of("key", firm=False)]
    shows_one = any(piece.kind in ("code", "row") for piece in told.pieces)
    describes_one = told.says(_DESCRIBES_A_LAYOUT) or told.describes_a_mapping
    if shows_one or describes_one or (read and all(map(told.names, read))):
        return
    for mention in stage.own_outputs:
        path = mention.path
        is_structured = path.endswith((".json", ".jsonl", ".csv", ".tsv", ".parquet"))
        if is_structured and not stage.image.has(path) and not stage.image.where(base_name(path)):
            message = f"The instruction asks for {path}, but never gives its layout."
            yield Hit(mention.place, path, message, "Name its keys or columns, or show an example.")


def _is_named(stage: Stage, path: str) -> bool:
    # Of a name such as day_<n>.json or day_1.json, the tests may hold only the start.
    parts = re.split(r"<.*?>|\{.*?\}|\*|\d+", base_name(path))
    return max(parts, key=lambda part: len(part.partition(".")[0])) in stage.tests.text


def _unmatched_requirements(stage: Stage) -> dict[int, Piece]:
    """The binding sentences that share few words with the tests, by their positions."""
    has_checksum = bool(stage.seen.of("checksum"))
    binding = {
        position: piece
        for position, piece in enumerate(stage.instruction.pieces)
        if _IS_BINDING.search(piece.text) and piece.is_requirement
        if not (has_checksum and re.search(LEAVE_ALONE, piece.text.lower()))
    }
    known = stems(stage.tests.text[:_SEARCHED_CHARACTERS]) if binding else set()

    def is_unmatched(words: set[str]) -> bool:
        return len(words) > 1 and len(words & known) < len(words) / 3

    return {
        position: piece for position, piece in binding.items() if is_unmatched(stems(piece.text))
    }
