"""From a script's text to `syntax`, through tree-sitter."""

import re
from collections.abc import Callable, Mapping
from functools import cache
from typing import NamedTuple

import tree_sitter
import tree_sitter_bash
from tree_sitter import Node as Syntax

from seatrial.lint.facts.observations import HOLE, SCRATCH, resolve
from seatrial.lint.facts.shell.syntax import (
    Block,
    Chain,
    If,
    Loop,
    Node,
    Not,
    Pipeline,
    ShellCommand,
    ShellHeredoc,
    children,
    commands_in,
)

_MAX_STATEMENTS = 5_000
_MAX_UNROLLED = 20
_MAX_WORD = 10_000
_VARIABLE = re.compile(r"(?<!\\)\$(?:(\w+)|\{(\w+)(?::?[-=]([^}]*))?\})")
_HEREDOC = re.compile(
    r"""(?ms)((?<!<)<<(-)?[ \t]*['"\\]?(?P<end>\w+)\b[^\n]*\n)(?P<body>.*?)^(?(2)\t*)(?P=end)$"""
)
_SHIELD = "\uf8fe"  # For private use, so in no script.


class ShellScript(NamedTuple):
    body: Block
    error_line: int | None
    """The first line that could not be parsed, or at which a very long script was left."""


def parse_script(
    text: str, folder: str, variables: Mapping[str, str] | None = None, first_line: int = 1
) -> ShellScript:
    text = _HEREDOC.sub(_shielded, text.replace(HOLE, "${_}"))
    root = syntax_of(text.encode(errors="replace"))
    reader = _Reader(folder, dict(variables or {}), first_line)
    try:
        body = reader.block(root.children)
    except RecursionError:
        return ShellScript(Block([]), first_line)
    error = _first_error(root)
    return ShellScript(body, reader.line(error) if error else reader.left_at)


def syntax_of(script: bytes) -> Syntax:
    return _parser().parse(script).root_node


def _shielded(heredoc: re.Match[str]) -> str:
    """Unlike bash, the grammar ends ``<<PY`` at ``PYTHON = 1``, and trips on a first backslash."""
    starts = rf"(?m)^[^\S\n]*(?={heredoc['end']})|\A\s*(?=\\)"
    body = re.sub(starts, rf"\g<0>{_SHIELD}", heredoc["body"])
    return heredoc[1] + body + heredoc[0][heredoc.end("body") - heredoc.start() :]


@cache
def _parser() -> tree_sitter.Parser:
    return tree_sitter.Parser(tree_sitter.Language(tree_sitter_bash.language()))


def _first_error(node: Syntax) -> Syntax | None:
    while node.has_error and not node.is_error and not node.is_missing:
        inner = next((child for child in node.children if child.has_error), None)
        if inner is None:
            break
        node = inner
    return node if node.has_error else None


def _text(node: Syntax | None) -> str:
    return (node.text or b"").decode(errors="replace").replace(_SHIELD, "") if node else ""


