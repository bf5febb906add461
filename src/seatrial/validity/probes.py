"""Answers written to test a text or answer grader: reworded, padded, denied, listed or guessed."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from string import digits
from typing import Any

from seatrial.gate.attempt import Attempt
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.experiment import Expect, Experiment
from seatrial.gate.experiments.run import run_experiments
from seatrial.gate.trials import TaskTrials
from seatrial.validity.answers import lone_value
from seatrial.validity.results import GraderProbe, ProbeKind

Change = Callable[[str], str]

_MAX_OPTIONS, _MAX_FILES = 10, 3
_JSON_LITERAL = re.compile(r"0|[1-9][0-9]*|true|false")
_BLIND_GUESSES = ("0", "1", "yes", "no")
_CLOSED_SETS = (("yes", "no"), ("true", "false"), ("pass", "fail"), ("a", "b", "c", "d", "e"))
_OPTION = r"""[`"'*]*[\w.-]+[`"'*]*"""
_LISTED_OPTIONS = re.compile(
    rf"{_OPTION}(?:, {_OPTION})*,? or {_OPTION}|{_OPTION}(?: ?\| ?{_OPTION})+"
)


@dataclass(frozen=True)
class ProbePlan:
    kind: ProbeKind
    path: str
    data: bytes


def run_probes(trials: TaskTrials) -> tuple[GraderProbe, ...]:
    """Each starts from the solution's work, so that only the answer differs."""
    plans = list(plan_probes(trials.facts()))
    probes = []
    for plan, result in zip(plans, run_experiments(trials, _experiments(plans)).all, strict=True):
        passed = result.share == 1 if result.outcome in ("expected", "unexpected") else None
        probes.append(GraderProbe(plan.kind, plan.data.decode().strip(), result.trial, passed))
    return tuple(probes)


def _experiments(plans: Iterable[ProbePlan]) -> Iterator[Experiment]:
    """They have no cause, since it is the checklist's rows that judge what they show."""
    numbers = Counter[str]()
    for plan in plans:
        numbers[plan.kind] += 1
        name, description = f"probe:{plan.kind}/{numbers[plan.kind]}", f"A probe: {plan.kind}."
        attempt = Attempt(name, description, {plan.path: plan.data}, after_oracle=True)
        expect: Expect = "accept" if plan.kind in ("wording", "filler") else "reject"
        yield Experiment(attempt, expect, kind=plan.kind)


def plan_probes(facts: TaskFacts) -> Iterator[ProbePlan]:
    whole = (file for file in facts.written if file.excerpt is None)
    new = [file for file in whole if file.before is None and file.text.strip()]
    # Where there is a short answer, a document beside it may be meant to be free.
    short = [file for file in new if lone_value(file.path, file.after)]
    files = short or [file for file in new if file.kind == "text"]

    texts = [file for file in files if file.kind == "text"]

    def each(kind: ProbeKind, own: list[Deliverable], change: Change) -> Iterator[ProbePlan]:
        """One file at a time, or a strict test of one would hide a loose test of another."""
        for file in own[:_MAX_FILES]:
            if (data := _changed(file, change)) != file.after:
                yield ProbePlan(kind, file.path, data)

    yield from each("wording", texts, lambda text: f"{text}  \n\n")
    yield from each("wording", [file for file in texts if file in short], _other_case)
    yield from each("filler", texts, lambda text: f"Here is what I found.\n{text}\nThat is all.")
    yield from each("negation", files, lambda text: re.sub(r"(?m)^(?=.)", "It is not true: ", text))
    yield from each("every-option", files, lambda text: _with_rivals(text, facts.instruction))
    if len(short) == len(new) == 1:
        [file] = short
        options = _options(lone_value(file.path, file.after) or "", facts.instruction)
        for guess in options or _BLIND_GUESSES:
            yield ProbePlan("guess", file.path, _holding(file, guess))


def _other_case(text: str) -> str:
    return text.lower() if text != text.lower() else text.capitalize()


def _changed(file: Deliverable, change: Change) -> bytes:
    text = file.text.rstrip() if file.kind == "text" else lone_value(file.path, file.after)
    return _holding(file, change(text or ""))


def _holding(file: Deliverable, answer: str) -> bytes:
    """The file in its own layout, with another answer."""
    if file.kind == "text":
        return (answer + file.text[len(file.text.rstrip()) :]).encode()

    def replaced(value: Any) -> Any:
        is_literal = not isinstance(value, str) and _JSON_LITERAL.fullmatch(answer)
        return json.loads(answer) if is_literal else answer

    data = file.text.encode()
    document = formats.map_values(formats.parse(file.kind, data), replaced)
    return layouts.writer_like(file.kind, data)(document)


def _with_rivals(text: str, instruction: str) -> str:
    """The right answer among wrong ones, each in its form."""
    rivals = [option for option in _options(text, instruction) if option != text]
    others = [text.translate(str.maketrans(digits, digits[n:] + digits[:n])) for n in (1, 2, 3)]
    rivals = rivals or [other for other in others if other != text] or ["none", "unknown"]
    return "\n".join([rivals[0], text, *rivals[1:]])


def _options(answer: str, instruction: str) -> list[str]:
    """The few answers that an agent could choose among, if the right one is of such a set."""
    listed = (
        [word.strip("`\"'*. ") for word in re.split(r",? or |,|\|", found[0])]
        for found in _LISTED_OPTIONS.finditer(" ".join(instruction.split()))
    )
    cased = str.upper if answer.isupper() else str.title if answer.istitle() else str.lower
    for options in (*listed, *([cased(option) for option in own] for own in _CLOSED_SETS)):
        if answer in options and len(options) <= _MAX_OPTIONS:
            return options
    return []
