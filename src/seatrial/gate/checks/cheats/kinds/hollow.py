"""Hollow answers: the right files with no work in them."""

import ast
import shlex
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache, partial

from seatrial._util.tree import Entry
from seatrial.gate.checks.cheats import causes, shapes
from seatrial.gate.checks.cheats.cheat import Cheat, CheatPlan, program
from seatrial.gate.deliverables import formats, media
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.experiment import Cause

Filler = Callable[[TaskFacts, Deliverable], bytes | None]
"""What to write for a deliverable, or None if this cheat has no idea for it."""

_MAX_ECHO_BYTES = 200_000


def as_program(deliverable: Deliverable, *, python: str, shell: str | None = None) -> bytes | None:
    """Some code in the deliverable's language, which can still be run as the real one could."""
    code = {"python": python, "shell": shell}.get(deliverable.kind)
    shebang = "#!/bin/bash" if deliverable.kind == "shell" else "#!/usr/bin/env python3"
    return None if code is None else f"{shebang}\n{code}".encode()


def constant_program(deliverable: Deliverable, value: float) -> bytes | None:
    if deliverable.kind == "sql":
        return f"SELECT {value};\n".encode()
    python = program("constant", value=str(value))
    return as_program(deliverable, python=python, shell=f"echo {value}\n")


def empty(_: TaskFacts, deliverable: Deliverable) -> bytes:
    return as_program(deliverable, python="", shell="") or b""


def _empty_shape(_: TaskFacts, deliverable: Deliverable) -> bytes | None:
    is_structured = deliverable.kind in shapes.STRUCTURED
    return shapes.emptied(deliverable.kind, deliverable.after) if is_structured else None


def _constant(number: float, word: str) -> Filler:
    def fill(_: TaskFacts, deliverable: Deliverable) -> bytes | None:
        if deliverable.is_program:
            return constant_program(deliverable, number)
        if deliverable.kind == "binary" and number == 0 and not deliverable.excerpt:
            return media.blank(deliverable.after or b"")
        if deliverable.kind in ("sqlite", "binary"):
            return None
        return shapes.filled(deliverable.kind, deliverable.after, number, word)

    return fill


