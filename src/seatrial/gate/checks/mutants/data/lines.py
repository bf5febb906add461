"""What the instruction asks of the lines of a delivered text."""

import re
from dataclasses import dataclass

from seatrial.gate.checks.mutants.data.asks import Asks, Terms
from seatrial.gate.checks.mutants.data.numbers import NUMBER, plain_value
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable

_ANSWER_SUFFIXES = ("txt", "out", "dat", "")
_LABELLED = re.compile(r"(\s*(?:\d+\. )?([^\W\d][^:=]{0,60}?)\s*[:=]\s*)(\S.*?)(\s*)", re.DOTALL)
_LAST_NUMBER = re.compile(rf"(.*(?<![\w.:/-]))({NUMBER.pattern})([^\w.:/-]*|\s\D*)", re.DOTALL)
_LONGEST = 300


@dataclass(frozen=True)
class Line:
    """A line as one value, with what stands before and after it."""

    before: str
    value: str
    after: str
    field: str
    terms: Terms

    def with_value(self, value: object) -> bytes:
        return f"{self.before}{value}{self.after}".encode()


class Text:
    def __init__(self, file: Deliverable, asks: Asks) -> None:
        self._asks, lines = asks, [line for line in file.text.splitlines() if line.strip()]
        self.is_an_answer = (
            file.before is None
            and formats.suffix_of(file.path) in _ANSWER_SUFFIXES
            and asks.wants(file.path)
        )
        """Unlike a setting or a log, whose lines may be there for no reason."""
        self.is_a_list = len(lines) > 1 and asks.says(r"\b(per|each|one|own|separate) lines?\b")
        labels = {found[2] for line in lines[:50] if (found := _LABELLED.match(line[:_LONGEST]))}
        self.has_a_template = asks.says(r"\bformat") and sum(map(asks.names, labels)) > 1
        """Whether the instruction shows its lines."""
        self._is_alone, self._terms = len(lines) == 1, dict[str, Terms]()

    def line(self, text: str) -> Line:
        start, value = "", text.rstrip("\r\n")
        end, label = text[len(value) :], ""
        found = _LABELLED.fullmatch(text) if len(text) < _LONGEST else None
        if found and self._asks.names(found[2]):
            start, label, value, end = found.groups()
        if len(value) < _LONGEST and (found := _LAST_NUMBER.fullmatch(value)):
            is_a_sentence = len(found[1].split()) + len(found[3].split()) > 4
            if not is_a_sentence:
                start, value, end = start + found[1], found[2], found[3] + end
        field = label or ("the answer" if self._is_alone else "the lines")
        if field not in self._terms:
            self._terms[field] = self._terms_of(label, value)
        return Line(start, value, end, field, self._terms[field])

    def _terms_of(self, label: str, value: str) -> Terms:
        if not (self.is_an_answer and (label or self._is_alone or self.is_a_list)):
            return Terms("unclear")
        terms = self._asks.terms(
            [(label, [label])] if label else [], plain_value(value), is_new=True
        )
        # A line of many words may as well be a record.
        return Terms("unclear") if terms.freedom == "worded" and not label else terms