class _Reader:
    """Reads statements in order, so each sees the latest value given to a variable."""

    def __init__(self, folder: str, variables: dict[str, str], first_line: int) -> None:
        self._folder, self._variables, self._first_line = folder, variables, first_line
        self._functions: dict[str, Syntax] = {}
        self._inner: list[Node] = []
        self._outputs: dict[str, Node | None] = {}
        """For each variable, the substitution whose output it holds."""
        self._count = 0
        self.left_at: int | None = None

    def line(self, node: Syntax) -> int:
        return node.start_point[0] + self._first_line

    def block(self, nodes: list[Syntax], kind: str = "group") -> Block:
        statements = (node for node in nodes if node.is_named and node.type != "comment")
        return Block([self._statement(node) for node in statements], kind)

    def _statement(self, node: Syntax) -> Node:
        self._count += 1
        if self._count > _MAX_STATEMENTS:
            self.left_at = self.left_at or self.line(node)
            return Block([])
        read = _STATEMENTS.get(node.type)
        return read(self, node) if read else self.block(node.children)

    def _command(self, node: Syntax, words: list[str], inner: list[Node]) -> ShellCommand:
        return ShellCommand(words, self.line(node), _text(node), self._folder, inner=inner)

    def _simple(self, node: Syntax) -> Node:
        outer, self._inner = self._inner, []
        command = self._command(node, [], self._inner)
        for part in [node] if node.type == "variable_assignment" else node.named_children:
            if part.type == "variable_assignment":
                value = part.child_by_field_name("value")
                name = _text(part.child_by_field_name("name"))
                command.variables[name] = self._word(value) if value else ""
                self._outputs[name] = self._printer(value) if value else None
            elif part.type.endswith("_redirect"):
                self._redirect(command, part)
            elif node.type == "command":
                self._add_words(command, part, self._words(part))
        self._inner = outer
        return self._effect(command)

    def _effect(self, command: ShellCommand) -> Node:
        """Apply what a command does to the shell itself."""
        program, *arguments = command.words or [""]
        if not program:
            self._variables |= command.variables
        elif program in ("cd", "pushd") and arguments:
            self._folder = resolve(arguments[-1], self._folder)
        elif program == "trap" and {"EXIT", "0", "ERR"} & set(arguments[1:]):
            handler = _parser().parse(arguments[0].replace(HOLE, "_").encode(errors="replace"))
            outer, self._first_line = self._first_line, command.line
            trap = self.block(handler.root_node.children, "trap")
            self._first_line = outer
            return trap
        elif body := self._functions.pop(program, None):  # Removed meanwhile, lest it recurse.
            self._variables |= {str(n): word for n, word in enumerate(arguments, 1)}
            inlined = Block([*command.inner, self._statement(body)], "function")
            self._functions[program] = body
            return inlined
        return command

    def _test(self, node: Syntax) -> Node:
        def parts_of(part: Syntax) -> list[Syntax]:
            if part.type.endswith("_expression") or part == node:
                return [inner for child in part.children for inner in parts_of(child)]
            return [part]

        outer, self._inner = self._inner, []
        command = self._command(node, ["test"], self._inner)
        for part in parts_of(node)[1:-1]:
            self._add_words(command, part, [self._word(part)])
        self._inner = outer
        return command

    def _add_words(self, command: ShellCommand, node: Syntax, words: list[str]) -> None:
        if words == [HOLE] and command.program == "test" and (printer := self._printer(node)):
            command.printed_by[len(command.words)] = printer
        command.words += words

    def _printer(self, node: Syntax) -> Node | None:
        """The substitution whose output is all of the word that was just read, if there is one."""
        if node.type == "string" and node.named_child_count == 1:
            node = node.named_children[0]
        if node.type == "command_substitution":
            return self._inner[-1]
        variable = _VARIABLE.fullmatch(_text(node)) if node.type.endswith("expansion") else None
        return self._outputs.get(variable[1] or variable[2]) if variable else None

    def _redirected(self, node: Syntax) -> Node:
        written = node.child_by_field_name("body")
        body = self._statement(written) if written else Block([])
        last = body
        while isinstance(last, Chain | Pipeline | Not):
            last = children(last)[-1]
        if not isinstance(last, ShellCommand):
            last = ShellCommand([":"], self.line(node), ":", self._folder)
            body = Block([last, body])
        for redirect in node.children_by_field_name("redirect"):
            self._redirect(last, redirect)
            # The rest of a line that opens a heredoc is parsed as part of the heredoc.
            if right := redirect.child_by_field_name("right"):
                operator = _text(redirect.child_by_field_name("operator"))
                body = Chain(body, operator, self._statement(right))
            for pipeline in (part for part in redirect.children if part.type == "pipeline"):
                body = Pipeline([body, self.block(pipeline.children)])
        return body

    def _redirect(self, command: ShellCommand, node: Syntax) -> None:
        if node.type == "file_redirect":
            target, *more = [*map(self._word, node.children_by_field_name("destination"))] or ["1"]
            command.words += more
            if not target.isdecimal():
                is_write = any(">" in part.type for part in node.children)
                paths = command.writes if is_write else command.reads
                paths.append(resolve(target, self._folder))
        for part in node.children if node.type == "heredoc_redirect" else ():
            if part.type == "file_redirect":
                self._redirect(command, part)
            elif part.type == "heredoc_body":
                is_quoted = re.match(r"<<-?\s*['\"\\]", _text(node))
                text = _text(part) if is_quoted else self._expand(_text(part))
                command.heredoc = ShellHeredoc(" " * part.start_point[1] + text, self.line(part))

    def _chain(self, node: Syntax) -> Node:
        operator = next(part.type for part in node.children if not part.is_named)
        left, *rest = self.block(node.children).nodes
        return Chain(left, operator, rest[0] if rest else Block([]))

    def _if(self, node: Syntax, later: list[Syntax] | None = None) -> Node:
        parts = [part for part in node.children if not part.type.endswith("_clause")]
        clauses = later or [part for part in node.children if part.type.endswith("_clause")]
        split = next((n for n, part in enumerate(parts) if part.type == "then"), 0)
        condition, then = self.block(parts[:split]), self.block(parts[split:])
        if clauses and clauses[0].type == "elif_clause":
            return If(condition, then, self._if(clauses[0], clauses[1:]))
        return If(condition, then, self.block(clauses[0].children if clauses else []))

    def _case(self, node: Syntax) -> Node:
        # One branch is assumed to match.
        test = ShellCommand(["test"], self.line(node), _text(node).partition("\n")[0], self._folder)
        items = [item for item in node.children if item.type == "case_item"]
        bodies = [self.block(item.children) for item in items] or [Block([])]
        result: Node = bodies.pop()
        for body in reversed(bodies):
            result = If(test, body, result)
        return result

    def _for(self, node: Syntax) -> Node:
        values = [
            word for part in node.children_by_field_name("value") for word in self._words(part)
        ]
        bodies: list[Node] = []
        for value in values if 0 < len(values) <= _MAX_UNROLLED else [HOLE]:
            name = _text(node.child_by_field_name("variable"))
            self._variables[name], self._outputs[name] = value.replace("*", HOLE), None
            bodies.append(self.block(node.children_by_field_name("body")))
        return Loop(Block(bodies))

    def _while(self, node: Syntax) -> Node:
        condition = self.block(node.children_by_field_name("condition"))
        return Loop(If(condition, self.block(node.children_by_field_name("body")), Block([])))

    def _subshell(self, node: Syntax) -> Node:
        folder = self._folder
        body, self._folder = self.block(node.children, "subshell"), folder
        return body

    def _define(self, node: Syntax) -> Node:
        if body := node.child_by_field_name("body"):
            self._functions[_text(node.child_by_field_name("name"))] = body
        return Block([])

    def _words(self, node: Syntax) -> list[str]:
        word = self._word(node)
        is_split = _text(node).startswith("$") or "[@]}" in _text(node)
        return word.split() if is_split else [word]

    def _word(self, node: Syntax) -> str:
        text = _text(node)
        if node.type in ("command_substitution", "process_substitution"):
            return self._substitution(node)
        if node.type in ("simple_expansion", "expansion"):
            plain = text.strip().replace("[@]", "")
            value = self._expand(plain) if _VARIABLE.fullmatch(plain) else HOLE
            return text[: text.index("$")] + value if "$" in text else HOLE
        if node.type == "string":
            return self._quoted(node)
        if node.type in ("concatenation", "command_name", "array"):
            gap = " " if node.type == "array" else ""
            return gap.join(map(self._word, node.named_children))[:_MAX_WORD]
        if node.type == "raw_string":
            return text[1:-1]
        return HOLE if node.type == "arithmetic_expansion" else re.sub(r"\\(.)", r"\1", text)

    def _quoted(self, node: Syntax) -> str:
        data, start, parts = node.text or b"", 1, []
        for child in node.named_children:
            if child.type != "string_content":
                parts += [data[start : child.start_byte - node.start_byte].decode(errors="replace")]
                parts += [self._word(child)[:_MAX_WORD]]
                start = child.end_byte - node.start_byte
        parts += [data[start:-1].decode(errors="replace")]
        return re.sub(r'\\(["$`\\])', r"\1", "".join(parts))

    def _substitution(self, node: Syntax) -> str:
        body = self._subshell(node)
        if redirect := node.child_by_field_name("redirect"):  # `$(<file)` is `$(cat <file)`.
            cat = self._command(node, ["cat"], [])
            self._redirect(cat, redirect)
            body = Block([cat], "subshell")
        self._inner.append(body)
        text = _text(node)
        if "dirname" in text and ("$0" in text or "BASH_SOURCE" in text):
            return self._variables.get("0", HOLE).rpartition("/")[0] or HOLE
        programs = [command.program for command in commands_in(body)]
        return SCRATCH if programs == ["mktemp"] else self._folder if programs == ["pwd"] else HOLE

    def _expand(self, text: str) -> str:
        def value(match: re.Match[str]) -> str:
            default = HOLE if match[3] is None else self._expand(match[3].strip("\"'"))
            return self._variables.get(match[1] or match[2], default)

        return _VARIABLE.sub(value, text)


_STATEMENTS: dict[str, Callable[[_Reader, Syntax], Node]] = {
    "command": _Reader._simple,
    "variable_assignment": _Reader._simple,
    "variable_assignments": _Reader._simple,
    "declaration_command": _Reader._simple,
    "test_command": _Reader._test,
    "redirected_statement": _Reader._redirected,
    "list": _Reader._chain,
    "pipeline": lambda reader, node: Pipeline(reader.block(node.children).nodes),
    "negated_command": lambda reader, node: Not(reader.block(node.children)),
    "if_statement": _Reader._if,
    "case_statement": _Reader._case,
    "for_statement": _Reader._for,
    "c_style_for_statement": _Reader._for,
    "while_statement": _Reader._while,
    "subshell": _Reader._subshell,
    "function_definition": _Reader._define,
}
