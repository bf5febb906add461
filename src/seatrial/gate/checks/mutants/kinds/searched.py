"""A number that the tests search a text for, made longer wherever it stands."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial

from seatrial.gate.checks.mutants import faults
from seatrial.gate.checks.mutants.data.asks import asks_of
from seatrial.gate.checks.mutants.data.documents import witness
from seatrial.gate.checks.mutants.faults import Control, Fault
from seatrial.gate.checks.mutants.kinds.answers import SEARCHES
from seatrial.gate.checks.mutants.mutation import Mutation, mutator
from seatrial.gate.deliverables.facts import TaskFacts

_NUMBER = re.compile(r"(?<![\w.,:/-])[1-9]\d*(?:\.\d+)?(?![\w/-]|[.,:]\d)")
_MAX_NUMBERS = 4
_OTHER_DIGITS = str.maketrans("0123456789", "5678954321")


@mutator("searched")
def lengthen_numbers(facts: TaskFacts) -> Iterator[Mutation]:
    """A report may give a figure many times, so a change to one line would hide nothing."""
    if not re.search(SEARCHES, facts.tests_text):
        return
    code = re.sub(r"(?m)^\s*#.*", "", facts.tests_text)
    sought = set(_NUMBER.findall(code)) - set(_NUMBER.findall(facts.instruction))
    for file in facts.written:
        is_a_report = file.kind == "text" and file.before is None and not file.excerpt
        if is_a_report and asks_of(facts).wants(file.path):
            counts = Counter(n for n in _NUMBER.findall(file.text) if n in sought and len(n) > 1)
            for number, _ in counts.most_common(_MAX_NUMBERS):
                if not any(number in other for other in counts if other != number):
                    yield _longer(file.path, file.text, number)


def _longer(path: str, text: str, number: str) -> Mutation:
    seen = witness(f"each {number}", path, number, f"1{number}")
    fault = Fault(faults.SUBSTRING, f"the number {number}", seen, "fail")
    # Within longer numbers too, where a search for a substring would still find it.
    other = text.replace(number, number.translate(_OTHER_DIGITS)).encode
    return Mutation(
        "longer value",
        path,
        f"each {number} is 1{number}",
        partial(_replaced, text, number, f"1{number}"),
        f"each {number}",
        parts=frozenset([f"each {number}"]),
        fault=replace(fault, control=Control(other, None, fault)),
    )


def _replaced(text: str, old: str, new: str) -> bytes:
    return _NUMBER.sub(lambda found: new if found[0] == old else found[0], text).encode()
