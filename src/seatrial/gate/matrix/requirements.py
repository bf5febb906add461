"""Which sentences of an instruction a change breaks.

A wrong link here is shown as a measured fact, so each rule asks for more than shared words. Full
reward for a change counts against every sentence that it breaks. A rejection is credited only to
one that it breaks squarely, since the tests may have minded something else.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from seatrial.gate.matrix.records import Change, Work
from seatrial.lint.results import MatrixRow

LANGUAGES = {
    "Python": r"(?i)python|\.py\b|\buvx?\b",
    "Perl": r"\bperl\b|\.pl\b",
    "Ruby": r"\bruby\b|\.rb\b",
    "Node": r"\b(node|npx|npm)\b|\.[cm]?js\b",
    "Rust": r"\b(rustc|cargo)\b",
    "awk": r"awk\b",
    "sed": r"\bsed\b",
    "jq": r"\bjq\b",
}
"""Each with the signs by which a solution would be seen to use it."""

_ROWS = r"(lines?|rows?|records?|entry|entries|objects?|items?|elements?)"
_FILE = re.compile(r"(?<![\w/.-])(?:/[\w.-]+)*/?[\w-]+\.[A-Za-z]\w{0,7}\b(?!\()|(?:/[\w.-]+){2,}")
_IS_A_FILE = re.compile(r"^/|\.(csv|tsv|jsonl?|ya?ml|txt|log|xml|db|sqlite3?|parquet|xlsx|md)$")
_MAKES = re.compile(
    r"(?i)\b(writ(e|ten)|saved?|created?|produced?|generated?|stored?|output|export|implement"
    r"|put|placed?|deliver|submit|fix|update|overwrite|modify|edit|add|complete|must exist)\b"
)
_OPEN = re.compile(r"(?i)\b(optional(ly)?|may|might|can|free to|if you|ignored|not (graded|sco))")
_DENIES = re.compile(r"(?i)\b(not|never|don't|without|no)\b")
_LOOSE = re.compile(
    r"(?i)\b(any|at (least|most)|between|greater|less|more than|positive|non-?\w+|range|above|below"
    r"|e\.g|such as|example)\b|[≤≥]|[<>]=| [<>] "
)
_TOLERANCE = re.compile(r"(?i)toleran|\bwithin\b.{0,20}\d|approximat|estimat|±|\+/-")
_DEFINES = re.compile(
    r"""(?i)(?:(?:its|the|each|every|a) (?:(?:field|key|column) )?)?(?P<mark>[`"']*)"""
    r"""(?P<name>[A-Za-z_][\w-]*)[`"']*(?: (?:field|key|column))?"""
    r"(?P<link>\s*[:(|—\u2013=]| -+ |,? (?:must|should|is|are|holds|contains|gives|lists)\b)"
)
_LISTS_FIELDS = re.compile(r"(?i)\b(keys?|fields?|columns?|header|schema|properties)\b")
_INTRODUCES_FIELDS = re.compile(
    r"(?i)\b(?P<closed>(exactly|only|just) )?(these|the following) (keys|fields|columns)\b"
)
_TYPE_WORDS = re.compile(
    r"(?i)\b(an?|the|as|of|is|must|be|should|str(ing)?|int(eger)?|float|number|bool(ean)?|list"
    r"|array|object|dict|required|type|null|or)s?\b"
)
_COUNTS = re.compile(
    rf"(?i)\b(as many {_ROWS} as|same number of {_ROWS}|exactly (\d+|one|two|three|four|five) "
    rf"{_ROWS}|one (\w+ )?{_ROWS} (per|for each|for every))\b"
)
_UNIQUE = re.compile(r"(?i)\b(no|without) (duplicate|repeat)|\b(only|exactly|at most) once\b")
_EACH_LINE = re.compile(r"(?i)(each|every) line\b.*\b(must|should|is|contains?|holds?)\b")
_NOTHING_ELSE = re.compile(rf"(?i)\b(no|not \w+ any) (other|extra|additional) {_ROWS}")
_ORDERS = re.compile(
    r"(?i)\bsort(ed)?\b|\bordered by\b|\b(ascending|descending|alphabetical)( \w+)? order\b"
    r"|, (the )?(\w+est|most|least)( [\w`]+){0,3} first\b"
)
_TIES = re.compile(r"(?i)^\W*(on a|in (the )?case of|break|for|if)\b.{0,20}\bties?\b")
_OF_A_PART = re.compile(
    r"(?i)\b(sort(ed)?|the) (the )?(keys|inputs?)\b|\bkeys (are |must be )?sorted|\balready\b"
    r"|\b(each|every) (line|row|pair|entry|record|list)\b|\bwithin\b|\b(before|after) \w+ing\b"
    r"|\b(and|then|to) (compute|calculate|find|detect|process|merge|pick|take)\b"
)
_LEAVES = re.compile(
    r"(?i)\b(not|never|don't|without)\s+(be\s+)?(\w+,?\s+){0,3}?"
    r"(modif|chang|edit|touch|alter|delet|remov|overwrit)"
    r"|\b(unchanged|untouched|unmodified|intact|read-only)\b"
)
_THE_REST = re.compile(
    rf"(?i)\b(other|remaining|unrelated) ({_ROWS}|data|settings?|values?|fields?|keys?|content)"
    rf"|{_ROWS} other than|\b(everything|anything) else\b|\bthe rest\b"
)
_FEW_WORDS = 4


@dataclass(frozen=True)
class Breach:
    position: int
    if_caught: bool = True
    """Whether a rejection shows that the sentence is tested."""
    if_missed: bool = True
    """Whether full reward shows that it is not."""


@dataclass(frozen=True)
class _Sentence:
    position: int
    row: MatrixRow
    files: tuple[str, ...]
    """The deliverables that it names."""
    topic: str | None
    """The deliverable that the instruction is speaking of here. Empty if that is an input."""

    @property
    def text(self) -> str:
        return self.row.text

    @cached_property
    def defined(self) -> str:
        """The field that it is about, as in "`total`: the sum"."""
        found = None if self.row.is_code else _DEFINES.match(self.text)
        is_marked = found and (found["mark"] or "_" in found["name"] or found["link"] in ":(")
        return found["name"] if found and (is_marked or "|" in found["link"]) else ""


class Requirements:
    def __init__(self, rows: Sequence[MatrixRow], work: Work) -> None:
        self._work = work
        self._all = list(_sentences(rows, work.files))
        self._has_tolerance = any(_TOLERANCE.search(row.text) for row in rows)

    def broken_by(self, change: Change) -> Iterator[Breach]:
        if change.is_unrelated:
            yield from self._about_leaving(change)
        elif change.how == "absent":
            yield from self._about_making(change.path)
        elif change.how == "code":
            yield from self._about_a_function(change)
        else:
            yield from self._about_a_field(change)
            yield from self._about_all_fields(change)
            yield from self._about_rows(change)
            if change.path in self._work.answers and change.how in ("wrong", "replaced"):
                makers = self._makers(change.path)
                yield from (Breach(one.position) for one in makers if self._says_more(one))

    def with_contents(self, path: str) -> list[int]:
        """Those that ask for a file and also say what it holds, which its absence cannot test."""
        return [one.position for one in self._makers(path) if self._says_more(one)]

    def naming(self, terms: frozenset[str]) -> list[int]:
        patterns = [rf"(?<![\w./-]){re.escape(term)}(?![\w/-]|\.\w)" for term in terms]
        prose = (one for one in self._all if not one.row.is_code)
        return [one.position for one in prose if any(re.search(p, one.text) for p in patterns)]

    def quoted(self, sentence: str) -> list[int]:
        """The one that a finding quotes, perhaps cut short, or with other marks."""
        words = _letters(sentence)
        prose = (one for one in self._all if words and not one.row.is_code)
        found = [one.position for one in prose if _letters(one.text).startswith(words)]
        return found if len(found) == 1 else []

    def broken_by_the_solution(self) -> Iterator[tuple[int, str]]:
        """Those that prescribe a language which it does without."""
        for name in self._work.unused_languages:
            order = rf"(?i)(^use|\bmust (use|be (written|done|made) (in|with))) (only )?`?{name}\b"
            for one in self._all:
                is_a_choice = re.search(r"(?i)\b(or|if)\b", one.text) or _OPEN.search(one.text)
                if re.search(order, one.text) and not is_a_choice:
                    yield one.position, name

    def _makers(self, path: str) -> list[_Sentence]:
        """The first that asks for a file. Later ones that name it say something else of it."""
        for one in self._all:
            if path in one.files and not one.row.is_code and (verb := _MAKES.search(one.text)):
                lead = one.text[: verb.start()]
                is_named_after = posixpath.basename(path) in one.text[verb.end() :]
                is_passive = verb[0].lower().endswith(("ed", "en", "exist"))
                if (is_named_after or is_passive) and not (
                    _DENIES.search(lead) or _OPEN.search(lead)
                ):
                    return [one]
        return []

    def _says_more(self, one: _Sentence) -> bool:
        words = re.findall(r"[A-Za-z]{3,}", _FILE.sub("", one.text))
        plain = "the|your|file|named|called|following|with|results?|final|answer|output|json|csv"
        rest = [word for word in words if not re.fullmatch(plain, word, re.IGNORECASE)]
        return len(rest) >= (2 if set(one.files) & {*self._work.answers} else _FEW_WORDS)

    def _about_making(self, path: str) -> Iterator[Breach]:
        work = self._work
        if not path and len(work.files) != 1:
            return  # Doing nothing leaves out every file, and the tests may mind only one.
        path = path or work.files[0]
        # The tests may run a program that writes the file again.
        is_owed = not work.programs or path in work.programs
        for one in self._makers(path):
            yield Breach(one.position, if_missed=is_owed and not _OPEN.search(one.text))

    def _about_a_function(self, change: Change) -> Iterator[Breach]:
        """The sentence that asks for it, or else the only one that describes it."""
        if not change.field:
            return
        name = re.escape(change.field)
        asks = rf"(?i)(implement|write|add|create|define)\b[^`]{{0,30}}`(def )?{name}[(`]"
        describes = rf"`(\w+\.)?{name}\(([A-Za-z_*][^`]*)?\)[^`]*`"
        prose = [one for one in self._all if not one.row.is_code]
        naming = [one for one in prose if re.search(rf"[`.]{name}\b", one.text)]
        found = [one for one in prose if re.match(asks, one.text)]
        if len(naming) == 1:
            found += [one for one in naming if re.match(describes, one.text)]
        yield from (Breach(one.position) for one in found[:1])

    def _about_leaving(self, change: Change) -> Iterator[Breach]:
        is_input = change.path not in self._work.files
        for one in self._all:
            if one.row.is_code or not _LEAVES.search(one.text):
                continue
            if is_input and _names(one.text, change.path):
                yield Breach(one.position)
            elif not is_input and one.topic == change.path and _THE_REST.search(one.text):
                yield Breach(one.position, if_missed=change.how != "repeated")

    def _about_a_field(self, change: Change) -> Iterator[Breach]:
        name = change.field or change.label
        if not name or change.how in ("extra", "reordered"):
            return
        near = [one for one in self._all if self._is_about(one, change)]
        definers = [one for one in near if one.defined == name]
        if len(definers) == 1:
            yield Breach(definers[0].position, if_missed=self._is_ruled_out(definers[0], change))
        if (change.how, change.unit) != ("missing", "field"):
            return
        examples = [one for one in near if one.row.is_code and f'"{name}"' in one.text]
        for one in (one for one in near if one.topic == change.path and not one.defined):
            is_in_example = one in examples[:1]  # A later one only illustrates it.
            is_listed = _LISTS_FIELDS.search(one.text) and re.search(
                rf"""[`"']{re.escape(name)}[`"']""", one.text
            )
            is_about_order = _ORDERS.search(one.text) and not _MAKES.search(one.text)
            if is_in_example or (is_listed and not (one.row.is_code or is_about_order)):
                is_open = any(_OPEN.search(other.text) for other in (one, *definers))
                yield Breach(one.position, if_missed=not is_open)

    def _about_all_fields(self, change: Change) -> Iterator[Breach]:
        """The one sentence that introduces them, as in "exactly these keys, with the values of"."""
        if change.unit != "field":
            return
        near = [one for one in self._all if one.topic == change.path and not one.row.is_code]
        leads = [(one, found) for one in near if (found := _INTRODUCES_FIELDS.search(one.text))]
        if len(leads) != 1 or _OPEN.search(leads[0][0].text):
            return
        [(lead, found)] = leads
        if change.how == "extra" and found["closed"]:
            yield Breach(lead.position)
        is_listed = any(one.defined == change.field and not _OPEN.search(one.text) for one in near)
        gives_values = re.search(r"\bvalues (of|from)\b", lead.text)
        if change.how in ("wrong", "replaced") and is_listed and gives_values:
            is_loose = change.is_numeric and self._has_tolerance
            yield Breach(lead.position, if_caught=False, if_missed=not is_loose)

    def _is_about(self, one: _Sentence, change: Change) -> bool:
        return one.topic == change.path or (change.is_telling and not one.topic)

    def _is_ruled_out(self, one: _Sentence, change: Change) -> bool:
        """Whether a field's definition leaves no room for the change."""
        if _OPEN.search(one.text):
            return False
        if (change.how, change.unit) == ("missing", "field"):
            return True
        said = _TYPE_WORDS.sub("", one.text.replace(one.defined, "", 1))
        is_loose = _LOOSE.search(one.text) or (change.is_numeric and self._has_tolerance)
        return len(re.findall(r"[A-Za-z]{3,}", said)) > 0 and not is_loose

    def _about_rows(self, change: Change) -> Iterator[Breach]:
        if change.unit != "row":
            return
        for one in self._all:
            is_of_this_list = not change.field or re.search(
                rf"\b{re.escape(change.field)}\b", one.text
            )
            if one.topic != change.path or one.row.is_code or not is_of_this_list:
                continue
            if _OPEN.search(one.text):
                continue
            if _NOTHING_ELSE.search(one.text) and change.how in ("extra", "replaced"):
                # One more row is also a wrong count, and the tests may have minded only that.
                is_counted = any(_COUNTS.search(other.text) for other in self._all)
                yield Breach(one.position, if_caught=change.how == "extra" and not is_counted)
            elif _EACH_LINE.match(one.text) and change.how in ("wrong", "replaced"):
                yield Breach(one.position, if_missed=change.how == "replaced")
            elif _is_miscounted(one.text, change) or _is_misordered(one.text, change):
                yield Breach(one.position)


def _is_miscounted(text: str, change: Change) -> bool:
    if change.how in ("repeated", "copied") and _UNIQUE.search(text):
        return True
    return change.how in ("missing", "repeated", "extra") and bool(_COUNTS.search(text))


def _is_misordered(text: str, change: Change) -> bool:
    is_of_the_rows = not (_DENIES.search(text) or _TIES.search(text) or _OF_A_PART.search(text))
    return change.how == "reordered" and bool(_ORDERS.search(text)) and is_of_the_rows


def _sentences(rows: Sequence[MatrixRow], files: Sequence[str]) -> Iterator[_Sentence]:
    names = Counter(map(posixpath.basename, files))
    topic: str | None = None
    for position, row in enumerate(rows):
        mentions = [found.rstrip(".") for found in _FILE.findall(row.text)]
        own = tuple(
            dict.fromkeys(path for m in mentions for path in files if _means(m, path, names))
        )
        inputs = list(filter(_IS_A_FILE.search, mentions))
        if own:
            topic = own[0] if len(own) == 1 else None
        elif row.kind == "heading":
            topic = _topic_under(row.text, files, topic)
        elif inputs and not row.is_code and _turns_to_an_input(row.text, inputs[0]):
            topic = ""
        if row.kind != "heading":
            yield _Sentence(position, row, own, topic)


def _means(mention: str, path: str, names: Counter[str]) -> bool:
    is_short = not mention.startswith("/") and path.endswith(f"/{mention}")
    return mention == path or (is_short and names[posixpath.basename(path)] == 1)


def _topic_under(heading: str, files: Sequence[str], topic: str | None) -> str | None:
    if re.search(r"(?i)\b(inputs?|data|given|background|context)\b", heading):
        return ""
    is_output = re.search(r"(?i)\b(outputs?|deliverables?|results?)\b", heading)
    return files[0] if is_output and len(files) == 1 else topic


def _turns_to_an_input(text: str, mention: str) -> bool:
    """Unlike a sentence that only says where a field comes from."""
    if re.match(r"(?i)(it|its|each|every)\b", text) or _DEFINES.match(text):
        return False
    return text.rstrip().endswith(":") or text.index(mention) < len(text) / 2


def _names(text: str, path: str) -> bool:
    folder, name = posixpath.split(path)
    return bool(
        re.search(rf"(?<![\w.-]){re.escape(name)}(?![\w-])", text)
        or (folder.count("/") > 1 and re.search(rf"{re.escape(folder)}/?(?![\w/-]|\.\w)", text))
    )


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
