"""Uses that the instruction offers and no test makes: an option, a parameter, a method, a pipe.

Each is a guess, which counts only if the solution takes it without complaint.
"""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from seatrial._util import pysource
from seatrial.gate.deliverables.formats import parse_python
from seatrial.gate.witnesses.inputs.told import Told
from seatrial.gate.witnesses.uses import Call, Command, Step, Use

_SAMPLES, _MAX_VALUES, _MAX_GUESSES = 3, 3, 24
_OPTION = re.compile(
    r"(?<![\w-])(--[a-z][\w-]+|-[A-Za-z])(?![\w-])"
    r"(?:[ =](<[\w-]+>|[A-Z][A-Z_]*\b|\{[\w,|-]+\}|\w+(?:\|\w+)+|\d+\b))?"
)
_PIPED = r"standard input|\bstdin\b"


@dataclass(frozen=True)
class Guess:
    use: Use
    like: Use | None = None
    """One of the tests' own, whose result it must have."""


def unused(own: Sequence[Use], told: Told, sources: Mapping[str, str]) -> list[Guess]:
    """``own`` are the tests' uses that succeed, and ``sources`` the programs by their paths."""
    samples = sorted(own, key=lambda use: (not 60 < len(use.text) < 2_000, -len(use.steps)))
    form = own[0].form
    if isinstance(form, Command):
        commands = [use for use in samples if isinstance(use.form, Command)]
        found = [*_piped(commands, told), *_options(commands, told, "\n".join(sources.values()))]
    elif isinstance(form, Call) and (node := _definition(sources.get(form.path, ""), form.name)):
        found = [*_parameters(samples, told, node), *_methods(samples, told, node)]
    else:
        found = []
    return found[:_MAX_GUESSES]


def _with_form(use: Use, form: Command) -> Use:
    return Use((Step(form, use.steps[0].values),))


def _piped(own: Sequence[Use], told: Told) -> Iterator[Guess]:
    forms = [(use, use.form) for use in own if isinstance(use.form, Command)]
    if not told.says(_PIPED) or any(form.stdin for _, form in forms):
        return
    for use, form in islice((pair for pair in forms if len(pair[1].files) == 1), _SAMPLES):
        [(path, layout)] = form.files
        named = [w for w in form.arguments if isinstance(w, str) and f"/{path}".endswith(f"/{w}")]
        for stand_in in ((), ("-",)) if named else ():
            words = [w for one in form.arguments for w in (stand_in if one in named else [one])]
            piped = replace(form, arguments=tuple(words), stdin=layout, files=())
            yield Guess(_with_form(use, piped), like=use)


def _options(own: Sequence[Use], told: Told, source: str) -> Iterator[Guess]:
    forms = [(use, use.form) for use in own if isinstance(use.form, Command)]
    used = {w.partition("=")[0] for _, f in forms for w in f.arguments if isinstance(w, str)}
    stated: dict[str, str] = {}
    for name, value in _OPTION.findall(told.text):
        stated[name] = stated.get(name) or value
    for name, value in stated.items():
        if name in used or not re.search(rf"(?<![\w-]){name}(?![\w-])", source):
            continue
        for words in _spellings(name, value, told):
            for use, form in forms[: _SAMPLES - 1]:
                # After a subcommand, if there is one.
                at = int(bool(re.fullmatch(r"[a-z][\w-]*", str(next(iter(form.arguments), "")))))
                arguments = (*form.arguments[:at], *words, *form.arguments[at:])
                yield Guess(_with_form(use, replace(form, arguments=arguments)))


def _spellings(name: str, value: str, told: Told) -> list[tuple[str, ...]]:
    if not value:
        return [(name,)]
    if re.search(r"(?i)file|path|dir|out", value):
        return []
    listed = re.findall(r"[\w-]+", value) if re.search(r"[,|]|^\d", value) else []
    near = [word for word in told.words_near([name]) if re.fullmatch(r"\w[\w-]*", word)]
    values = listed or [word for word in near if word != value] or ["2", "1"]
    return [(name, one) for one in values[:_MAX_VALUES]]


def _definition(source: str, name: str) -> ast.FunctionDef | ast.ClassDef | None:
    nodes = getattr(parse_python(source), "body", ())
    kinds = (ast.FunctionDef, ast.ClassDef)
    return next((n for n in nodes[::-1] if isinstance(n, kinds) and n.name == name), None)


def _functions(node: ast.FunctionDef | ast.ClassDef) -> dict[str, ast.FunctionDef]:
    """By the name that a step calls each."""
    found = [n for n in node.body if isinstance(n, ast.FunctionDef)]
    if isinstance(node, ast.FunctionDef):
        return {node.name: node}
    return {node.name if one.name == "__init__" else one.name: one for one in found}


def _defaults(function: ast.FunctionDef) -> dict[str, ast.expr]:
    given = function.args
    pairs = [*zip(given.args[::-1], given.defaults[::-1], strict=False)]
    pairs += [(a, d) for a, d in zip(given.kwonlyargs, given.kw_defaults, strict=True) if d]
    return {argument.arg: default for argument, default in pairs}


def _parameters(
    own: Sequence[Use], told: Told, node: ast.FunctionDef | ast.ClassDef
) -> Iterator[Guess]:
    steps = [(use, n, s.form) for use in own for n, s in enumerate(use.steps)]
    for name, function in _functions(node).items():
        calls = [(use, n, f) for use, n, f in steps if isinstance(f, Call) and f.name == name]
        for label, default in _defaults(function).items():
            if any(label in form.labels for *_, form in calls) or not told.says(rf"\b{label}\b"):
                continue
            for value in _other_values(label, default, told):
                for use, index, form in calls[:_SAMPLES]:
                    longer = replace(form, labels=(*form.labels, label))
                    step = Step(longer, (*use.steps[index].values, value))
                    yield Guess(Use((*use.steps[:index], step, *use.steps[index + 1 :])))


def _other_values(label: str, default: ast.expr, told: Told) -> list[Any]:
    if not isinstance(default, ast.Constant):
        return []
    value = pysource.literal(ast.unparse(default))
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1]
    near = told.words_near([label]) if isinstance(value, str) else []
    quoted = (word.strip("\"'") for word in near if re.fullmatch(r"""(["']).*\1""", word))
    return [word for word in quoted if word != value][:_MAX_VALUES]


def _methods(
    own: Sequence[Use], told: Told, node: ast.FunctionDef | ast.ClassDef
) -> Iterator[Guess]:
    """With the arguments of an earlier call, and then the rest, which show what it did."""
    called = {step.form.subject for use in own for step in use.steps}
    for name, function in _functions(node).items():
        if name in called or function.decorator_list or not told.says(rf"\b{name}[(`]"):
            continue
        labels = [one.arg for one in function.args.args[1:] if one.arg not in _defaults(function)]
        found = (_with_call(use, name, labels) for use in own if len(use.steps) > 1)
        yield from map(Guess, islice(filter(None, found), _SAMPLES))


def _with_call(use: Use, name: str, labels: Sequence[str]) -> Use | None:
    for index, step in enumerate(use.steps[1:], 2):
        given = dict(zip(step.form.labels, step.values, strict=True))
        if isinstance(step.form, Call) and given.keys() >= set(labels):
            form = replace(step.form, name=name, labels=tuple(labels), positional=len(labels))
            call = Step(form, tuple(given[label] for label in labels))
            return Use((*use.steps[:index], call, *use.steps[index:]))
    return None
