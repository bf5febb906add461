"""Telling what kind of file an agent delivers, and when two files say the same thing."""

import ast
import csv
import io
import json
import posixpath
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

from seatrial._util import pysource
from seatrial._util.tree import Entry

PROGRAMS = ("python", "shell", "sql", "code")
"""The kinds of file that are run. ``code`` is any other language."""

_CODE = "c cc cpp cxx cjs cs go h hpp java jl js jsx kt lua mjs php pl r rb rs scala swift ts tsx"
_BY_SUFFIX = {
    **dict.fromkeys(_CODE.split(), "code"),
    "py": "python",
    "sh": "shell",
    "bash": "shell",
    "sql": "sql",
    "json": "json",
    "jsonl": "jsonl",
    "ndjson": "jsonl",
    "csv": "csv",
    "tsv": "csv",
    "yaml": "yaml",
    "yml": "yaml",
}
_HASH_COMMENTS = ("py", "sh", "bash", "rb", "pl", "r", "jl", "yaml", "yml", "")
_MAX_YAML_CHARACTERS = 50_000


def kind_of(path: str, data: bytes | None) -> str:
    """One of `PROGRAMS`, or json, jsonl, csv, yaml, sqlite, text or binary."""
    suffix = suffix_of(path)
    if data is None:
        return "sqlite" if suffix in ("db", "sqlite", "sqlite3") else _BY_SUFFIX.get(suffix, "text")
    if data.startswith(b"SQLite format 3\0"):
        return "sqlite"
    if as_text(data) is None:
        return "binary"
    if shebang := re.match(rb"#!.*", data):
        is_shell = re.search(rb"\b(ba|da)?sh\b", shebang[0])
        return "python" if b"python" in shebang[0] else "shell" if is_shell else "code"
    kind = _BY_SUFFIX.get(suffix, "text")
    return "text" if kind in _PARSERS and parse(kind, data) is None else kind


def code_in(entries: Iterable[Entry]) -> str:
    """The text of the programs among some files."""
    code = (entry for entry in entries if kind_of(entry.path, None) in PROGRAMS)
    return "\n".join(entry.data.decode(errors="replace") for entry in code)


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1][1:].lower()


def comment_mark(path: str) -> str:
    suffix = suffix_of(path)
    return "#" if suffix in _HASH_COMMENTS else "--" if suffix in ("sql", "lua") else "//"


def as_text(data: bytes | None) -> str | None:
    with suppress(UnicodeDecodeError):
        return None if data is None or b"\0" in data else data.decode()
    return None


def parse_python(source: str | bytes) -> ast.Module | None:
    with suppress(SyntaxError):
        return pysource.parse(source)
    return None


def breaks_python(path: str, old: bytes | None, new: bytes | None) -> bool:
    """Whether a change turns Python that parses into Python that does not."""
    if not (old and new) or kind_of(path, old) != "python":
        return False
    return parse_python(new) is None and parse_python(old) is not None


def delimiter_of(text: str) -> str:
    return max(",\t;|", key=text.partition("\n")[0].count)


def _parse_yaml(text: str) -> Any:
    """Long YAML is slow to read, and an alias can loop or explode. Both are left as text."""
    import yaml

    with suppress(yaml.YAMLError):
        if len(text) <= _MAX_YAML_CHARACTERS and not any(
            isinstance(token, yaml.AliasToken) for token in yaml.scan(text)
        ):
            return yaml.safe_load(text)
    return None


_PARSERS: dict[str, Callable[[str], Any]] = {
    "json": json.loads,
    "jsonl": lambda text: [json.loads(line) for line in text.split("\n") if line.strip()],
    "csv": lambda text: [
        r for r in csv.reader(io.StringIO(text), delimiter=delimiter_of(text)) if r
    ],
    "yaml": _parse_yaml,
}


def parse(kind: str, data: bytes) -> Any:
    """The value in a data file, or None if it has none."""
    with suppress(ValueError, csv.Error, RecursionError):
        return _PARSERS[kind](data.decode())
    return None


def map_values(document: Any, change: Callable[[Any], Any]) -> Any:
    """The same keys and rows, with each plain value changed."""
    if isinstance(document, dict):
        return {key: map_values(item, change) for key, item in document.items()}
    if isinstance(document, list):
        return [map_values(item, change) for item in document]
    return change(document)


def meaning(path: str, data: bytes | None) -> object:
    """A value that is equal for two files which differ only in layout or comments."""
    kind, text = kind_of(path, data), as_text(data)
    if data is None or text is None:
        return data
    if kind in _PARSERS:
        value = parse(kind, data)
        # YAML's keys may be of any type, which JSON can neither sort nor write.
        return repr(value) if kind == "yaml" else json.dumps(value, sort_keys=True)
    if kind == "python" and (tree := parse_python(data)):
        for node in ast.walk(tree):
            if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
                node.value = ast.Constant("")  # A docstring.
        with suppress(RecursionError, ValueError):
            return ast.dump(tree)
    lines = [line.strip() for line in text.split("\n") if line.strip()]
    is_code = kind in PROGRAMS
    return tuple(line for line in lines if not (is_code and line.startswith(comment_mark(path))))
