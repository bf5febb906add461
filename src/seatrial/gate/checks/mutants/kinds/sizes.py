"""Where the instruction says how large an input can be, a program that handles only small ones."""

import ast
import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from seatrial.gate.checks.mutants.code import python, trees
from seatrial.gate.checks.mutants.code.trees import child
from seatrial.gate.checks.mutants.mutation import Lines, Mutation, Splice, mutator
from seatrial.gate.deliverables.facts import TaskFacts

if TYPE_CHECKING:
    from tree_sitter import Node

KIND = "small inputs"

_SMALLEST, _LARGEST = 20, 10**7
_FIGURE = (
    r"(?:(?P<times>\d)\s*[*x\u00d7\u00b7]\s*(?=10))?(?P<base>\d{1,9}(?:[,_]\d{3}){0,3})"
    r"(?:(?:\^|\*\*)\{?(?P<power>\d\d?)\}?|e(?P<zeros>\d)"
    r"|\s(?P<word>thousand|million))?(?![\w^]|\.\d)"
)
_THINGS = (
    "items|elements|entries|integers|numbers|values|pairs|points|rows|lines|records|words|strings"
    "|characters|nodes|vertices|edges|queries|events|intervals|operations|samples|tokens|keys"
)
_COUNTED = re.compile(
    rf"(?i)\b(?:up to|at most|as many as|no more than)\s+{_FIGURE}"
    rf"\s+(?:`[^`]*`\s+|\w+\s+)?(?:{_THINGS})\b"
)
_BOUNDED = re.compile(
    rf"(?i)(?<![\w.])(?P<name>[nmq]|len\(\w+\)|\w+\.length)`?\s*"
    rf"(?:<=|\u2264|\\leq?|(?:is |can be )?(?:at most|up to))\s*{_FIGURE}"
)
_ABOUT_OUTPUT = re.compile(r"(?i)\b(print|return|output|write|show|keep|use)s?\s+(\S+\s+){0,2}$")
_LOOPS = {"for_statement", "for_in_statement", "for_range_loop", "enhanced_for_statement"}
_LOOPS |= {"while_statement", "for_expression", "while_expression", "c_style_for_statement"}
_COUNTERS = {
    **dict.fromkeys(("javascript", "typescript", "tsx"), "let NAME = 0;"),
    **dict.fromkeys(("c", "cpp", "java"), "long NAME = 0;"),
    "go": "NAME := 0;",
    "rust": "let mut NAME = 0;",
}


class Size(NamedTuple):
    most: int
    name: str

    @property
    def small(self) -> int:
        """So far below the bound that tests which try a large input at all go past it."""
        return self.most // 10 if self.most >= 1_000 else self.most // 2


@mutator("sizes")
def handle_only_small_inputs(facts: TaskFacts) -> Iterator[Mutation]:
    """One change limits every place in a file, since it is not known which the size is about."""
    if not (size := min(stated_sizes(facts.instruction), default=None)):
        return
    for file in (file for file in facts.programs if file.text):
        lines, splices = Lines(file), []
        if tree := python.tree_of(file):
            splices = list(_guards(tree, lines, size, facts.instruction))
            splices = splices or list(_python_loops(tree, lines, size.small))
        elif language := trees.language_of(file.path, file.after):
            root = trees.parse(language, file.text.encode())
            splices = list(_loops(root, lines, language, size.small))
        if splices:
            what = f"it handles sizes up to {size.small:,}, and the instruction says {size.most:,}"
            yield lines.rewrite(KIND, what, splices, str(size.small))


def stated_sizes(instruction: str) -> Iterator[Size]:
    for found in (*_COUNTED.finditer(instruction), *_BOUNDED.finditer(instruction)):
        most = int(re.sub("[,_]", "", found["base"])) ** int(found["power"] or 1)
        most *= int(found["times"] or 1) * 10 ** int(found["zeros"] or 0)
        most *= {"thousand": 10**3, "million": 10**6}.get((found["word"] or "").lower(), 1)
        is_of_output = _ABOUT_OUTPUT.search(instruction[: found.start()][-60:])
        if _SMALLEST <= most <= _LARGEST and not is_of_output:
            yield Size(most, found.groupdict().get("name", ""))


def _guards(tree: ast.Module, lines: Lines, size: Size, instruction: str) -> Iterator[Splice]:
    """Each function that the instruction names refuses a large argument."""
    for function in python.written_functions(tree, lines):
        arguments = [one.arg for one in (*function.args.posonlyargs, *function.args.args)]
        first = function.body[0 if ast.get_docstring(function) is None else 1 % len(function.body)]
        indent = python.indent_of(first, lines)
        if not (arguments and indent and function in tree.body):
            continue
        if python.is_named(function.name, instruction):
            is_long = f'hasattr(v, "__len__") and len(v) > {size.small}'
            test = f"any({is_long} for v in [{', '.join(arguments)}])"
            if size.name.lower() in arguments:
                test = f"{size.name.lower()} > {size.small}"
            top = lines.offsets[first.lineno - 1]
            yield top, top, f'{indent}if {test}: raise RuntimeError("too large")\n'


def _python_loops(tree: ast.Module, lines: Lines, most: int) -> Iterator[Splice]:
    loops = (node for node in ast.walk(tree) if isinstance(node, ast.For | ast.comprehension))
    for items in (loop.iter for loop in loops if not getattr(loop, "is_async", False)):
        is_fixed = isinstance(items, ast.Tuple | ast.List | ast.Constant)
        if items.lineno - 1 in lines.written and not is_fixed:
            start, end = python.span_of(items, lines)
            yield start, start, '__import__("itertools").islice(('
            yield end, end, f"), {most})"


def _loops(root: "Node", lines: Lines, language: str, most: int) -> Iterator[Splice]:
    """Each stops after so many rounds."""
    loops = (node for node in trees.walk(root) if node.type in _LOOPS)
    written = (loop for loop in loops if lines.place(loop.start_byte)[0] in lines.written)
    for number, loop in enumerate(written, 1):
        name, body = f"rounds_{number}", child(loop, "body")
        if body and language == "bash" and body.type == "do_group":
            start = body.children[0].end_byte
            yield (
                start,
                start,
                f' {name}=$((${{{name}:-0}} + 1)); [ "${name}" -le {most} ] || break;',
            )
        elif body and language in _COUNTERS and _can_stop(loop, body):
            counter = _COUNTERS[language].replace("NAME", name)
            yield loop.start_byte, loop.start_byte, f"{{ {counter} "
            guard = f"{{ {name} += 1; if ({name} > {most}) {{ break; }}; "
            yield body.start_byte, body.start_byte, guard
            yield body.end_byte, body.end_byte, " } }"


def _can_stop(loop: "Node", body: "Node") -> bool:
    """A compiler may rely on an endless loop never ending, and a label must touch its loop."""
    head = (loop.text or b"")[: body.start_byte - loop.start_byte]
    is_endless = re.fullmatch(rb"(while\(true\)|for\(;;\)|for)", re.sub(rb"\s", b"", head))
    return not is_endless and trees.parent_type(loop) != "labeled_statement"
