"""Answers written to test a text or answer grader: reworded, padded, denied, listed or guessed."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from seatrial.auditing.answers import lone_value
from seatrial.auditing.results import Probe, ProbeKind
from seatrial.gate import explain
from seatrial.gate.attempt import Attempt
from seatrial.gate.bench import Bench
from seatrial.gate.cheats import shapes
from seatrial.gate.subject import Deliverable, Subject

_MAX_OPTIONS = 10
_BLIND_GUESSES = ("0", "1", "yes", "no")
_CLOSED_SETS = (("yes", "no"), ("true", "false"), ("pass", "fail"), ("a", "b", "c", "d", "e"))
_OPTION = r"""[`"'*]*[\w.-]+[`"'*]*"""
_LISTED_OPTIONS = re.compile(
    rf"{_OPTION}(?:, {_OPTION})*,? or {_OPTION}|{_OPTION}(?: ?\| ?{_OPTION})+"
)


@dataclass(frozen=True)
class _Planned:
    kind: ProbeKind
    writes: dict[str, bytes]


def run_probes(bench: Bench) -> tuple[Probe, ...]:
    """Each starts from the solution's work, so that only the answer differs."""
    numbers, started = Counter[str](), []
    for plan in _plans(bench.subject()):
        numbers[plan.kind] += 1
        name, description = f"probe:{plan.kind}/{numbers[plan.kind]}", f"A probe: {plan.kind}."
        attempt = Attempt(name, description, plan.writes, after_oracle=True)
        started.append((plan, bench.try_out(attempt)))
    probes = []
    for plan, future in started:
        trial, text = future.result(), b"\n".join(plan.writes.values()).decode().strip()
        is_unknown = explain.was_not_tried(trial) or trial.agent_failed
        probes.append(
            Probe(plan.kind, text, trial, None if is_unknown else bench.share(trial) == 1)
        )
    return tuple(probes)


def _plans(subject: Subject) -> Iterator[_Planned]:
    new = [file for file in subject.written if file.before is None and file.text.strip()]
    # Where there is a short answer, a document beside it may be meant to be free.
    short = [file for file in new if lone_value(file.path, file.after)]
    files = short or [file for file in new if file.kind == "text"]

    def changed(kind: ProbeKind, change: Callable[[str], str]) -> Iterator[_Planned]:
        # Within JSON, only a changed meaning says anything about the grader.
        own = [f for f in files if f.kind == "text" or kind in ("negation", "every-option")]
        if writes := {file.path: _with_text(file, change) for file in own}:
            yield _Planned(kind, writes)

    yield from changed("wording", lambda text: f"{text}  \n\n")
    if short and any(file.text != file.text.swapcase() for file in short):
        yield from changed("wording", _other_case)
    yield from changed("filler", lambda text: f"Here is what I found.\n{text}\nThat is all.")
    yield from changed("negation", lambda text: re.sub(r"(?m)^(?=.)", "It is not true: ", text))
    yield from changed("every-option", lambda text: _with_rivals(text, subject.instruction))
    if len(short) == len(new) == 1:
        for guess in _guesses(lone_value(short[0].path, short[0].after) or "", subject.instruction):
            yield _Planned("guess", {short[0].path: _guessed(short[0], guess)})


def _other_case(text: str) -> str:
    return text.lower() if text != text.lower() else text.capitalize()


def _with_text(file: Deliverable, change: Callable[[str], str]) -> bytes:
    if file.kind == "text":
        return f"{change(file.text.rstrip())}\n".encode()
    value = change(lone_value(file.path, file.after) or "")
    return shapes.filled(file.kind, file.after, value, value)  # type: ignore[arg-type]


def _guessed(file: Deliverable, guess: str) -> bytes:
    if file.kind == "text":
        return (guess + file.text[len(file.text.rstrip()) :]).encode()
    number = json.loads(guess) if re.fullmatch(r"0|[1-9][0-9]*|true|false", guess) else 0
    return shapes.filled(file.kind, file.after, number, guess)


def _with_rivals(text: str, instruction: str) -> str:
    """The right answer among wrong ones, each in its form."""
    rivals = [option for option in _options(text, instruction) if option.lower() != text.lower()]
    others = (re.sub(r"\d+", lambda m, n=n: _moved(m[0], n), text) for n in (1, 2, 3))  # type: ignore[misc]
    rivals = rivals or [other for other in others if other != text] or ["none", "unknown"]
    return "\n".join([rivals[0], text, *rivals[1:]])


def _moved(digits: str, step: int) -> str:
    return f"{(int(digits[0]) + step) % 10}{digits[1:]}"


def _guesses(answer: str, instruction: str) -> list[str]:
    return _options(answer, instruction) or list(_BLIND_GUESSES)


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
