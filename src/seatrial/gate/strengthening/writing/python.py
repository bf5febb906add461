"""New tests in Python, for pytest or for unittest."""

import ast
import builtins
import inspect
import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from textwrap import indent
from typing import Any

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import TaskFacts
from seatrial.gate.strengthening.comparisons import Comparison
from seatrial.gate.strengthening.states import StateTest
from seatrial.gate.strengthening.writing import parts
from seatrial.gate.strengthening.writing.parts import Item
from seatrial.gate.witnesses.alike import is_alike, meaning_of, value_of
from seatrial.gate.witnesses.likeness import LEAST_TOLERANCE, Likeness, truth_of
from seatrial.gate.witnesses.report import Report
from seatrial.gate.witnesses.search import Choice
from seatrial.gate.witnesses.session import ADDED_MARK, label_of
from seatrial.gate.witnesses.uses import Call, Command, Reply, Request, literal
from seatrial.results import bucket

_LOADERS = ("spec_from_file_location", "import_module", "run_path", "__import__", "exec")
_MAIN = re.compile(r"(?m)^if __name__ ==")
_WIDTH = 90


@dataclass(frozen=True)
class PythonWriter:
    facts: TaskFacts
    report: Report
    is_unittest: bool

    def can_write(self, item: Item) -> bool:
        if not isinstance(item, Choice):
            return True
        form, last = item.probe.use.form, item.probe.expected[-1]
        if isinstance(form, Command):  # Its standard input travels as text.
            return formats.as_text(form.filled(item.probe.use.steps[0].values)[1]) is not None
        if not isinstance(form, Call):
            return True
        is_plain = last.kind != "object" or self._likeness(item).by_truth
        needs_objects = len(item.probe.use.steps) > 1 or last.kind == "object"
        return is_plain and (self._is_imported(form) or not needs_objects)

    def added_to(self, text: str, items: Sequence[Item]) -> str:
        """The file with these tests at its end, or before it runs itself."""
        bodies = {
            _unused(f"test_more_{subject}", text): list(self._body(alike, text))
            for subject, alike in bucket(items, parts.subject_of).items()
        }
        own = "self" if self.is_unittest else ""
        tests = [f"def {name}({own}):\n{_block(lines)}" for name, lines in bodies.items()]
        if self.is_unittest:
            owner = f"class {_unused('MoreTests', text)}(unittest.TestCase):"
            tests = [f"{owner}\n{indent(chr(10).join(tests), '    ')}"]
        pieces = [*self._helpers("".join(tests), text), *tests]
        code = "\n\n".join(pieces)
        modules = ("json", "math", "re", "sys", "pytest", "unittest")
        imports = [
            n for n in modules if _uses(code, n) and not re.search(rf"(?m)^import {n}$", text)
        ]
        head = [] if ADDED_MARK in text else [f"# {ADDED_MARK}"]
        head += [f"import {name}" for name in imports]
        block = ("\n".join(head) + ("\n\n\n" if imports else "\n") if head else "") + code
        main = [*_MAIN.finditer(text)]
        at = main[-1].start() if main else len(text)
        return f"{text[:at].rstrip()}\n\n\n{block}".lstrip() + (f"\n\n{text[at:]}" if main else "")

    def _body(self, items: Sequence[Item], text: str) -> Iterator[str]:
        first = items[0]
        if isinstance(first, StateTest):
            for one in (one for one in items if isinstance(one, StateTest)):
                yield _call("check_state", [repr(one.text), repr(one.condition)])
            return
        if isinstance(first, Comparison):
            yield from self._comparisons([one for one in items if isinstance(one, Comparison)])
            return
        form = first.probe.use.form
        if isinstance(form, Call):
            yield from self._access(form, text)
        elif builds := self.report.builds:
            yield f"build_program({', '.join(repr((b.folder, list(b.words))) for b in builds)})"
        for choice in (one for one in items if isinstance(one, Choice)):
            use = choice.probe.use
            if not isinstance(use.form, Call) or len(use.steps) > 1:
                yield f"# {label_of(use)}"
            if isinstance(use.form, Call):
                yield from self._calls(choice)
            else:
                yield self._command(choice) if type(use.form) is Command else self._service(choice)

    def _access(self, form: Call, text: str) -> Iterator[str]:
        """As the tests do it, since code that they keep out of their process must stay out."""
        tree = formats.parse_python(text)
        names = [
            alias.asname or alias.name
            for node in (tree.body if tree else ())
            if isinstance(node, ast.ImportFrom) and node.module == form.module
            for alias in node.names
        ]
        if not self._is_imported(form):
            yield f"{form.name} = in_a_child({form.path!r}, {form.name!r})"
        elif not {form.name, "*"} & set(names):
            is_in_a_package = f"/{form.module.replace('.', '/')}" in form.path
            module = form.module if is_in_a_package else form.module.replace(".", "_")
            yield f"{form.name} = load_module({form.path!r}, {module!r}).{form.name}"

    def _is_imported(self, form: Call) -> bool:
        names = {posixpath.splitext(part)[0] for part in form.path.split("/")[2:]} | {form.module}
        for node in self.facts.nodes_of_tests():
            match node:
                case ast.ImportFrom(module=str(name)) | ast.alias(name=name):
                    if name in names or name.partition(".")[0] in names:
                        return True
                case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if (
                    name in _LOADERS
                ):
                    return True
        return False

    def _calls(self, choice: Choice) -> Iterator[str]:
        use, likeness = choice.probe.use, self._likeness(choice)
        for number, (step, reply) in enumerate(zip(use.steps, choice.probe.expected, strict=False)):
            call = ("made" if number else "") + step.form.show(step.values)
            if reply.is_error:
                kind = reply.value if hasattr(builtins, str(reply.value)) else "Exception"
                raises = "self.assertRaises" if self.is_unittest else "pytest.raises"
                yield f"with {raises}({kind}):"
                yield f"    {call}"
            elif len(use.steps) > 1 and not number:
                yield f"made = {call}"
            elif likeness.by_truth:
                yield self._assert(call if truth_of(reply) else f"not {call}")
            elif number and reply == Reply("value") and self._answers_none(step.form.subject):
                yield self._assert(f"{call} is None")
            elif number and (reply.kind == "object" or reply == Reply("value")):
                yield call
            else:
                yield self._equal(call, reply.value, likeness)

    def _answers_none(self, method: str) -> bool:
        """Whether None is its answer, and not only what comes of returning nothing."""
        call = rf"\.{method}\(.*\) (is|==) None|assertIsNone\(.*\.{method}\("
        is_stated = re.search(rf"\b{method}\b[^.\n]*\bNone\b", self.facts.instruction)
        return bool(is_stated or re.search(call, self.facts.tests_text))

    def _command(self, choice: Choice) -> str:
        [step] = choice.probe.use.steps
        form, likeness = step.form, self._likeness(choice)
        assert isinstance(form, Command)
        words, stdin, files = form.filled(step.values)
        texts = {path: formats.as_text(data) or data for path, data in files.items()}
        gives = dict(parts.outputs_to_compare(choice, 0, likeness))
        given = {"stdin": stdin.decode(), "files": texts, "gives": gives}
        named = [f"{name}={value!r}" for name, value in given.items() if value]
        if status := parts.status_of(choice, 0):
            named.append(f"status={status if likeness.has_statuses else None}")
        line = _words(parts.command_line(form.launch, words))
        return _call(
            "check_program", [repr(form.launch.folder), line, *named, *_looseness(likeness)]
        )

    def _service(self, choice: Choice) -> str:
        form, likeness, rows = choice.probe.use.form, self._likeness(choice), []
        assert isinstance(form, Request)
        for number, step in enumerate(choice.probe.use.steps):
            assert isinstance(step.form, Request)
            target, body = step.form.filled(step.values)
            expected = dict(parts.outputs_to_compare(choice, number, likeness)).get("body")
            sent = (step.form.method, target, dict(step.form.headers), body)
            rows.append(f"{(*sent, parts.status_of(choice, number), expected)!r},")
        words = [] if form.is_left_running else parts.command_line(form.launch, form.launch.words)
        start = [repr(form.launch.folder), _words(words), str(form.port)]
        return _call("check_service", [*start, f"[\n{_block(rows)}]", *_looseness(likeness)])

    def _comparisons(self, comparisons: Sequence[Comparison]) -> Iterator[str]:
        for (path, reader), alike in bucket(comparisons, lambda c: (c.path, c.reader)).items():
            yield f"data = read_{reader}_of({path!r})"
            for one in alike:
                got = "data" + "".join(f"[{key!r}]" for key in one.keys)
                if one.columns:
                    cells = ", ".join(f"row[{name!r}]" for name in one.columns)
                    got = f"[[{cells}] for row in {got}]"
                if reader == "text":
                    pair = ["meaning_of(data)", f"meaning_of({one.expected!r})"]
                    yield self._assert(_call("is_alike", [*pair, *_looseness(one.likeness)]))
                else:
                    got = f"data.count({one.keys[0]!r})" if reader == "line" else got
                    yield self._equal(got, one.expected, one.likeness, is_data=True)

    def _equal(self, got: str, expected: Any, likeness: Likeness, *, is_data: bool = False) -> str:
        converts = is_data or re.search(r"\b(list|tuple|set)\(|json", self.facts.tests_text)
        is_a_collection = isinstance(expected, list | tuple | set | dict)
        is_inexact = likeness.stated or _has_floats(expected)
        if is_inexact or (is_a_collection and (converts or not likeness.ordered)):
            return self._assert(_call("is_alike", [got, literal(expected), *_looseness(likeness)]))
        if self.is_unittest:
            return f"self.assertEqual({got}, {literal(expected)})"
        return f"assert {got} == {literal(expected)}"

    def _assert(self, condition: str) -> str:
        return f"self.assertTrue({condition})" if self.is_unittest else f"assert {condition}"

    def _likeness(self, choice: Choice) -> Likeness:
        return self.report.likenesses[choice.probe.use.subject]

    def _helpers(self, code: str, text: str) -> list[str]:
        """Those that the code needs, and that the file does not have."""
        helpers = next((e.data for e in self.facts.tests if e.path == "verifier_helpers.py"), b"")
        sources = dict(_helper_sources())
        if b"\ndef run(" in helpers and b"\ndef background(" in helpers:
            for name in ("run_command", "start_service"):
                sources[name] = sources[f"{name}_confined"].replace("_confined", "")
        needed: dict[str, str] = {}
        while new := [n for n in sources if n not in needed and _calls(code, needed, n)]:
            needed |= {name: sources[name] for name in new}
        return [source for name, source in sources.items() if name in needed and source not in text]


