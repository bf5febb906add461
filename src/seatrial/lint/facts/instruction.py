"""An instruction as sentences, rows and examples, and the names that it gives."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from seatrial.lint.facts.indexes import WORD, has_word
from seatrial.lint.facts.sources import Place, Source

# Code spans match too, so that a full stop inside one ends nothing.
_SENTENCE_END = re.compile(
    r"`[^`\n]*`|([.!?])(?<!\be\.g.)(?<!\bi\.e.)(?<!\betc.)(?<!\bvs.)[*\"')]*\s+(?=[A-Z`*\"(/])"
)
_PATH_PART = r"(?:[\w.+@*~-]|<[\w .|-]+>|\$?\{[\w ,:.|-]*\}|\[[\w-]+\]|\$\w+|(?<=/):\w+)+"
_PATH = re.compile(rf"(?<![\w./:<>}}*\]@~-])(?:/?{_PATH_PART})(?:/{_PATH_PART})*/?")
_FILE_NAME = re.compile(r".*[\w*>}\]]\.[A-Za-z][A-Za-z0-9]{0,9}")
_MAY_HOLD_A_PATH = re.compile(r"/|\.[A-Za-z]")
_QUOTED_PATH = re.compile(r"""[`"'](/(?:[\w.-]+(?: [\w.][\w.-]*)*/)+[\w -]+\.\w+)[`"']""")
_NUMBER = re.compile(r"(?<![\w.])\d[\d,]*(?:\.\d+)?(?:[eE][-+]?\d+)?|(?<!\w)\.\d+")
_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_IS_THERE = re.compile(
    r"(?i)(?<!be )\b(located|provided|given|available|you have|there is|exists|find|defined|stored"
    r"|reads?)\b[^/]*$"
)
_REQUIRES = re.compile(
    r"(?i)\b(must|should|shall|needs? to|ha(s|ve) to|required|ensure|make sure|do not|don't"
    r"|never)\b|^\W*(write|save|create|implement|output|print|return|produce|generate|fix|add"
    r"|remove|sort|keep|leave|make|build|store|report|compute|calculate|handle|include|exclude"
    r"|preserve|reject|update|convert|round|start|serve|replace|overwrite|drop|skip|treat|exit|use"
    r"|break ties|ignore|omit|raise|accept|delete|rename|merge|install|configure|define|emit|trim"
    r")\b(?!\W*:)"
)
_LEADS_TO_REQUIREMENTS = re.compile(r"(?i)must|should|require|criteri|constraint|rules")
_MAPPING = (
    r"\bmap(s|ping)\b|\bkeyed\b|\bkeys? (is|are) (the|an?)\b|\bas (the )?keys?\b|\"<[\w ]+>\" ?:"
    r"|\b(each|every) [\w ]{1,30} to (its|their)\b|\b(key|entry) (per|for each)\b"
)
_BOLD_LABEL = re.compile(r"(?m)^\*\*[^*\n`/]+\*\*:?$")
# URLs, and the stars of emphasis, which would pass for wildcards.
_NOT_A_PATH = re.compile(
    r"""\b\w+://[^\s`)"']*|(?<![\w/*])\*\*?(?=[\w/`])(?=.{1,300}[\w`/]\*)|(?<=\w)\*\*(?!/)"""
)


PieceKind = Literal["heading", "sentence", "item", "row", "code"]


class Piece(NamedTuple):
    """A sentence, a heading, a table's row or a block of code."""

    text: str
    place: Place
    kind: PieceKind
    lead: str = ""
    """The sentence or heading that introduces it."""

    @property
    def is_requirement(self) -> bool:
        if self.kind in ("heading", "code") or self.text.rstrip("* ").endswith(":"):
            return False
        is_listed = self.kind != "sentence" and _LEADS_TO_REQUIREMENTS.search(self.lead)
        return bool(is_listed or _REQUIRES.search(self.text))


class Mention(NamedTuple):
    """A path or a file name, as written."""

    path: str
    place: Place
    piece: Piece
    before: str
    """The words that lead up to it."""

    @property
    def is_said_to_exist(self) -> bool:
        return bool(_IS_THERE.search(self.before))


