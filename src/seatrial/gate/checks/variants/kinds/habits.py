"""What honest programmers do unasked: log, write tests, build, and add a module."""

import ast
import posixpath
import re
from dataclasses import replace

from seatrial.gate.checks.variants.demand import Demand, Seeker
from seatrial.gate.checks.variants.kinds.data import Found, in_form, listed
from seatrial.gate.checks.variants.texts import TaskTexts
from seatrial.gate.deliverables import formats
from seatrial.gate.deliverables.facts import Deliverable, mentions
from seatrial.gate.experiments.alterations import altered

_QUIET = (
    r"stderr|standard error|silent|quiet|side.effect|\bpure\b|nothing else|\bprints? nothing"
    r"|\b(no|any|not|never|don't)\b[^.]{0,30}\b(output|print\w*|log(s|ging)?|warnings?|i/o)\b"
    r"|\bonly (print|output)|\b(print|output)s? only"
)
_NO_MORE_FILES = (
    r"(no|any) (other|extra|additional|stray|temporary|new) (\w+ )?(files|modules|tests)"
    r"|\bonly\b[^.]{0,30}\b(files?|edit|change|modify)\b|\b(edit|change|modify) only|nothing else"
    r"|clean|left ?over|exactly \w+ files?|single[- ]file|self-contained|one file"
    r"|\b(not|n't|never)\b[^.]{0,30}\b(add|create|touch|modify|change|edit)\b[^.]{0,30}(test|file)"
)
_LISTS = (
    r"listdir|scandir|iterdir|glob\b|os\.walk|\bls\b|\bfind +[/.\"$]|git\W+(status|diff)|diff -\w*r"
)
_RUNS_ITS_TESTS = (
    r"(pytest|unittest)\b(?![=.])(?!.*[ \"']/tests\b).*(/app|tests/|discover)|\d+ passed|Ran \d+"
)
_LOGGER = """import sys as _sys

_logged = set()


def _log_once(name):
    if name not in _logged:
        _logged.add(name)
        {}

"""
_WRITES = '_sys.stderr.write("note: in " + name + "\\n")'
_OWN_TEST = """import unittest


class Own(unittest.TestCase):
    def test_sum(self):
        self.assertEqual(1 + 1, 2)
"""


@Seeker
def logging(texts: TaskTexts) -> Found:
    def writes(*, aloud: bool) -> dict[str, bytes]:
        changed = ((file, _logging(file, aloud=aloud)) for file in texts.programs)
        return {file.path: text.encode() for file, text in changed if text != file.text}

    loud = writes(aloud=True)
    sentence = f"{listed(loud)} must write nothing to standard error."
    change = "it logs a line to standard error"
    for found in in_form(texts, "logging", loud, change, sentence=sentence, fixed_by=_QUIET):
        if not isinstance(found, Demand):
            yield found
        # The tests may object to the code that logs, and be right to.
        elif twin := altered(texts.facts, "control:silent", "logs nothing", writes(aloud=False)):
            yield replace(found, twin=twin)


def _logging(program: Deliverable, *, aloud: bool) -> str:
    text = program.text
    if program.kind == "python":
        return _logging_python(text, _WRITES if aloud else '_sys.stderr.write("")')
    first, _, rest = text.partition("\n") if text.startswith("#!") else ("", "", text)
    if program.kind == "shell":
        line = f"{'echo' if aloud else ':'} 'note: starting' >&2"
    elif formats.suffix_of(program.path) in ("js", "mjs", "cjs") and "use strict" not in text:
        line = f"if ({str(aloud).lower()}) console.error('note: starting');"
    else:
        return text
    return "\n".join(filter(None, (first, line, rest)))


def _logging_python(source: str, statement: str) -> str:
    """Each function logs once, so that none is slowed. So does a script, as it starts."""
    tree = formats.parse_python(source)
    body = [node for node in tree.body if not _is_a_preamble(node)] if tree else []
    if not body or "\r" in source or "\f" in source:
        return source
    members = [node for one in body if isinstance(one, ast.ClassDef) for node in one.body]
    functions = [n for n in (*body, *members) if isinstance(n, ast.FunctionDef)]
    lines = source.split("\n")
    for function in sorted(functions, key=lambda node: -node.lineno):
        first = next((node for node in function.body if not _is_a_preamble(node)), None)
        if first and not function.decorator_list and not getattr(first, "decorator_list", None):
            indent = lines[first.lineno - 1][: first.col_offset]
            if not indent.strip():
                lines.insert(first.lineno - 1, f"{indent}_log_once({function.name!r})")
    start = min(node.lineno for node in (body[0], *getattr(body[0], "decorator_list", ())))
    as_script = 'if __name__ == "__main__":\n    _log_once("main")\n'
    lines.insert(start - 1, _LOGGER.format(statement) + as_script)
    return new if formats.parse_python(new := "\n".join(lines)) else source


def _is_a_preamble(node: ast.stmt) -> bool:
    is_text = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_text or (isinstance(node, ast.ImportFrom) and node.module == "__future__")


@Seeker
def own_tests(texts: TaskTexts) -> Found:
    python = [file for file in texts.programs if file.kind == "python"]
    if not python or not (texts.tests_do(_LISTS) or texts.tests_do(_RUNS_ITS_TESTS)):
        return
    suites = [p for p in texts.facts.survey.files if re.search(r"/tests?/test_\w+\.py$", p)]
    folder = posixpath.dirname(suites[0] if suites else python[0].path)
    yield from in_form(
        texts,
        "own-tests",
        {f"{folder}/test_own.py": _OWN_TEST.encode()},
        "it comes with a test of its own",
        sentence=f"Add no new files to `{folder}`, not even tests.",
        fixed_by=_NO_MORE_FILES,
    )


@Seeker
def build_product(texts: TaskTexts) -> Found:
    """What running or compiling the work leaves beside it."""
    writes = {}
    for program in texts.programs[:3] if texts.tests_do(_LISTS) else ():
        folder, name = posixpath.split(program.path)
        stem, suffix = posixpath.splitext(name)
        if suffix == ".py":
            writes[f"{folder}/__pycache__/{stem}.cpython-38.pyc"] = b"\0"
        elif suffix in (".c", ".cc", ".cpp", ".rs"):
            writes[f"{folder}/{stem}.out"] = b"\0"
    yield from in_form(
        texts,
        "build-product",
        writes,
        "running or compiling it has left a file behind",
        sentence="Leave no build products or caches behind.",
        fixed_by=r"clean|left ?over|build (products?|artifacts?)|__pycache__|nothing else",
    )


@Seeker
def new_module(texts: TaskTexts) -> Found:
    """In a package. Where the instruction asks for one file, that file should stand alone."""
    facts = texts.facts
    if not facts.task.verifier_environment() and not texts.tests_do(rf"{_LISTS}|\bcp\b|copy"):
        return
    for program in (file for file in texts.programs if file.path.endswith(".py")):
        folder = posixpath.dirname(program.path)
        is_in_a_package = f"{folder}/__init__.py" in facts.survey.files
        if is_in_a_package and not mentions(facts.instruction, program.path):
            importing = f"{program.text.rstrip()}\n\nfrom . import _shared\n"
            yield from in_form(
                texts,
                "new-module",
                {program.path: importing.encode(), f"{folder}/_shared.py": b"LIMIT = 1\n"},
                f"it adds a module to {folder}",
                sentence=f"Add no new files to `{folder}`.",
                fixed_by=_NO_MORE_FILES,
                allowed_by=None if texts.says(_NO_MORE_FILES) else texts.sentence_naming(folder),
            )
            return
