"""The files that an instruction asks for, and the fields that it gives them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from seatrial.lint.facts.instruction import InstructionFacts, Mention, Piece
from seatrial.lint.facts.sources import Place

_WRITES = re.compile(
    r"(?i)\b(writ(e|es|ten|ing)|sav(e|es|ed|ing)|creat(e|es)|produc(e|es)|generat(e|es)|output"
    r"|store|export|emit|deliver|put|place)\b"
)
_NOT_A_WRITE = re.compile(
    r"(?i)\b(not|never|don't|from|reads?|reading|using|uses?|given|input|based on|like|see|of|that"
    r"|which|optional\w*|may|can|e\.g|example|against|for|with|was|were|been|is|are)\b"
)
_NOT_AN_ORDER = re.compile(
    r"(?i)\b(not|never|don't|may|can|optional\w*|if|tests?|verifier|grader)\b"
)
_LEADS_TO_A_PATH = re.compile(
    r"(?s)(?! of )[^/]*\b(to|at|as|into|in|named|called|file|path|location)\W*|\W*"
)
_ABOUT_OUTPUT = re.compile(
    r"(?i)\b(output|result|write|save|return|report|produce|print|respon|solution)"
)
_ABOUT_INPUT = re.compile(r"(?i)\b(input|given|provided|you have|located|request|config)")
_JSON_FIELD = re.compile(r'"([A-Za-z_][\w-]*)"\s*:\s*("(?:[^"\\\n]|\\.)*"|-?[\d.]+\b|true|false)?')
_ROW_FIELD = re.compile(r"([a-z_][a-z0-9_]*) *\|")
_LISTED_FIELD = re.compile(r"\W{0,2}[`\"]([A-Za-z_]\w*)[`\"]\W{0,2}\s*[:|(\u2013\u2014-]")


class Field(NamedTuple):
    name: str
    place: Place
    example: str | None
    """The value that an example gives it, without quotes."""
    group: str
    """The same for the fields of one example, table or list."""
    is_output: bool
    is_sample: bool = False
    """Whether it may stand for any name, as the keys of a nested mapping do."""


def stated_outputs(instruction: InstructionFacts) -> Iterator[Mention]:
    for mention in instruction.mentions:
        is_file = re.search(r"\.\w+$", mention.path)
        if is_file and mention.piece.kind not in ("code", "heading") and _is_asked_for(mention):
            yield mention


def _is_asked_for(mention: Mention) -> bool:
    """Whether the words before a path tell the agent to write it."""
    *_, verb = None, *_WRITES.finditer(mention.before)
    if verb is None:
        return False
    before, between = mention.before[: verb.start()], mention.before[verb.end() :]
    # "It writes to" and "results are saved in" describe a program that is already there.
    is_described = re.search(r"(?i)\b(is|are|was|were|it)\W*$", before)
    leads_here = _LEADS_TO_A_PATH.fullmatch(between) and not _NOT_A_WRITE.search(between[-25:])
    return bool(leads_here) and not (is_described or _NOT_AN_ORDER.search(before))


def stated_fields(instruction: InstructionFacts) -> Iterator[Field]:
    """The keys of JSON examples, and the names that head a table's rows or a list's items."""
    for piece in instruction.pieces:
        is_output = bool(_ABOUT_OUTPUT.search(piece.lead)) and not _ABOUT_INPUT.search(piece.lead)
        listed = _LISTED_FIELD.match(piece.text) or _ROW_FIELD.match(piece.text)
        if listed and piece.kind in ("row", "item"):
            yield Field(listed[1], piece.place, None, piece.lead, is_output)
        elif "{" in piece.text:
            says_to_write = piece.kind != "code" and bool(_WRITES.search(piece.text))
            yield from _json_fields(piece, is_output or says_to_write)


def _json_fields(piece: Piece, is_output: bool) -> Iterator[Field]:
    line, counted = piece.place.line or 1, 0
    for match in _JSON_FIELD.finditer(piece.text):
        line, counted = line + piece.text.count("\n", counted, match.start()), match.start()
        before = piece.text[max(0, counted - 1_000) : counted]
        is_nested = before.rpartition("}")[2].rpartition("{")[0].rstrip().endswith(":")
        place, example = piece.place._replace(line=line), match[2] and match[2].strip('"')
        yield Field(match[1], place, example, str(piece.place), is_output, is_nested)
