"""What the instruction asks of delivered data: which fields, and how exactly."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

from seatrial.gate.checks.mutants.data.tolerances import Tolerance, rounding_in, tolerance_in
from seatrial.gate.checks.variants import answers
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts, mentions

Freedom = Literal["fixed", "inexact", "unclear", "bounded", "worded", "free", "unasked"]
"""In turn: one value is right; others may be too; the field is not described; any within a bound
is right; any wording is; any value is; the field is not asked for."""
Level = tuple[str, Collection[str]]
"""A key, and all the keys beside it."""

_MAX_GIVEN = 2 << 20
_FEW_WORDS = 4
_UNIT_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)\s+|\n\s*\n|\n(?=\s*([-*|#\"{}`]|\d+\.))")
_AT_ONCE = (
    r"^\W*(?:(?:to|be|is|are|it|can|may|must|should|of|an?|the|set|hold|value|field|string"
    r"|integer|number)\W+){0,4}"
)
"""Before what is said of a field itself, and not of the records that it counts."""
_FREE = re.compile(
    r"(?im)your (own )?cho(ice|osing)|up to you|you (like|want|wish)\b|(can|may) be any"
    r"|informational"
    r"|(not|n't) (be )?(checked|graded|scored|tested)"
    rf"|{_AT_ONCE}(optional|arbitrary|ignored|random|anything|current (date|time)"
    r"|any (non-?empty |short )?(text|string|value|name|number|id|label)\b)"
)
_WORDED = re.compile(r"(?i)own words|free[- ]?(text|form)|human[- ]readable|\bexplain|\bbrief")
_PROSE_KEY = re.compile(
    r"(?i)descri|summary|reason|explan|note|comment|message|rationale|justif|detail|recommend"
)
_CLOCK_KEY = re.compile(r"(?i)^timestamp$|generated|^created|elapsed|run_?(time|at|id)|_at$")
_BOUND = re.compile(
    rf"(?im){_AT_ONCE}(at (least|most)|no (more|less|fewer) than|\d\S* or (more|less|fewer))"
)
_MANY_ANSWERS = re.compile(
    r"(?i)\bany (valid|feasible|correct|such|optimal)\b|\bany of (them|these)\b"
    r"|\b(multiple|several|many|more than one) (valid|right|correct|possible|optimal)"
    r"|\b(accuracy|rmse|mse|mae|f1|auc|iou|psnr|ssim|similarity|correlation)\b[^.\n]{0,40}"
    r"(at (least|most)|above|below|under|over|[<>≤≥]|than)"
    r"|(at least|[>≥]=?) ?[\d.]+ ?%? (of the \w+ (must|should)|accura)"
)
_INEXACT = re.compile(
    r"(?i)\b(approximat|estimat|roughly|predict|forecast|heuristic|m(in|ax)imi[sz]e|puzzle"
    r"|fit(ting)? (an?|the)\b|fitted|satisf(y|ies|ying)\b|such that|feasible|(you|to) choose)"
    r"|\bas (many|few|much|close|small)\b.*\bas possible|\bfind an? [^.]*\bpropert"
)
_ONLY_THESE = re.compile(
    r"(?i)\b(exactly|only) (these|the following|the|two|three|four|five|six)( \w+)? (keys|fields)"
    r"|\bno (other|extra|additional) (keys|fields)"
)


@dataclass(frozen=True)
class Terms:
    """What the instruction says of one field."""

    freedom: Freedom
    tolerance: Tolerance | None = None
    rounding: float = 0
    """The unit to which numbers are to be rounded."""
    clause: str = ""
    """The words that follow its name."""

    def slack(self, number: float) -> float:
        """How far from the solution's number a right one can be. Both may be off."""
        return max(2 * self.tolerance.at(number) if self.tolerance else 0, 1.01 * self.rounding)


