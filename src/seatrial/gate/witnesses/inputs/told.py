"""What the agent is told about the inputs of one function or program."""

import json
import math
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from typing import Any

_N = r"(-?\d[\d,]*(?:\.\d+)?(?:(?:\^|\*\*|e)\d{1,2})?)"
_RANGES = (
    rf"{_N}\s*(?:<=|≤)\s*[\w\[\]]+\s*(?:<=|≤)\s*{_N}",
    rf"(?:between|from|in the range)\s+{_N}\s+(?:and|to|through)\s+{_N}",
    rf"[(\[]{_N}\s*(?:-|\u2013|\.\.|to)\s*{_N}[)\]]",
)
_MAY = r"\b(may|can|could|might|possibly|including|if|when|for an?|even|also|handles?)\b[^.;]{0,60}"
_POSITIVE = r"(?<!non-)\bpositive (whole |int|num)|natural num"
# For each doubt, the words that rule such an input out, and then those that allow it.
_STANCES = {
    "empty": (
        r"non-?empty|(never|not|cannot)( be)? empty|one or more|at least one",
        rf"{_MAY}\b(empty|no (items|lines|rows))|\bempty\b[^.;]{{0,40}}\b(give|return|print)",
    ),
    "zero": (
        rf"{_POSITIVE}|non-?zero (int|num)|of one or more",
        rf"non-?negative|(zero|0) or (more|greater)|{_MAY}\b(is|be|or|are) (zero|0)\b",
    ),
    "negative": (
        rf"{_POSITIVE}|(non-?|(never|not|cannot)( be)? )negative|(zero|0|1) or (more|greater)",
        rf"{_MAY}\bnegative|\bnegative (num|int|val)|\bsigned\b|any integer",
    ),
    "large": (r"(?!)", r"(very|arbitrarily|however|how) (large|big)|any (size|length)"),
    "repeats": (
        r"(are|all|of|with) (distinct|unique|different)\b|no (duplicate|repeat)|permutation of",
        rf"{_MAY}\b(duplicate|repeat|more than once|twice)",
    ),
    "unsorted": (
        r"(given|two|a|is|are|already|of) (sorted|ordered)\b|in sorted order",
        r"any order|unsorted|not (necessarily )?sorted|or not",
    ),
    "characters": (
        r"(made|consists?) (only )?of|only (contains?|of)",
        r"any (characters|text|bytes)",
    ),
    "spacing": (r"single spaces?", r"whitespace|(leading|trailing|extra|multiple) spaces"),
    "lengths": (
        r"(same|equal|matching)[ -](length|size|number)|one for each",
        r"(different|unequal) (length|size)|\b(shorter|longer) (list|one|of)",
    ),
    "absent": (r"(?!)", r"not (found|present)|no match|missing|unknown|any other|whether"),
    "ties": (r"(?!)", r"\bties?\b|\bstable\b|\bfirst\b|\blast\b"),
}
_REFUSES = re.compile(r"(?i)\b(raises?|throws?|rejects?)\b")
_COMPARES = re.compile(r"[<>≤≥]|\b(exceeds?|greater|larger|after)\b")
_ANY_STRING = r"\b(a|given|any|of|two|first|second|each|input) (strings?|text|sentence)\b"
_SOME_STRING = (
    r"\b(binary|hex\w*|lower-?case|upper-?case|numeric|valid|encoded|\w+ case) (string|text)"
    r"|\bstrings? (of|that|which|in the form|such as|like|with|containing|representing)\b"
)
_ANY_NUMBERS = r"\b(list|array|tuple|sequence)s? of (numbers|integers)\b"
_PLAIN_NAME = re.compile(r"(?i)(test_|input_)?(arr(ay)?|nums|numbers|li?st|tup(le)?|seq|xs)s?\d?")
_ANY_ANSWER = re.compile(
    r"(?i)\bany (one\b|such\b|valid\b|of them\b)|\b(several|many) (valid|right)"
)
_QUOTED = re.compile(r"""`([^`\n]{1,30})`|"([^"\n]{1,30})"|(?<!\w)'([^'\n]{1,30})'(?!\w)""")
_NUMBER = re.compile(r"(?<![\w.])-?\d{1,12}(?:\.\d{1,9})?(?!\w)")