@cache
def _helper_sources() -> dict[str, str]:
    text = (Path(__file__).parent / "helpers.py.in").read_text()
    shared = [inspect.getsource(one) for one in (is_alike, meaning_of, value_of)]
    sources = [*shared, *(f"{part.strip()}\n" for part in re.split(r"\n\n\n(?=def )", text))]
    return {source[4 : source.index("(")]: source for source in sources}


def _calls(code: str, helpers: dict[str, str], name: str) -> bool:
    return bool(re.search(rf"\b{name}[(,]", "".join([code, *helpers.values()])))


def _uses(code: str, module: str) -> bool:
    """Outside any function that imports it for itself."""
    pieces = re.split(r"(?m)^(?=def |class )", code)
    own = re.compile(rf"\bimport [\w., ]*\b{module}\b")
    return any(
        re.search(rf"(?<![\w./]){module}\.\w", one) and not own.search(one) for one in pieces
    )


def _words(words: Sequence[str]) -> str:
    """The tests' own Python stands for the one that was recorded, whose path may not last."""
    is_python = re.compile(r"/.*/python[\d.]*").fullmatch
    return f"[{', '.join('sys.executable' if is_python(w) else repr(w) for w in words)}]"


def _looseness(likeness: Likeness) -> list[str]:
    named = [f"tolerance={likeness.tolerance:g}"] if likeness.tolerance > LEAST_TOLERANCE else []
    if likeness.stated:
        named = ["tolerance=({:g}, {:g})".format(*likeness.stated)]
    return named if likeness.ordered else [*named, "ordered=False"]


def _call(name: str, arguments: Sequence[str]) -> str:
    line = f"{name}({', '.join(arguments)})"
    is_short = len(line) <= _WIDTH and "\n" not in line
    return line if is_short else f"{name}(\n{_block([f'{one},' for one in arguments])})"


def _block(lines: Sequence[str]) -> str:
    return "".join(f"    {row}\n" for line in lines for row in line.split("\n"))


def _unused(name: str, text: str) -> str:
    names = (name if number == 1 else f"{name}_{number}" for number in range(1, len(text) + 2))
    return next(one for one in names if not re.search(rf"\b{one}\b", text))


def _has_floats(value: Any) -> bool:
    if isinstance(value, dict | list | tuple | set):
        return any(map(_has_floats, value.values() if isinstance(value, dict) else value))
    return isinstance(value, float)