class Asks:
    def __init__(self, facts: TaskFacts) -> None:
        self._facts, self._text = facts, facts.instruction
        self._units = [" ".join(u.split()) for u in _UNIT_END.split(self._text) if u and u.strip()]
        self._lower, self._texts = self._text.lower(), TaskTexts(facts)
        self.names = lru_cache(maxsize=None)(self._names)

    def terms(self, levels: Sequence[Level], sample: object, *, is_new: bool) -> Terms:
        """For the value ``sample``, to which the keys of ``levels`` lead."""
        named = [(key, others) for key, others in levels if self.names(key)]
        clause = self._clause(*named[-1]) if named else ""
        tolerance = self._tolerance(named, sample)
        freedom = self._freedom(levels, clause, sample)
        if freedom == "unasked" and not is_new:  # A repair may need a change that is not named.
            freedom = "unclear"
        if freedom == "fixed" and not tolerance:
            freedom = self.freedom
        rounding = 0 if isinstance(sample, int) else self._rounding
        return Terms(freedom, tolerance, rounding, clause)

    @cached_property
    def freedom(self) -> Freedom:
        """Of the answer as a whole."""
        if _MANY_ANSWERS.search(self._text):
            return "bounded"
        return "inexact" if _INEXACT.search(self._text) else "fixed"

    @cached_property
    def fixes_keys(self) -> bool:
        return bool(_ONLY_THESE.search(" ".join(self._units)))

    @cached_property
    def forbids_repeats(self) -> bool:
        return self.says(r"\b(one|each|per|once|unique|distinct|duplicat\w+|exactly)\b")

    def wants(self, path: str) -> bool:
        """Whether it names the file or its folder, and does not leave the file to the agent."""
        folder = path.rpartition("/")[0]
        units = [unit for unit in self._units if mentions(unit, path)]
        if not units and folder not in ("", self._facts.survey.workdir):
            units = [unit for unit in self._units if folder in unit]
        return bool(units) and not all(re.search(r"(?i)\b(optional|you may)", u) for u in units)

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self._text, re.IGNORECASE))

    def is_given(self, text: str) -> bool:
        """Whether the agent can copy it from the instruction or an input."""
        return text in self._text or text in self._given

    def is_data(self, key: str) -> bool:
        """Whether a key comes from the inputs, as in a total for each name."""
        return not self.names(key) and (not key.isidentifier() or key in self._given_words)

    def _names(self, key: str) -> bool:
        is_there = key.lower().replace("_", " ").partition(" ")[0] in self._lower
        return bool(key.strip()) and is_there and bool(_pattern(key).search(self._text))

    def _freedom(self, levels: Sequence[Level], clause: str, sample: object) -> Freedom:
        known = [self._standing(key, others, depth) for depth, (key, others) in enumerate(levels)]
        key = levels[-1][0] if levels else ""
        if "unasked" in known:
            return "unasked"
        is_made_up = isinstance(sample, str) and not self.is_given(sample)
        is_a_time = is_made_up and re.match(r"20\d\d-\d\d-\d\d[T ]\d", str(sample))
        if _FREE.search(clause) or (is_a_time and len(levels) == 1 and _CLOCK_KEY.search(key)):
            return "free"
        if is_made_up and (_is_worded(key, clause, str(sample)) or self._is_open(key, str(sample))):
            return "worded"
        if _BOUND.search(clause):
            return "bounded"
        return "unclear" if "unclear" in known else "fixed"

    def _is_open(self, key: str, value: str) -> bool:
        """A label that `variants` would call unstated. No test may be asked to demand it."""
        texts = self._texts
        if not texts.solution_has(value) or answers.is_a_verdict(value):
            return False
        is_a_label = answers.may_be_a_label(texts, value) and not answers.follows_a_standard(texts)
        return is_a_label and answers.is_left_open(texts, key, value)

    def _standing(self, key: str, others: Collection[str], depth: int) -> Freedom:
        if self.names(key):
            return "fixed"
        named = sum(map(self.names, others))
        if self.is_data(key):
            return "unclear" if named >= len(others) / 2 else "fixed"
        words = re.findall(r"[A-Z]?[a-z]{2,}", key)
        if named >= len(others) / 3 and not (words and all(map(self.names, words))):
            return "unasked"
        return "fixed" if depth and not named else "unclear"

    def _clause(self, key: str, others: Collection[str]) -> str:
        """What follows each mention of a key, up to the next key. Quoted mentions come first."""
        stops = "|".join(re.escape(o) for o in others if o != key and self.names(o)) or "(?!)"
        found = [(m, unit) for unit in self._units for m in _pattern(key).finditer(unit)]
        quoted = [(m, unit) for m, unit in found if unit[m.end() : m.end() + 1] in ("`", '"')]
        rests = (unit[m.end() :] for m, unit in quoted or found)
        return "\n".join(re.split(rf"[`\"](?:{stops})[`\"]", rest)[0][:160] for rest in rests)

    def _tolerance(self, named: Sequence[Level], sample: object) -> Tolerance | None:
        """The widest that may be meant for it. One given for other fields spares a whole number."""

        def naming(keys: Collection[str]) -> list[str]:
            return [u for u in self._tolerant if any(_pattern(k).search(u) for k in keys)]

        if not self._tolerant:
            return None
        own = naming([key for key, _ in named[-1:]])
        of_others = naming([key for _, others in named for key in others if self.names(key)])
        general = [unit for unit in self._tolerant if unit not in of_others]
        units = own or general or ([] if isinstance(sample, int) else self._tolerant)
        return tolerance_in(" ".join(units))

    @cached_property
    def _tolerant(self) -> list[str]:
        return [unit for unit in self._units if tolerance_in(unit)]

    @cached_property
    def _rounding(self) -> float:
        return rounding_in(" ".join(self._units))

    @cached_property
    def _given_words(self) -> set[str]:
        return set(re.findall(r"\w+", self._given))

    @cached_property
    def _given(self) -> str:
        files = [*(e.data for e in self._facts.inputs), *(d.before for d in self._facts.written)]
        return "\n".join(formats.as_text(data) or "" for data in files)[:_MAX_GIVEN]


@lru_cache(maxsize=2)
def asks_of(facts: TaskFacts) -> Asks:
    return Asks(facts)


@lru_cache(maxsize=1024)
def _pattern(key: str) -> re.Pattern[str]:
    words = "[_ ]".join(map(re.escape, key.split("_")))
    return re.compile(rf"(?i)(?<![\w/]){words}(?![\w/]|\.\w)")


def _is_worded(key: str, clause: str, text: str) -> bool:
    if re.search(r"(?i)\bexactly\b|one of", clause):
        return False
    words = len(re.findall(r"[^\W\d]{2,}(?: |[.,]? |\.?$)", text))
    return words > _FEW_WORDS or bool(
        _WORDED.search(clause) or (words > 1 and _PROSE_KEY.search(key))
    )