class Told:
    def __init__(
        self, instruction: str, subject: str, others: Iterable[str], schemas: Sequence[Any] = ()
    ) -> None:
        """``others`` are the task's other functions, whose paragraphs say nothing of this one."""
        rivals = [name for name in others if name != subject]
        self.text = "\n".join(
            " ".join(part.split())
            for part in re.split(r"\n\s*\n|\n\s*(?:[-*]|\d+\.)\s", instruction)
            if _names(part, subject) or not any(_names(part, name) for name in rivals)
        )
        self.labels: set[str] = set()
        """The names of all the input's parts."""
        self._fields = dict(field for schema in schemas for field in _fields_of(schema))
        self._stances: dict[tuple[str, str], bool | None] = {}

    def says(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.text, re.IGNORECASE))

    @property
    def allows_any_answer(self) -> bool:
        return bool(_ANY_ANSWER.search(self.text))

    @cached_property
    def numbers(self) -> list[float]:
        return numbers_in(self.text)

    @cached_property
    def words(self) -> list[str]:
        return words_in(self.text)

    def words_near(self, names: Sequence[str]) -> list[str]:
        """The quoted words that closely follow one of these names, as its other values would."""
        pattern = rf"(?=(?<!\w)(?:{'|'.join(map(re.escape, names))})(?!\w)(.{{0,50}}))"
        near = " ".join(re.findall(pattern, self.text))
        return [word for word in self.words if _names(near, word)]

    def choices(self, label: str) -> list[Any]:
        values = self._fields.get(bare(label), {}).get("enum")
        return values if isinstance(values, list) else []

    def allows(self, kind: str, label: str) -> bool | None:
        """None if the instruction leaves it open."""
        if (kind, label) not in self._stances:
            self._stances[kind, label] = self._stance(kind, label)
        return self._stances[kind, label]

    def bounds(self, label: str) -> tuple[float, float]:
        field = self._fields.get(bare(label), {})
        low, high = field.get("minimum", -math.inf), field.get("maximum", math.inf)
        if (low, high) != (-math.inf, math.inf) and {type(low), type(high)} <= {int, float}:
            return low, high
        for clause in self._clauses(label):
            if len(self.labels) > 1 and not _names(clause, bare(label)):
                continue
            for pattern in _RANGES:
                found = re.search(rf"{pattern}(?! ?(items|elements|characters|lines))", clause)
                if found and _number(found[1]) < _number(found[2]):
                    return _number(found[1]), _number(found[2])
        return -math.inf, math.inf

    def _stance(self, kind: str, label: str) -> bool | None:
        field = self._fields.get(bare(label), {})
        if kind == "empty" and (least := field.get("minItems", field.get("minLength"))) is not None:
            return bool(least == 0)
        if kind == "repeats" and "uniqueItems" in field:
            return not field["uniqueItems"]
        # What the instruction says to refuse has a fixed result, and so may be tested.
        refusals = [one for one in self._clauses(label) if _REFUSES.search(one)]
        if kind == "order" and any(
            _names(r, bare(label)) and _COMPARES.search(r) for r in refusals
        ):
            return True
        if kind not in _STANCES:
            return None
        if any(re.search(p, one, re.IGNORECASE) for p in _STANCES[kind] for one in refusals):
            return True
        for pattern, stance in zip(_STANCES[kind], (False, True), strict=True):
            if any(re.search(pattern, clause, re.IGNORECASE) for clause in self._clauses(label)):
                return stance
        return self._is_any(kind, label) or None

    def _is_any(self, kind: str, label: str) -> bool:
        """Whether it speaks of any string, or any list of numbers, and sets no limit on them."""
        if kind in ("characters", "spacing"):
            return "`" in label and self.says(_ANY_STRING) and not self.says(_SOME_STRING)
        is_plain = self.says(_ANY_NUMBERS) or bool(_PLAIN_NAME.fullmatch(bare(label)))
        return kind in ("negative", "zero") and "an item of" in label and is_plain

    def _clauses(self, label: str) -> Iterator[str]:
        """Those that name this part, or no other."""
        own = bare(label)
        rivals = {name for name in map(bare, self.labels) if name != own and len(name) > 1}
        for clause in re.split(r"(?<=[.;])\s+|\n|\s+and (?=an? |the |`)", self.text):
            if _names(clause, own) or not any(f"`{name}`" in clause for name in rivals):
                yield clause


def bare(label: str) -> str:
    """The name in a label such as "an item of `prices`"."""
    return label.split("`")[1] if "`" in label else label


def numbers_in(text: str) -> list[float]:
    found = (float(word) if "." in word else int(word) for word in _NUMBER.findall(text))
    return list(dict.fromkeys(found))


def words_in(text: str) -> list[str]:
    return list(dict.fromkeys("".join(groups) for groups in _QUOTED.findall(text)))


def schemas_in(texts: Iterable[str]) -> list[Any]:
    """The JSON Schemas among some files, or in their fenced blocks."""
    found = []
    for text in (text for text in texts if '"properties"' in text):
        for block in (text, *re.findall(r"(?s)```\w*\n(.*?)```", text)):
            with suppress(ValueError, RecursionError):
                found.append(json.loads(block))
    return found


def _fields_of(schema: Any) -> Iterator[tuple[str, dict[str, Any]]]:
    pending = [schema]
    while pending:
        node = pending.pop()
        if isinstance(node, dict) and isinstance(fields := node.get("properties"), dict):
            yield from ((name, one) for name, one in fields.items() if isinstance(one, dict))
        pending += node.values() if isinstance(node, dict) else node if type(node) is list else ()


def _names(text: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text))


def _number(text: str) -> float:
    base, *power = re.split(r"\^|\*\*", text.replace(",", ""))
    value = min(float(base), 1e15) if not power else min(float(base), 100) ** int(power[0])
    return int(value) if value.is_integer() else value
