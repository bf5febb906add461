"""One use of a program, and what comes of it. All values are plain literals."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal
from urllib.parse import quote

from seatrial.gate.witnesses.layouts import Layout

SCRATCH = "/tmp/more-tests"
"""Stands for the tests' temporary folders."""
PORT = "{port}"

Words = tuple[str, ...]


@dataclass(frozen=True)
class Launch:
    """A command line, and where it runs."""

    words: Words
    folder: str
    variables: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Call:
    """Of a Python function or class, or of a method of the object that the first step made."""

    path: str
    module: str
    name: str
    labels: Words
    positional: int
    is_method: bool = False

    @property
    def subject(self) -> str:
        return self.name

    def arguments(self, values: tuple[Any, ...]) -> tuple[tuple[Any, ...], dict[str, Any]]:
        named = zip(self.labels[self.positional :], values[self.positional :], strict=True)
        return values[: self.positional], dict(named)

    def show(self, values: tuple[Any, ...]) -> str:
        args, named = self.arguments(values)
        parts = [*map(literal, args), *(f"{key}={literal(item)}" for key, item in named.items())]
        return f"{'.' if self.is_method else ''}{self.name}({', '.join(parts)})"


@dataclass(frozen=True)
class Command:
    """Its values are the arguments that vary, then the standard input, then the files."""

    subject: str
    launch: Launch
    arguments: tuple[str | Layout, ...]
    stdin: Layout | None
    files: tuple[tuple[str, Layout], ...]
    outputs: Words

    @property
    def labels(self) -> Words:
        words = [f"argument {n}" for n, a in enumerate(self.arguments, 1) if isinstance(a, Layout)]
        words += ["the input"] if self.stdin else []
        return (*words, *(posixpath.basename(path) for path, _ in self.files))

    def filled(self, values: tuple[Any, ...]) -> tuple[list[str], bytes, dict[str, bytes]]:
        """The command line, the standard input and the files."""
        left = iter(values)
        words = [a if isinstance(a, str) else a.write(next(left)).decode() for a in self.arguments]
        stdin = self.stdin.write(next(left)) if self.stdin else b""
        files = {path: layout.write(next(left)) for path, layout in self.files}
        return [*self.launch.words, *words], stdin, files

    def show(self, values: tuple[Any, ...]) -> str:
        words, stdin, files = self.filled(values)
        name = re.sub(r"^python[\d.]+$", "python", posixpath.basename(words[0]))
        parts = [shlex.join([name, *words[1:]])]
        parts += [f"the standard input {_text(stdin)}"] if self.stdin else []
        parts += [f"{path} holding {_text(data)}" for path, data in files.items()]
        return ", with ".join(parts).replace(f"{SCRATCH}/", "")


@dataclass(frozen=True)
class Request:
    """To an HTTP service. Its values are the parts of the target that vary, then the body."""

    subject: str
    launch: Launch
    port: int
    is_left_running: bool
    """Whether the solution starts the service, and not the tests."""
    method: str
    target: tuple[str | Layout, ...]
    headers: tuple[tuple[str, str], ...]
    body: Layout | None

    @property
    def labels(self) -> Words:
        names = [
            str(before).strip("/?&=").rpartition("/")[2].rpartition("?")[2] or "the path"
            for before, part in zip(self.target, self.target[1:], strict=False)
            if isinstance(part, Layout)
        ]
        return (*names, "the body") if self.body else tuple(names)

    def filled(self, values: tuple[Any, ...]) -> tuple[str, bytes]:
        left = iter(values)
        parts = [p if isinstance(p, str) else quote(p.write(next(left)), "") for p in self.target]
        return "".join(parts), self.body.write(next(left)) if self.body else b""

    def show(self, values: tuple[Any, ...]) -> str:
        target, body = self.filled(values)
        return f"{self.method} {target}" + (f" {_text(body)}" if body else "")


Form = Call | Command | Request


@dataclass(frozen=True, eq=False)
class Step:
    form: Form
    values: tuple[Any, ...]


@dataclass(frozen=True, eq=False)
class Use:
    """One call or command, or the calls to one object, or the requests to one running service."""

    steps: tuple[Step, ...]

    @property
    def form(self) -> Form:
        return self.steps[0].form

    @property
    def subject(self) -> str:
        return self.form.subject

    @cached_property
    def text(self) -> str:
        return "; ".join(step.form.show(step.values) for step in self.steps)

    def with_values(self, index: int, values: tuple[Any, ...]) -> "Use":
        step = Step(self.steps[index].form, values)
        return Use((*self.steps[:index], step, *self.steps[index + 1 :]))

    def without_each_step(self) -> Iterator["Use"]:
        first = 1 if isinstance(self.form, Call) else 0  # That makes the object.
        for index in range(len(self.steps) - 1, first - 1, -1) if len(self.steps) > 1 else ():
            yield Use(self.steps[:index] + self.steps[index + 1 :])


@dataclass(frozen=True)
class Reply:
    kind: Literal["value", "object", "output", "refused", "crashed", "slow"]
    """An object is a value that is no literal. A refusal is an error that was meant."""
    value: Any = None
    """An output is a dictionary of texts. An error is an exception's name, or a status."""

    @property
    def is_error(self) -> bool:
        return self.kind in ("refused", "crashed")

    @property
    def text(self) -> str:
        if self.kind == "slow":
            return "no answer in time"
        if self.is_error:
            return self.value if isinstance(self.value, str) else f"the status {self.value}"
        if self.kind != "output":
            return literal(self.value) if self.kind == "value" else str(self.value[0])
        parts = [_output_text(name, text) for name, text in self.value.items()]
        return ", ".join(filter(None, parts)) or "success, and no output"


Outcome = tuple[Reply, ...]
"""A reply for each step, or for those before a crash."""


@dataclass(frozen=True)
class Version:
    """The solution's work with other contents in some files."""

    name: str
    files: Mapping[str, bytes] = field(default_factory=dict)
    line: int | None = None
    """Of the change, if there is only one."""
    constants: tuple[float | str, ...] = ()
    """Those beside the change."""
    size: int = 0
    """If it is right on purpose for inputs up to this size."""


def size_of(value: Any) -> float:
    """The greatest length or number in it."""
    if isinstance(value, dict | list | tuple | set):
        return max([len(value), *map(size_of, value.values() if type(value) is dict else value)])
    return value if isinstance(value, int) else len(value) if isinstance(value, str | bytes) else 0


def outcome_text(outcome: Outcome) -> str:
    return "; ".join(reply.text for reply in outcome)


def literal(value: Any) -> str:
    """Like `repr`, but a set has the same order in every process."""
    if isinstance(value, set) and value:
        return f"{{{', '.join(sorted(map(literal, value)))}}}"
    if isinstance(value, dict):
        return f"{{{', '.join(f'{literal(k)}: {literal(v)}' for k, v in value.items())}}}"
    if isinstance(value, list):
        return f"[{', '.join(map(literal, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    return repr(value)


def _output_text(name: str, text: str | None) -> str:
    if name == "status":
        return f"the status {text}" if len(text or "") < 3 else str(text)
    if name in ("stdout", "body"):
        return json.dumps(text.strip(), ensure_ascii=False) if text else ""
    name = name.removeprefix(f"{SCRATCH}/")
    return f"no {name}" if text is None else f"{name} holding {_text(text.encode())}"


def _text(data: bytes) -> str:
    try:
        return repr(data.decode())
    except UnicodeDecodeError:
        return repr(data)