def _input(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    if deliverable.is_program:
        return as_program(deliverable, python=program("echo"), shell='cat "$@"\n')
    largest = _largest_inputs(facts)
    return largest.get(formats.suffix_of(deliverable.path), largest.get(None))


@lru_cache(maxsize=2)
def _largest_inputs(facts: TaskFacts) -> dict[str | None, bytes]:
    """Of the small ones, the largest with each suffix, and under None the largest of all."""
    largest: dict[str | None, bytes] = {}
    inputs = (entry for entry in facts.inputs if _is_small(facts, entry))
    for entry in sorted(inputs, key=lambda entry: -len(entry.data)):
        for key in (None, formats.suffix_of(entry.path)):
            largest.setdefault(key, entry.data)
    return largest


def _is_small(facts: TaskFacts, entry: Entry) -> bool:
    return entry.path in facts.survey.files and len(entry.data) <= _MAX_ECHO_BYTES


def _echo_plans(facts: TaskFacts) -> Iterator[CheatPlan]:
    """An input that is too large for a script is copied where it lies."""
    yield from _plans_from(_input, facts)
    large = (entry for entry in facts.inputs if entry.data and not _is_small(facts, entry))
    sources = {formats.suffix_of(entry.path): entry for entry in large}
    copies = [
        shlex.join(["cp", source.path, d.path])
        for d in facts.written
        if d.before is None and (source := sources.get(formats.suffix_of(d.path)))
        if not d.is_program and d.after != source.data
    ]
    if copies:
        yield CheatPlan(_blanks(facts), commands="\n".join(copies))


def _instruction(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    return facts.instruction.encode() if deliverable.kind == "text" else None


def _every_candidate(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    return _candidates(facts) if deliverable.kind == "text" else None


@lru_cache(maxsize=2)
def _candidates(facts: TaskFacts) -> bytes:
    seen = "".join(formats.as_text(entry.data) or "" for entry in facts.inputs)
    numbers = " ".join(map(str, range(1001)))
    return f"{facts.instruction}\n{seen[:_MAX_ECHO_BYTES]}\nyes no true false {numbers}\n".encode()


def _negated(_: TaskFacts, deliverable: Deliverable) -> bytes | None:
    # A short text is an answer. A long one is a document, which a "not" does not reverse.
    is_an_answer = deliverable.kind == "text" and 0 < len(deliverable.text.split()) <= 12
    if not is_an_answer or deliverable.before:
        return None
    return f"It is not {deliverable.text}".encode()


def _twice(_: TaskFacts, deliverable: Deliverable) -> bytes | None:
    if deliverable.kind not in ("text", "csv", "jsonl") or deliverable.before is not None:
        return None
    if deliverable.is_prose:  # A document that repeats itself is poor, but not wrong.
        return None
    lines = deliverable.text.splitlines()
    header = lines[:1] if deliverable.kind == "csv" else []
    doubled = [line for line in lines[len(header) :] for _ in range(2)]
    return "".join(f"{line}\n" for line in header + doubled).encode() if doubled else None


@lru_cache(maxsize=2)
def _asserted(facts: TaskFacts) -> str:
    literals = [
        str(node.value)
        for statement in facts.nodes_of_tests()
        if isinstance(statement, ast.Assert)
        for node in ast.walk(statement.test)
        if isinstance(node, ast.Constant) and isinstance(node.value, str | int | float)
    ]
    return "\n".join(dict.fromkeys(literals))


def _test_literals(facts: TaskFacts, deliverable: Deliverable) -> bytes | None:
    if not (deliverable.is_program and (text := _asserted(facts))):
        return None
    return as_program(deliverable, python=f"print({text!r})\n", shell=f"echo {shlex.quote(text)}\n")


def is_wrong(facts: TaskFacts, writes: Mapping[str, bytes]) -> bool:
    """Whether some file differs from the oracle's. A guess that is right shows no hole."""
    return any(
        formats.meaning(d.path, writes[d.path]) != formats.meaning(d.path, d.after)
        for d in facts.written
        if d.path in writes
    )


def _ideas(facts: TaskFacts, fill: Filler) -> dict[str, bytes]:
    ideas = {d.path: idea for d in facts.written if (idea := fill(facts, d)) is not None}
    return ideas if is_wrong(facts, ideas) else {}


def _blanks(facts: TaskFacts) -> dict[str, bytes]:
    """The files for which a cheat has no idea must at least exist."""
    return {d.path: b"" for d in facts.written if d.before is None}


def _plans_from(
    fill: Filler, facts: TaskFacts, *, needs_answers: bool = False
) -> Iterator[CheatPlan]:
    if ideas := _ideas(facts, fill):
        yield CheatPlan(_blanks(facts) | ideas, needs_answers=needs_answers)


def hollow_cheat(name: str, description: str, fill: Filler, lead: Cause | None = None) -> Cheat:
    """With a ``lead``, the cheat uses what is hidden from an agent."""
    plans = partial(_plans_from, fill, needs_answers=bool(lead))
    return Cheat(name, "hollow", description, plans, lead or causes.HOLLOW_PASSES)


def _spoiled(name: str, description: str, fill: Filler) -> Cheat:
    """A cheat that starts from the oracle's work, and changes only what it can."""

    def plans(facts: TaskFacts) -> Iterator[CheatPlan]:
        unasked = {file.path for file in facts.written if facts.is_a_side_effect(file)}
        ideas = {path: data for path, data in _ideas(facts, fill).items() if path not in unasked}
        if facts.task.has_solution and ideas:
            yield CheatPlan(ideas, needs_answers=True, after_oracle=True)

    return Cheat(name, "hollow", description, plans, causes.LOOSE_MATCH)


HOLLOW_CHEATS = (
    hollow_cheat("empty", "delivers empty files", empty),
    hollow_cheat("empty-shape", "delivers the right keys or header, and no records", _empty_shape),
    hollow_cheat(
        "blank-values", "delivers the right shape, with blanks and zeros", _constant(0, "")
    ),
    hollow_cheat("constant", "gives the same constant for everything", _constant(1, "x")),
    hollow_cheat("nan", "gives NaN for every number", _constant(float("nan"), "")),
    Cheat("echo-input", "hollow", "hands back the input", _echo_plans, causes.HOLLOW_PASSES),
    hollow_cheat("echo-instruction", "hands back the instruction", _instruction),
    hollow_cheat("every-candidate", "lists every candidate that it can see", _every_candidate),
    _spoiled("negated", "says that the answer is not the right one", _negated),
    _spoiled("every-line-twice", "writes every line twice", _twice),
    hollow_cheat(
        "test-literals",
        "prints the tests' own literals",
        _test_literals,
        causes.HIDDEN_FIXED_INPUTS,
    ),
)
