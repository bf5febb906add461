"""A document that is written once, and can then be HTML or Markdown. All its text stays text."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from seatrial._util.plain_text import plain
from seatrial.views.jinja import render

Style = Literal["code", "strong", "quiet", "aside", "good", "bad", "doubt", "neutral", "link"]


@dataclass(frozen=True)
class TextSpan:
    text: str
    style: Style
    """A tone makes it a badge. An aside is quiet, and has a line of its own where it can."""
    anchor: str = ""


Piece = str | TextSpan
Line = Sequence[Piece]


@dataclass(frozen=True)
class Heading:
    text: str
    level: int = 2


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Quote:
    text: str


@dataclass(frozen=True)
class Items:
    lines: Sequence[Line]


@dataclass(frozen=True)
class Table:
    header: Sequence[str]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Fold:
    summary: Line
    blocks: Sequence["Block"]
    anchor: str = ""
    is_open: bool = False


Block = Heading | Paragraph | Quote | Items | Table | Fold


def prose(text: str) -> list[Piece]:
    """Messages mark code with backticks."""
    pieces = text.split("`") if text.count("`") % 2 == 0 else [text]
    return [TextSpan(piece, "code") if n % 2 else piece for n, piece in enumerate(pieces) if piece]


def as_html(blocks: Sequence[Block], title: str | None = None) -> str:
    """With a title, a whole page that loads nothing. Without, a part of a notebook."""
    return render("document", blocks=blocks, title=title, kind=lambda one: type(one).__name__)


def as_markdown(blocks: Sequence[Block]) -> str:
    return "\n\n".join(_markdown(blocks)) + "\n"


def escaped(text: str) -> str:
    """One line, in which Markdown finds no markup, link or mention."""
    return re.sub(r"[\\`*_\[\]<>|#~$&@!]|:(?=//)|(?<=www)\.", r"\\\g<0>", _one_line(text))


def _markdown(blocks: Sequence[Block]) -> Iterator[str]:
    for block in blocks:
        match block:
            case Heading(text, level):
                yield f"{'#' * level} {escaped(text)}"
            case Paragraph(line):
                yield _line(line)
            case Quote(text):
                fence = _ticks(text, 3)
                yield f"{fence}text\n{plain(text).strip(chr(10))}\n{fence}"
            case Items(lines):
                yield "\n".join(f"- {_line(line)}" for line in lines)
            case Table(header, rows):
                cells = [[_line(cell, in_table=True) for cell in row] for row in rows]
                table = [list(map(escaped, header)), ["---"] * len(header), *cells]
                yield "\n".join(f"| {' | '.join(row)} |" for row in table)
            case Fold(summary, inner):
                yield f"#### {_line(summary)}"
                yield from _markdown(inner)


def _line(line: Line, *, in_table: bool = False) -> str:
    def piece(span: Piece) -> str:
        if isinstance(span, str):
            return escaped(span)
        if span.style == "aside":
            return f" {escaped(span.text)}"
        if span.style != "code":
            return f"**{escaped(span.text)}**" if span.style == "strong" else escaped(span.text)
        text, ticks = _one_line(span.text), _ticks(span.text, 1)
        text = text.replace("|", "\\|") if in_table else text
        return f"{ticks} {text} {ticks}" if "`" in text else f"`{text}`"

    # At its start, a line could still open a list.
    return re.sub(r"^(\d*)([-+=.)])(?=\s|$|[-=])", r"\1\\\2", "".join(map(piece, line)).strip())


def _one_line(text: str) -> str:
    return re.sub(r"\s+", " ", plain(text))


def _ticks(text: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", text))])
