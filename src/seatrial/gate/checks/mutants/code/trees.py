"""The syntax of a program in a language other than Python, from tree-sitter."""

import importlib
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from seatrial.gate.deliverables import formats

if TYPE_CHECKING:
    from tree_sitter import Language, Node

_BY_SUFFIX = {
    **dict.fromkeys(("js", "jsx", "cjs", "mjs"), "javascript"),
    **dict.fromkeys(("cc", "cpp", "cxx", "h", "hpp"), "cpp"),
    **{name: name for name in ("c", "go", "java", "php", "tsx")},
    "rb": "ruby",
    "rs": "rust",
    "ts": "typescript",
}
_BY_INTERPRETER = {"node": "javascript", "nodejs": "javascript", "ruby": "ruby", "php": "php"}
_NAMED_GRAMMARS = {"php": "php", "tsx": "typescript", "typescript": "typescript"}
"""Those that share a package with others, and that package."""
_TEXT = re.compile(r"comment|string|heredoc|regex|char(acter)?_literal|rune_literal|^(jsx_)?text$")
_FUNCTIONS = {"function_definition", "function_declaration", "function_expression", "function_item"}
_FUNCTIONS |= {"method_declaration", "method_definition", "method", "singleton_method"}
_FUNCTIONS |= {"arrow_function", "func_literal", "lambda_expression", "closure_expression"}


def language_of(path: str, data: bytes | None) -> str | None:
    """The name of its grammar, if it has one."""
    kind = formats.kind_of(path, data)
    if kind != "code":
        return "bash" if kind == "shell" else None
    named = (_BY_INTERPRETER.get(word) for word in interpreter_words(data or b""))
    return _BY_SUFFIX.get(formats.suffix_of(path)) or next(filter(None, named), None)


def interpreter_words(data: bytes) -> list[str]:
    shebang = re.match(rb"#!.*", data)
    return re.findall(r"[A-Za-z]+", shebang[0].decode(errors="replace"))[::-1] if shebang else []


@cache
def _grammar(language: str) -> "Language":
    from tree_sitter import Language

    package = importlib.import_module(f"tree_sitter_{_NAMED_GRAMMARS.get(language, language)}")
    function = f"language_{language}" if language in _NAMED_GRAMMARS else "language"
    return Language(getattr(package, function)())


@lru_cache(maxsize=4)
def parse(language: str, data: bytes) -> "Node":
    from tree_sitter import Parser

    return Parser(_grammar(language)).parse(data).root_node


def count_errors(language: str, data: bytes) -> int:
    """A sound program may have some, such as those that its macros cause."""
    nodes = walk(parse(language, data), lambda node: node.has_error)
    return sum(node.is_error or node.is_missing for node in nodes)


def is_text(node: "Node") -> bool:
    """Whether it is a comment or a string of any sort."""
    return node.is_named and bool(_TEXT.search(node.type))


def is_function(node: "Node") -> bool:
    return node.is_named and node.type in _FUNCTIONS


def walk(root: "Node", enters: Callable[["Node"], bool] | None = None) -> Iterator["Node"]:
    """In the order of the text. By default, it does not look inside comments and strings."""
    pending = [root]  # A long chain of sums is too deep for recursion.
    while pending:
        yield (node := pending.pop())
        if enters(node) if enters else not is_text(node):
            pending += reversed(node.children)


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def child(node: "Node", *fields: str) -> "Node | None":
    """The first of these fields that it has."""
    return next(filter(None, map(node.child_by_field_name, fields)), None)


def parent_type(node: "Node") -> str:
    return node.parent.type if node.parent else ""
