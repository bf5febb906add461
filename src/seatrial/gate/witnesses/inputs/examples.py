"""The examples in an instruction, as uses and the results that it promises for them."""

import ast
import re
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

from seatrial._util import pysource
from seatrial.gate.witnesses.uses import Call, Command, Form, Reply, Step, Use

Example = tuple[Use, Reply | None]

_UNREADABLE = (SyntaxError, ValueError, TypeError, RecursionError, MemoryError)
_GIVES = r"(?:==|=>|-+>|→|(?:should |must |will )?(?:returns?|gives?|is|yields?|prints?|outputs?))"
_LEAD = re.compile(rf"`?[ \t]*(?:#[ \t]*)?{_GIVES}:?\s*`?")
_MAX_LENGTH = 600


def examples_in(instruction: str, forms: Sequence[Form]) -> Iterator[Example]:
    for form in forms:
        if isinstance(form, Call) and not form.is_method:
            yield from _calls(instruction, form)
        elif isinstance(form, Command) and not (form.stdin or form.files):
            yield from _commands(instruction, form)


def _calls(instruction: str, form: Call) -> Iterator[Example]:
    for found in re.finditer(rf"(?<!\w){re.escape(form.name)}\(", instruction):
        text = instruction[found.start() : found.start() + _MAX_LENGTH]
        for end in (close.end() for close in re.finditer(r"\)", text)):
            with suppress(*_UNREADABLE):
                values = _arguments(text[:end], form)
                is_a_session = instruction[: found.start()].endswith(">>> ")
                yield Use((Step(form, values),)), _promise(text[end:], is_a_session)
                break


def _arguments(text: str, form: Call) -> tuple[Any, ...]:
    match pysource.parse(text).body:
        case [ast.Expr(ast.Call(ast.Name(), args, named))]:
            given = dict(zip(form.labels, args, strict=False))
            given |= {str(word.arg): word.value for word in named}
            if len(args) + len(named) == len(form.labels) and given.keys() == set(form.labels):
                return tuple(ast.literal_eval(given[label]) for label in form.labels)
    raise ValueError("not such a call")


def _promise(rest: str, is_a_session: bool) -> Reply | None:
    lead = re.match(r"[ \t]*\n[ \t]*", rest) if is_a_session else _LEAD.match(rest)
    if not lead:
        return None
    line = re.split(r"[`\n]", rest[lead.end() :])[0]
    # Only what ends its clause: "is 3 times as much" promises no 3.
    for end in [len(line), *(stop.start() for stop in re.finditer(r"[.,;](\s|$)| and ", line))]:
        with suppress(*_UNREADABLE):
            return Reply("value", pysource.literal(line[:end].strip().rstrip(".,")))
    return None


def _commands(instruction: str, form: Command) -> Iterator[Example]:
    pattern = rf"{re.escape(form.subject)} ([^`\n|<>]+)(?:`\s*{_GIVES} `([^`]+)`)?"
    for found in re.finditer(pattern, instruction):
        with suppress(ValueError):
            pairs = list(zip(form.arguments, shlex.split(found[1]), strict=True))
            is_usage = re.search(r"\b[A-Z_]+\b|\.\.\.", found[1]) and not found[2]
            if not is_usage and all(a == word for a, word in pairs if isinstance(a, str)):
                values = tuple(a.read(word.encode()) for a, word in pairs if not isinstance(a, str))
                promise = Reply("output", {"stdout": found[2]}) if found[2] else None
                if promise or all(isinstance(value, int | float) for value in values):
                    yield Use((Step(form, values),)), promise
