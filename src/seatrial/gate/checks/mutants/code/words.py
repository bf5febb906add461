"""Mutations found word by word, in code that has no grammar here, such as SQL."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from seatrial.gate.checks.mutants.mutation import Lines, Mutation

Swaps = dict[str, dict[str, str]]
"""For each kind of mutation, what each word becomes."""

COMPARISONS = {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "=="}
COMPARISONS |= {"===": "!==", "!==": "==="}
FACTORS = {"*": "/", "/": "*"}
CODE: Swaps = {
    "comparison": COMPARISONS,
    "branch": {"&&": "||", "||": "&&", "true": "false", "false": "true"}
    | {"and": "or", "or": "and"},
    "arithmetic": {"+": "-", "-": "+"},
    "factor": FACTORS,
}
SQL: Swaps = {
    "comparison": COMPARISONS | {"=": "<>", "<>": "="},
    "branch": {"and": "OR", "or": "AND", "desc": "ASC", "distinct": "", "left": ""},
    "factor": FACTORS,
}
MAX_PER_LINE = 50
NUMBER = re.compile(rb"(?<![\w.$&{])\d{1,18}(?![\w.>])")

# Without spaces, < and > may be the brackets of a type.
_WORD = rb"(?<=\s)[<>=!&|+*/-]{1,3}(?=\s)|(?<=[\w)\]])([<>=!]=|&&|\|\|)(?=[\w($])|\b[A-Za-z]+\b"
_CODE_WORD = re.compile(_WORD)
_SQL_WORD = re.compile(_WORD + rb"|(?<=[\w)])(<>|[<>=])(?=[\w(:?])")


def edits(lines: Lines, index: int, code: bytes, swaps: Swaps) -> Iterator[Mutation]:
    """``code`` is the line, with all that must not change blanked."""
    return islice(_edits(lines, index, code, swaps), MAX_PER_LINE)


def _edits(lines: Lines, index: int, code: bytes, swaps: Swaps) -> Iterator[Mutation]:
    for token in (_SQL_WORD if swaps is SQL else _CODE_WORD).finditer(code):
        word = token[0].decode().lower() if swaps is SQL else token[0].decode()
        for kind, table in swaps.items():
            if word in table:
                yield lines.edit(kind, index, token.span(), table[word])
    for number in NUMBER.finditer(code):
        yield lines.edit("constant", index, number.span(), str(int(number[0]) + 1))


def blanked(data: bytes, *names: str) -> bytes:
    """With spaces for comments, and underscores for strings, so that positions still match.

    The first of the ``names`` that Pygments knows is the language.
    """
    from pygments.lexers import get_lexer_by_name
    from pygments.token import Comment, String, is_token_subtype
    from pygments.util import ClassNotFound

    for name in (*names, "perl"):  # Its comments and quotes are those of most scripts.
        with suppress(ClassNotFound):
            lexer = get_lexer_by_name(name)
            break
    text, pieces, end = data.decode(errors="surrogateescape"), [], 0
    for start, token, value in lexer.get_tokens_unprocessed(f"{text}\n"):
        is_comment = is_token_subtype(token, Comment)
        if (is_comment or is_token_subtype(token, String)) and start >= end:
            filler = b" " if is_comment else b"_"
            pieces.append(_encoded(text[end:start]))
            end = start + len(value)
            pieces.append(blank(_encoded(text[start:end]), filler))
    return b"".join([*pieces, _encoded(text[end:])])


def blank(data: bytes, filler: bytes) -> bytes:
    return re.sub(rb"[^\r\n]", filler, data)


def _encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")
