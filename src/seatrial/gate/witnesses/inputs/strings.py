"""Strings: a choice among names, a pattern such as a date or a log's line, or free text."""

import re
import string
from collections.abc import Iterator, Sequence
from datetime import date
from random import Random

from seatrial.gate.witnesses.inputs.doubts import MALFORMED, Doubt
from seatrial.gate.witnesses.inputs.shape import Hints, Shape
from seatrial.gate.witnesses.inputs.told import bare
from seatrial.results import bucket

_TOKEN = re.compile(r"[0-9]{1,18}|[A-Za-z]+|.", re.DOTALL)
_CLASSES = (string.ascii_lowercase, string.ascii_uppercase, string.digits)
_ODD_SPACING = re.compile(r"^ | $|  ")
_BRACKETS = re.compile(r"\(\)|\[\]|\{\}")
_FEW_LETTERS = 4
_ORDINARY_SIGNS = " .,-_!"
_A_FILES_LINE = re.compile(r"an item of `.*[./].*`")
_PATH = re.compile(r"(/[\w.@+-]+){2,}/?")


def string_shape(samples: Sequence[str], label: str, hints: Hints, depth: int) -> Shape:
    is_a_line = depth > 0 and ("`" not in label or bool(_A_FILES_LINE.fullmatch(label)))
    is_a_field = depth > 1 and not label.startswith("an item")
    distinct = list(dict.fromkeys(samples))
    if choices := hints.told.choices(label):
        return Shape([*distinct, *(one for one in choices if isinstance(one, str))], label, hints)
    if any(map(_PATH.fullmatch, distinct)):
        return Shape(distinct, label, hints)
    are_names = all(re.fullmatch(r"[\w-]+", one) for one in distinct)
    is_in_the_code = [one in hints.words for one in distinct if len(one) > 1]
    is_a_category = is_a_field and len(samples) >= max(4, 2 * len(distinct))
    if (any(is_in_the_code) and (are_names or all(is_in_the_code))) or (
        are_names and is_a_category
    ):
        named = [w for w in hints.told.words_near([bare(label), *distinct]) if w in hints.words]
        alike = [word for word in named if _skeleton(word) in map(_skeleton, distinct)]
        return Shape([*distinct, *alike], label, hints)
    has_signs = all(re.search(r"[^\w\s]", one) and re.search(r"\w", one) for one in distinct)
    is_regular = has_signs and len(set(map(_skeleton, distinct))) <= max(1, len(distinct) // 2)
    is_a_record = is_a_line and any(re.search(r"\d|[=:|,;]\S|^[A-Z]{3}", one) for one in distinct)
    return (Pattern if is_regular or is_a_record else Text)(distinct, label, hints)


class Pattern(Shape):
    """Each run of digits or letters is varied only as far as it varies among the samples."""

    def __init__(self, samples: Sequence[str], label: str, hints: Hints) -> None:
        super().__init__(samples, label, hints)
        self._alike = bucket(samples, self._kind_of)
        self._has_dates = all(map(_has_real_dates, samples))

    def varied(self, value: str, rng: Random, wild: bool) -> str:
        tokens = _TOKEN.findall(value)
        places = [n for n, token in enumerate(tokens) if token.isalnum()]
        alike = self._alike.get(self._kind_of(value))
        if not (places and alike) or rng.random() < 0.2:
            return str(rng.choice(self.samples))
        place = rng.choice(places)
        seen = [_TOKEN.findall(sample)[place] for sample in alike]
        tokens[place] = rng.choice(seen)
        if tokens[place].isascii() and tokens[place].isdigit() and rng.random() < 0.6:
            low, high = min(map(int, seen)), max(map(int, seen))
            marks = [int(n) + d for n in self.hints.numbers for d in (-1, 0, 1) if n < 1e18]
            stated = [n for n in marks if low <= n <= high or self._is_stated(n, value)]
            number = rng.choice([rng.randint(low, high), *(n for n in stated if n >= 0)])
            if len(str(number)) <= max(map(len, seen)):
                tokens[place] = str(number).zfill(min(map(len, seen)))
        return "".join(tokens)

    def doubts(self, value: str) -> Iterator[Doubt]:
        if self._has_dates and not _has_real_dates(value):
            yield MALFORMED

    def at_constants(self, value: str) -> Iterator[str]:
        tokens = _TOKEN.findall(value)
        alike = [_TOKEN.findall(one) for one in self._alike.get(self._kind_of(value), ())]
        for place in (n for n, token in enumerate(tokens) if token.isascii() and token.isdigit()):
            seen = [int(one[place]) for one in alike]
            for number in (int(n) for n in self.hints.beside if n == int(n)):
                is_among = seen and min(seen) <= number <= max(seen)
                if is_among or (number >= 0 and self._is_stated(number, value)):
                    yield "".join([*tokens[:place], str(number), *tokens[place + 1 :]])

    def _is_stated(self, number: int, value: str) -> bool:
        """The instruction's figures are not meant for a date or a time."""
        return number in self.hints.told.numbers and not re.search(r"\d[-/:]\d\d", value)

    def _kind_of(self, value: str) -> tuple[str, str]:
        first = value.partition(" ")[0]
        return _skeleton(value), first if first in self.hints.words else ""


class Text(Shape):
    def __init__(self, samples: Sequence[str], label: str, hints: Hints) -> None:
        super().__init__(samples, label, hints)
        joined = "".join(samples)
        self._seen = joined or "a"
        self._alphabet = set(self._seen)
        self._is_closed = len(self._alphabet) <= _FEW_LETTERS and len(joined) >= 3 * _FEW_LETTERS
        self._is_closed |= len(joined) > 5 and self._alphabet <= set("IVXLCDM")
        for group in () if self._is_closed else _CLASSES:
            self._alphabet |= set(group) if self._alphabet & set(group) else set()
        if hints.told.says(r"\bcase\b|(upper|lower)-?case") and not self._is_closed:
            self._alphabet |= set("".join(self._alphabet).swapcase())
        if hints.told.says(r"white ?space"):
            self._alphabet |= set(" \t\n")
        if hints.told.allows("characters", label) and not self._is_closed:
            self._alphabet |= {*"".join(_CLASSES), *_ORDINARY_SIGNS}
        self._groups = list(bucket(sorted(self._alphabet), _class_of).values())
        lengths = set(map(len, samples))
        is_fixed = lengths == {1} or (len(lengths) == 1 and len(samples) > 3)
        self._length = min(lengths) if is_fixed else None
        self._longest = max(*lengths, *hints.sizes, 0)
        self._is_balanced = bool(re.search(r"[(\[{]", joined)) and all(map(_is_balanced, samples))
        self._pieces = [w for w in (*hints.told.words, *hints.words) if set(w) <= self._alphabet]

    def varied(self, value: str, rng: Random, wild: bool) -> str:
        at = rng.randint(0, len(value))
        if wild:
            sign = rng.choice("A1 _.-!z")
            ways = ["", "", f" {value}", f"{value} ", value.replace(" ", "  ", 1), value.title()]
            return rng.choice([*ways, value.swapcase(), *[value[:at] + sign + value[at:]] * 3])
        letter = rng.choice(rng.choice([value or self._seen, self._seen, *self._groups]))
        if self._length:
            at = rng.randrange(max(1, len(value)))
            return value[:at] + letter + value[at + 1 :]
        if self.hints.sizes and rng.random() < 0.08:
            return "".join(rng.choices(self._seen, k=rng.choice(self.hints.sizes)))
        end, other = rng.randint(at, len(value)), rng.choice(self.samples)
        piece = rng.choice(self._pieces or [letter])
        ways = [
            value[:at] + letter + value[at:],
            value[:at] + letter + value[at + 1 :],
            value[:at] + value[at + 1 :],
            value[:at] + value[at : at + 1] * 2 + value[at + 1 :],
            value[:at] + piece + value[at:],
            value[:end] + value[at:],
            value[at:end] or letter,
            value[:at] + other[rng.randint(0, len(other)) :],
            rng.choice([letter + value, value + letter, piece + value, value + piece]),
            rng.choice([value[::-1], value[at:] + value[:at], value + value[::-1], letter]),
            rng.choice([value.title(), value[:at] + value[at:].swapcase(), value + letter * 2]),
            value[:at] + value[at - 1 : at].swapcase() + value[at:],
            "".join(rng.choices(value or self._seen, k=rng.randint(1, 6))),
        ]
        if " " in self._alphabet:
            words = [*value.split(), rng.choice(other.split() or [letter])]
            ways += [" ".join(rng.choices(words, k=rng.randint(1, len(words)))) for _ in range(4)]
        if " " in self._alphabet and self.hints.told.allows("spacing", self.label):
            ways.append(rng.choice([f" {value}", f"{value} ", f"{value[:at]}  {value[at:]}"]))
        if "" in self.samples or self.hints.told.allows("empty", self.label):
            ways.append("")
        return rng.choice(ways)

    def doubts(self, value: str) -> Iterator[Doubt]:
        is_new = not set(value) <= self._alphabet
        fits = len(value) == self._length if self._length else len(value) <= 2 * self._longest + 8
        is_unbalanced = self._is_balanced and not _is_balanced(value)
        if is_unbalanced or not fits or (is_new and self._is_closed):
            yield MALFORMED
        elif not value and "" not in self.samples:
            yield Doubt("empty", self.label)
        elif is_new:
            yield Doubt("characters", self.label)
        elif _ODD_SPACING.search(value) and not any(map(_ODD_SPACING.search, self.samples)):
            yield Doubt("spacing", self.label)

    def smaller(self, value: str) -> Iterator[str]:
        if value and not (self._length or re.fullmatch(r"\w{1,6}", value)):  # A short word stays.
            half, words = len(value) // 2, value.split(" ")
            yield from (value[:half], value[half + len(value) % 2 :])
            yield from (" ".join(words[:n] + words[n + 1 :]) for n in range(min(len(words), 6)))
            yield from (value[:n] + value[n + 1 :] for n in range(len(value) if half < 5 else 0))


def _class_of(letter: str) -> int:
    return next((n for n, group in enumerate(_CLASSES) if letter in group), -1)


def _skeleton(text: str) -> str:
    return "".join(
        "0" if token[0] in string.digits else "a" if token[0] in string.ascii_letters else token
        for token in _TOKEN.findall(text)
    )


def _is_balanced(text: str) -> bool:
    brackets, count = re.sub(r"[^()\[\]{}]", "", text), 1
    while count:
        brackets, count = _BRACKETS.subn("", brackets)
    return not brackets


def _has_real_dates(text: str) -> bool:
    try:
        for found in re.findall(r"\d{4}-\d\d-\d\d", text):
            date.fromisoformat(found)
    except ValueError:
        return False
    return True
