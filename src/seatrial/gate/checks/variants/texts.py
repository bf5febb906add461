"""Three texts side by side: what the agent can see, what the solution brings, and the tests."""

import ast
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts
from seatrial.gate.experiments.afresh import solution_files
from seatrial.lint.catalogue import all_rules
from seatrial.lint.facts.stage import Stage, read_stages
from seatrial.lint.rule import Hit
from seatrial.task import StepFolder

QUOTED = re.compile(r'"((?:[^"\\\n]|\\.)*)"|\'((?:[^\'\\\n]|\\.)*)\'')

_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n|\n\s*(?:[-*#]+|\d+\.)\s")
_MAX_BYTES = 500_000
_COMPARES = re.compile(r"assert|raises|warns|search|match|find|with$|count|compile|check|expect")
_GREP = re.compile(r"\bgrep(?: +-\w+)* +([A-Za-z][\w.-]+)|\s==? +([A-Za-z][\w-]+) +\]")


@dataclass(frozen=True, eq=False)
class TaskTexts:
    facts: TaskFacts
    _hits: dict[str, list[Hit]] = field(default_factory=dict)

    @cached_property
    def stage(self) -> Stage:
        """Lint's reading of the same files."""
        task = self.facts.task
        step = task.step.name if isinstance(task, StepFolder) else None
        return next(s for s in read_stages(task.path) if (s.step and s.step.name) == step)

    def suspects(self, rule: str) -> list[Hit]:
        if rule not in self._hits:
            self._hits[rule] = []
            with suppress(Exception):  # Lint reports a rule that fails.
                self._hits[rule] = list(all_rules()[rule].check(self.stage))
        return self._hits[rule]

    def says(self, pattern: str) -> str | None:
        return sentence_that(pattern, self.facts.instruction)

    def sentence_naming(self, name: str) -> str | None:
        return self.says(whole_word(name))

    def sets_off(self, name: str) -> bool:
        """Whether the instruction gives a word as a name, and does not just happen to use it."""
        word = re.escape(name)
        as_name = rf"[`\"'*/=]{word}(?!\w)|\b(named?|called):? {word}\b"
        blocks = " ".join(p.text for p in self.stage.told.pieces if p.kind == "code")
        return bool(self.says(as_name) or re.search(whole_word(name), blocks))

    @cached_property
    def starter(self) -> str:
        """The names and contents of the files that the agent starts with, in lower case."""
        survey = self.facts.survey
        contents = [entry.data for entry in survey.files.values()]
        contents += [excerpt.data for excerpt in survey.excerpts.values()]
        contents += [change.before or b"" for change in survey.changes]
        texts = [data.decode(errors="replace") for data in contents]
        names = [*survey.files, *survey.unread, *survey.variables, *survey.variables.values()]
        return "\n".join([*names, *texts]).lower()

    def in_starter(self, text: str) -> bool:
        return _has(self.starter, text.lower())

    def shows(self, text: str) -> bool:
        """Whether the agent can read it anywhere, in any letter case."""
        return _has(self.stage.told.text.lower(), text.lower()) or self.in_starter(text)

    @cached_property
    def work(self) -> list[Deliverable]:
        """The deliverables that are text, and are known whole."""
        return [file for file in self.facts.written if file.text and not file.excerpt]

    @cached_property
    def programs(self) -> list[Deliverable]:
        return [file for file in self.work if file.is_program]

    @cached_property
    def solution(self) -> dict[str, str]:
        files = solution_files(self.facts).items()
        return {path: text for path, data in files if (text := formats.as_text(data))}

    def solution_has(self, text: str) -> bool:
        """Whether the solution spells it out, and so did not work it out or get it from a tool."""
        return any(_has(source, text) for source in self.solution.values())

    @cached_property
    def tests(self) -> dict[str, str]:
        """By their names in the task's folder."""
        small = (entry for entry in self.facts.tests if len(entry.data) < _MAX_BYTES)
        named = ((self.facts.task.source(f"tests/{e.path}"), e.data) for e in small)
        return {name: text for name, data in named if (text := formats.as_text(data))}

    def tests_have(self, text: str) -> bool:
        return any(_has(source, text) for source in self._used)

    def tests_do(self, pattern: str) -> bool:
        return bool(re.search(pattern, self.facts.tests_text))

    @cached_property
    def expected(self) -> list[str]:
        """The literals with which the tests may compare something."""
        found: list[str] = []
        for name, text in self.tests.items():
            if tree := name.endswith(".py") and formats.parse_python(text):
                found += _compared(tree)
            else:
                code = re.sub(r"(?m)^\s*#.*|\becho\s+(\"[^\"$]*\"|'[^']*')", "", text)
                found += [a or b for a, b in (*QUOTED.findall(code), *_GREP.findall(code))]
                # A script quotes its inline programs, which have quotes of their own.
                found += re.findall(r"[\"']([\w :.-]+)[\"']", code)
        return list(dict.fromkeys(filter(None, found)))

    @cached_property
    def _used(self) -> list[str]:
        """The tests, less their comments and their own variables."""
        used = []
        for name, text in self.tests.items():
            tree = formats.parse_python(text) if name.endswith(".py") else None
            used.append("\n".join(_foreign(tree)) if tree else re.sub(r"(?m)^\s*#.*", "", text))
        return used


def sentence_that(pattern: str, instruction: str) -> str | None:
    sentences = (" ".join(text.split()) for text in _SENTENCE_END.split(instruction))
    return next((text for text in sentences if re.search(pattern, text, re.IGNORECASE)), None)


def whole_word(text: str) -> str:
    """A pattern for it, which also finds it after an escape such as ``\\n``."""
    before = r"(?:(?<!\w)|(?<=\\[nt]))" if re.match(r"\w", text) else ""
    return before + re.escape(text) + (r"(?!\w)" if re.search(r"\w\Z", text) else "")


def _has(text: str, part: str) -> bool:
    start = text.find(part)
    return start >= 0 and bool(re.compile(whole_word(part)).search(text, start))


def _foreign(tree: ast.Module) -> Iterator[str]:
    """The strings, and the names that may be another module's."""
    prose: set[ast.AST] = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    messages = (node.msg for node in ast.walk(tree) if isinstance(node, ast.Assert) and node.msg)
    prose |= {part for message in messages for part in ast.walk(message)}
    has_star = any(isinstance(node, ast.alias) and node.name == "*" for node in ast.walk(tree))
    for node in ast.walk(tree):
        match node:
            case ast.Constant(value=str(text)) if node not in prose:
                yield text
            case ast.Constant(value=bytes(data)):
                yield data.decode(errors="replace")
            case ast.Attribute(ast.Name(module)) if module in sys.stdlib_module_names:
                pass
            case ast.Attribute(attr=name) | ast.alias(name=name) | ast.keyword(arg=str(name)):
                yield name
            case ast.ImportFrom(module=str(name)):
                yield name
            case ast.Name(id=name) if has_star:
                yield name


def _compared(tree: ast.Module) -> Iterator[str]:
    """Not docstrings, keys, the messages of assertions, or what is handed to other functions."""
    aside: set[ast.AST] = set()
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr):
            aside.add(node.value)
        elif isinstance(node, ast.Assert) and node.msg:
            aside.update(ast.walk(node.msg))
        elif isinstance(node, ast.Subscript):
            aside.add(node.slice)
        elif isinstance(node, ast.Call):
            name = getattr(node.func, "attr", getattr(node.func, "id", ""))
            if not _COMPARES.search(name):
                aside.update([*node.args, *(keyword.value for keyword in node.keywords)])
        elif isinstance(node, ast.Constant) and node not in aside:
            value = node.value
            if isinstance(value, str | bytes):
                yield value if isinstance(value, str) else value.decode(errors="replace")