@dataclass(frozen=True)
class InstructionFacts:
    """What the agent has been told: one file, or those of several steps."""

    sources: Sequence[Source]

    @cached_property
    def pieces(self) -> list[Piece]:
        return [piece for source in self.sources for piece in _pieces(source)]

    @cached_property
    def text(self) -> str:
        """All of it, with wrapped lines joined."""
        return " ".join(_unescaped(" ".join(source.text for source in self.sources)).split())

    @cached_property
    def mentions(self) -> list[Mention]:
        pieces = (piece for piece in self.pieces if _MAY_HOLD_A_PATH.search(piece.text))
        return [mention for piece in pieces for mention in _mentions(piece)]

    @cached_property
    def paths(self) -> list[str]:
        return [mention.path for mention in self.mentions]

    @cached_property
    def said_to_exist(self) -> set[str]:
        return {mention.path for mention in self.mentions if mention.is_said_to_exist}

    @cached_property
    def words(self) -> set[str]:
        return set(WORD.findall(self.text))

    @cached_property
    def words_in_lower_case(self) -> set[str]:
        return {word.lower() for word in self.words}

    @cached_property
    def run_together(self) -> str:
        """The text in lower case, without what may part the words of a name."""
        return re.sub("[ _-]", "", self.text).lower()

    @cached_property
    def _answers(self) -> dict[str, bool]:
        return {}

    @cached_property
    def numbers(self) -> set[float]:
        written = {float(number.replace(",", "")) for number in _NUMBER.findall(self.text)}
        lower = self.text.lower()
        powers = {10.0 ** -int(n) for n in re.findall(r"10\s*\^\s*[({]?[-\u2212](\d\d?)\b", lower)}
        return written | powers | {n for n, word in enumerate(_NUMBER_WORDS) if word in lower}

    def says(self, pattern: str) -> bool:
        if pattern not in self._answers:
            self._answers[pattern] = bool(re.search(pattern, self.text, re.IGNORECASE))
        return self._answers[pattern]

    @property
    def describes_a_mapping(self) -> bool:
        """Whether some output has keys that come from the data."""
        return self.says(_MAPPING)

    def names(self, name: str) -> bool:
        """Whether a name stands in it as a whole word."""
        return name in self.words or (self.has_words_of(name) and has_word(self.text, name))

    def has_words_of(self, text: str) -> bool:
        """Whether it has each word of a text, which is quicker to tell than whether it has that."""
        return self.words.issuperset(WORD.findall(text))


@cache
def _markdown() -> MarkdownIt:
    # Names are looked for in the text as written, so only its blocks need parsing.
    parser = MarkdownIt("commonmark", {"html": False}).enable("table").disable("inline")
    parser.parse("Text.")  # Its first use fills tables, which no other thread must see half full.
    return parser


def _unescaped(text: str) -> str:
    """Less Markdown's escapes, and any comment that is meant for lint and not for the agent."""
    return re.sub(r"\\([_*\[\]<>|#])", r"\1", re.sub(r"<!--\s*seatrial:.*?-->", "", text))


def _pieces(source: Source) -> Iterator[Piece]:
    heading = lead = ""
    depth, tokens = 0, _markdown().parse(source.text)
    for position, token in enumerate(tokens):
        depth += token.nesting if token.type.startswith("list_item") else 0
        place = Place(source.name, token.map[0] + 1 if token.map else None)
        if token.type in ("fence", "code_block"):
            line = (place.line or 1) + (1 if token.type == "fence" else 0)
            yield Piece(token.content.rstrip("\n"), place._replace(line=line), "code", lead)
        elif token.type == "tr_open" and tokens[position - 1].type != "thead_open":
            cells = _unescaped(source.line(place.line)).strip().strip("|").strip()
            yield Piece(cells, place, "row", lead)
        elif token.type == "inline" and _is_heading(token, tokens[position - 1]):
            heading = lead = token.content.strip("*: ")
            if "canary" not in heading.lower():
                yield Piece(heading, place, "heading")
        elif token.type == "inline" and tokens[position - 1].type == "paragraph_open":
            kind: PieceKind = "item" if depth else "sentence"
            for piece in _sentences(token.content, place, lead if depth else heading, kind):
                yield piece
                lead = piece.text if not depth or piece.text.endswith(":") else lead


def _is_heading(token: Token, before: Token) -> bool:
    is_bold_line = before.type == "paragraph_open" and _BOLD_LABEL.fullmatch(token.content)
    return before.type == "heading_open" or bool(is_bold_line)


def _sentences(text: str, place: Place, lead: str, kind: PieceKind) -> Iterator[Piece]:
    text = _unescaped(text)
    ends = [match.end() for match in _SENTENCE_END.finditer(text) if match[1]]
    ends += [match.end() + 1 for match in _BOLD_LABEL.finditer(text)]
    for start, end in pairwise([0, *sorted(ends), len(text)]):
        sentence = text[start:end].strip()
        here = Place(place.file, (place.line or 1) + text.count("\n", 0, start))
        if _BOLD_LABEL.fullmatch(sentence):
            yield Piece(sentence.strip("*: "), here, "heading")
        elif sentence and not re.match(r"(?is)<!--.*canary", sentence):
            yield Piece(sentence, here, kind, lead)


def _mentions(piece: Piece) -> Iterator[Mention]:
    text = _NOT_A_PATH.sub(lambda match: " " * len(match[0]), piece.text)
    found = [(match.start(), match[0].rstrip(".")) for match in _PATH.finditer(text)]
    found += [
        (match.start(1), match[1]) for match in _QUOTED_PATH.finditer(text) if " " in match[1]
    ]
    for start, path in found:
        if ("/" in path and len(path) > 1) or (len(path) > 3 and _FILE_NAME.fullmatch(path)):
            place = Place(piece.place.file, (piece.place.line or 1) + text.count("\n", 0, start))
            yield Mention(path, place, piece, text[max(0, start - 200) : start])
