"""Calls of Python functions: reading those that were logged, and running more."""

import ast
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from seatrial._util import pysource
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.deliverables.formats import parse_python
from seatrial.gate.witnesses.sandbox.record import whole_programs
from seatrial.gate.witnesses.uses import Call, Outcome, Reply, Step, Use

UNREADABLE = (SyntaxError, ValueError, TypeError, LookupError, RecursionError, MemoryError)

_MAX_STEPS = 12
_TEMPORARY = re.compile(r"""['"]/(tmp|tests)/""")
_KINDS = ("value", "object", "refused", "crashed", "slow")


@dataclass(frozen=True)
class Interpreter:
    program: str = "python3"
    path: tuple[str, ...] = ()


def read_calls(logs: Mapping[str, bytes], facts: TaskFacts) -> tuple[list[Use], Interpreter]:
    """Only what the tests name is theirs to call. The rest is how the solution happens to work."""
    uses, interpreter = [], Interpreter()
    named = set(re.findall(r"\w+", facts.tests_text))
    for number, file in enumerate(whole_programs(facts)):
        for name in sorted(name for name in logs if name.startswith(f"calls-{number}-")):
            match list(_events(logs[name])):
                case [("module", str(module), str(program), list(path)), *events]:
                    interpreter = Interpreter(program, tuple(map(str, path)))
                    found = _uses(events, file, module)
                    uses += [use for use in found if use.subject in named]
    return uses, interpreter


def call_form(file: Deliverable, module: str, name: str, count: int, named: Sequence[str]) -> Call:
    owner, _, method = name.partition(".")
    known = _parameters(file.text, name)
    labels = [known[n] if n < len(known) else f"argument {n + 1}" for n in range(count)]
    is_method = method not in ("", "__init__")
    shown = method if is_method else owner
    return Call(file.path, module, shown, (*labels, *named), count, is_method)


def job_text(use: Use) -> str:
    form = use.form
    assert isinstance(form, Call)
    steps = [(s.form.name, *s.form.arguments(s.values)) for s in use.steps if type(s.form) is Call]
    return ascii((form.path, form.module, steps))


def read_replies(data: bytes) -> Iterator[tuple[int, int, Outcome]]:
    """Each with the numbers of its version and its use."""
    known: dict[str, Outcome] = {}  # Most versions give what the others do.
    for line in data.decode(errors="replace").split("\n"):
        with suppress(*UNREADABLE):
            version, use, text = line.split(" ", 2)
            if text not in known:
                known[text] = tuple(Reply(*reply) for reply in pysource.literal(text))
            if known[text] and all(reply.kind in _KINDS for reply in known[text]):
                yield int(version), int(use), known[text]


def _events(log: bytes) -> Iterator[Any]:
    for line in log.decode(errors="replace").split("\n")[:-1]:
        with suppress(*UNREADABLE):
            yield pysource.literal(line)


def _uses(events: list[Any], file: Deliverable, module: str) -> list[Use]:
    sessions: list[list[Step]] = []
    objects: dict[int, list[Step]] = {}
    forms: dict[object, Call] = {}
    for _, name, owner, given in (e for e in events if type(e) is tuple and len(e) == 4):
        try:
            args, named = pysource.literal(given)
            key = (name, len(args), *named)
            if not all(map(str.isidentifier, (*name.split("."), *named))):
                continue  # These become code in a test.
            if key not in forms:
                forms[key] = call_form(file, module, name, len(args), list(named))
            step = Step(forms[key], (*args, *named.values()))
        except (*UNREADABLE, AttributeError):
            step = None
        if step is None or _TEMPORARY.search(given):
            objects.pop(owner, None)  # What follows on that object cannot be repeated.
        elif not owner or name.endswith(".__init__"):
            sessions.append([step])
            objects[owner] = sessions[-1]
        elif owner in objects:
            objects[owner].append(step)
        elif not _has_a_constructor(file.text, name):
            maker = call_form(file, module, name.partition(".")[0], 0, [])
            sessions.append([Step(maker, ()), step])
            objects[owner] = sessions[-1]
    return [Use(tuple(steps[:_MAX_STEPS])) for steps in sessions]


def _definition(source: str, name: str) -> ast.AST | None:
    node: Any = parse_python(source)
    for part in name.split("."):
        found = [one for one in getattr(node, "body", ()) if getattr(one, "name", "") == part]
        node = found[-1] if found else None
    return node  # type: ignore[no-any-return]


def _has_a_constructor(source: str, method: str) -> bool:
    owner = _definition(source, method.partition(".")[0])
    is_plain = isinstance(owner, ast.ClassDef) and not (owner.bases or owner.decorator_list)
    return not is_plain or bool(_definition(source, f"{method.partition('.')[0]}.__init__"))


def _parameters(source: str, name: str) -> list[str]:
    node = _definition(source, name)
    if not isinstance(node, ast.FunctionDef):
        return []
    return [one.arg for one in (*node.args.posonlyargs, *node.args.args)]["." in name :]
