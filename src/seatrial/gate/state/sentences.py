"""The instruction's sentences, each with what it speaks of."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from seatrial._util.tree import is_within
from seatrial.lint.facts.instruction import InstructionFacts, Piece
from seatrial.lint.facts.sources import Source

_PATH = re.compile(r"(?<![\w/:.<$}*])~?(?:/[\w.@+*-]*[\w@+*-])+|\b[\w-]+\.[a-z]{2,7}\b(?![\w/@])")
_OPTIONAL = re.compile(
    r"(?i)\b(you (may|can|could)(?! not)|optional(ly)?|if you (like|wish|want|prefer)|up to you"
    r"|your (choice|choosing)|(need|do|does)( not|n't) (need|matter|have to)|need not|no need"
    r"|not (required|checked)|feel free)\b"
)
_WHOLE_TREE = r"everything|\ball\b|\bevery\b|\beach\b|recursive|contents|files|inside|beneath|below"
_STEM = 5
_VAGUE = {"etc", "var", "usr", "opt", "srv", "lib", "app", "local", "home", "run", "bin"}


@dataclass(frozen=True)
class Sentence:
    text: str
    lead: str = ""
    """What introduces its list, table or block of code."""
    earlier: str = ""
    """The sentences before it in its paragraph or item."""
    topics: tuple[str, ...] = ()
    """The paths that it names, or else those that were named last."""

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    def has(self, value: str) -> bool:
        return has_value(self.text, value)

    def names(self, name: str) -> bool:
        """Itself, or by what leads up to it."""
        return any(has_value(text, name) for text in (self.text, self.lead, self.earlier))

    def has_word_like(self, word: str) -> bool:
        stem = word.lower().removesuffix("s")[:_STEM]
        return any(one.startswith(stem) for one in self._words) and len(stem) > 2

    def is_about(self, path: str) -> bool:
        if any(_stands_for(topic, path) for topic in self.topics):
            return True
        is_below = any(is_within(path, topic) for topic in self.topics if topic.startswith("/"))
        if is_below and self.says(_WHOLE_TREE):
            return True
        name = posixpath.basename(path)
        if paths_in(self.text):
            return f"`{name}`" in self.text or f"`{name}/`" in self.text
        return any(self._calls_it(word) for word in words_of(path) if word not in _VAGUE)

    def _calls_it(self, word: str) -> bool:
        """As in "the log directory"."""
        return len(word) > 2 and self.says(rf"\b{word[:_STEM]}\w*`? (file|dir|folder|script)")

    @cached_property
    def _words(self) -> set[str]:
        return set(words_of(self.text))


def sentences_of(instruction: str) -> list[Sentence]:
    """Less those that leave something to the agent."""
    pieces = InstructionFacts([Source("instruction.md", instruction)]).pieces
    found: list[Sentence] = []
    previous: Piece | None = None
    for piece in pieces:
        goes_on = previous and _goes_on(instruction, previous, piece)
        for text in _clauses(piece):
            last = found[-1] if goes_on and found else Sentence("")
            topics = paths_in(text) or last.topics or paths_in(piece.lead)
            found.append(Sentence(text, piece.lead, f"{last.earlier} {last.text}", topics))
            goes_on = piece.kind != "code"
        previous = piece if piece.kind != "heading" else None
    return [one for one in found if not _OPTIONAL.search(one.text)]


def paths_in(text: str) -> tuple[str, ...]:
    return tuple(_PATH.findall(re.sub(r"\b\w+://\S+", "", text)))


def words_of(text: str) -> list[str]:
    """In lower case, with ``PermitRootLogin`` and ``max_size`` taken apart."""
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", text)]


def has_value(text: str, value: str) -> bool:
    """Whether it stands whole in a text. A number may have zeros before it and a unit after."""
    if value.isdecimal():
        return bool(re.search(rf"(?<![\w.])0*{int(value)}(?!\d|\.\d)", text))
    pattern = rf"(?<![\w/.-]){re.escape(value)}(?![\w-]|[./]\w)"
    return bool(value and re.search(pattern, text, re.IGNORECASE))


def _clauses(piece: Piece) -> Iterator[str]:
    parts = piece.text.split("\n") if piece.kind == "code" else [piece.text]
    return (" ".join(part.split()) for part in parts if part.strip() and piece.kind != "heading")


def _goes_on(instruction: str, previous: Piece, piece: Piece) -> bool:
    """Whether two pieces are of one paragraph, or of one item of a list."""
    if piece.kind != previous.kind or piece.kind in ("row", "code"):
        return False
    lines = instruction.split("\n")[previous.place.line or 0 : piece.place.line or 0]
    return not any(re.match(r"\s*($|[-*+] |\d+[.)] )", line) for line in lines)


def _stands_for(topic: str, path: str) -> bool:
    if "*" in topic:
        return bool(re.search(re.escape(topic.lstrip("~")).replace(r"\*", "[^/]*") + "$", path))
    return topic == path or (topic[0] != "/" and path.endswith(f"/{topic.removeprefix('~/')}"))
