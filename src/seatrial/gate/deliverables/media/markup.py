"""Where the values and elements of an XML file lie, so that all else can stay byte for byte."""

import re
from contextlib import suppress
from dataclasses import dataclass
from xml.parsers import expat

from seatrial.gate.deliverables.facts import Deliverable
from seatrial.gate.deliverables.formats import suffix_of

_MAX_ELEMENTS = 50_000
_TAG = re.compile(rb"""<(?:[^>"']|"[^"]*"|'[^']*')*>""")
_ATTRIBUTE = re.compile(rb"""([^\s=<]+)\s*=\s*(?:"([^"]*)"|'([^']*)')""")


@dataclass(frozen=True)
class Span:
    names: tuple[str, ...]
    """Of the elements that lead to it, and then of its attribute after an ``@``."""
    start: int
    end: int
    is_a_value: bool
    """Otherwise it is a whole element."""


def spans_of(file: Deliverable) -> list[Span]:
    """Of a new XML file. One that is edited is varied by its lines, and a drawing has no values."""
    suffix = suffix_of(file.path)
    is_xml = suffix == "xml" or (file.text.startswith("<?xml") and suffix not in ("svg", "html"))
    is_whole = file.before is None and not file.excerpt
    return spans_in(file.text.encode()) if is_xml and is_whole else []


def spans_in(data: bytes) -> list[Span]:
    """Empty if it is not well formed, or declares an entity, which could expand without end."""
    parser, spans = expat.ParserCreate(), list[Span]()
    opened: list[tuple[str, int, int]] = []

    def start(name: str, _: object) -> None:
        tag = _TAG.match(data, parser.CurrentByteIndex)
        if not tag or len(spans) > _MAX_ELEMENTS or len(opened) > 100:
            raise ValueError
        opened.append((name.rpartition(":")[2], *tag.span()))
        for found in _ATTRIBUTE.finditer(data, *tag.span()):
            if not found[1].startswith((b"xml", b"xsi:")):
                names = (*(name for name, _, _ in opened), f"@{found[1].decode()}")
                spans.append(Span(names, *found.span(found.lastindex or 0), is_a_value=True))

    def end(_: str) -> None:
        names, (_, first, inner) = tuple(name for name, _, _ in opened), opened.pop()
        is_empty = data[inner - 2 : inner] == b"/>"
        last = inner if is_empty else data.index(b">", parser.CurrentByteIndex) + 1
        text = b"" if is_empty else data[inner : parser.CurrentByteIndex]
        if text.strip() and b"<" not in text:
            spans.append(Span(names, inner, inner + len(text), is_a_value=True))
        spans.append(Span(names, first, last, is_a_value=False))

    def refuse(*_: object) -> None:
        raise ValueError

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.EntityDeclHandler = refuse
    with suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(data, True)
        return spans
    return []
