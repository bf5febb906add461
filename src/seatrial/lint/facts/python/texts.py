"""Methods of strings and paths."""

import posixpath
import re
from dataclasses import replace

from seatrial.lint.facts.observations import HOLE, SCRATCH, Origin, resolve
from seatrial.lint.facts.python.access import Arguments, file_status, joined, list_folder, open_file
from seatrial.lint.facts.python.trace import Trace
from seatrial.lint.facts.python.values import (
    MAX_ITEMS,
    MAX_TEXT,
    UNKNOWN,
    Data,
    ListValue,
    Text,
    Value,
    data_in,
    elements,
    text_of,
)

_EXISTS = {"exists", "is_file", "is_dir", "is_symlink"}
_WRITES = {"write_text", "write_bytes", "mkdir", "touch", "symlink_to"}


def path_attribute(path: Text, name: str) -> Value:
    folder, base = posixpath.split(path.text.rstrip("/"))
    if name == "parents":
        above = [folder := posixpath.dirname(folder) if n else folder for n in range(4)]
        return ListValue([Text(text, path.place, is_path=True) for text in above])
    if name == "name" and path.text.startswith(SCRATCH):  # That of a temporary file is its path.
        return path
    stem, suffix = posixpath.splitext(base)
    text = {"parent": folder, "name": base, "stem": stem, "suffix": suffix}.get(name)
    return UNKNOWN if text is None else Text(text, path.place, is_path=name == "parent")


def path_method(trace: Trace, path: Text, name: str, arguments: Arguments) -> Value | None:
    first = arguments.get(0)
    if name in _EXISTS:
        return trace.ask(trace.path_fact(path, "exists"))
    if name in _WRITES or name == "write":
        trace.seen.made.add(resolve(path.text, trace.folder))
        trace.give([first])
    elif name in ("read_text", "read_bytes", "open"):
        return open_file(trace, path, arguments.get(0, "mode") if name == "open" else UNKNOWN)
    elif name in ("iterdir", "glob", "rglob"):
        patterns = {"iterdir": "*", "glob": text_of(first), "rglob": f"**/{text_of(first)}"}
        return list_folder(trace, path, "paths", patterns[name])
    elif name in ("stat", "lstat"):
        return file_status(trace, path)
    elif name in ("owner", "group") and path.is_path:
        return Data(Origin("mode", resolve(path.text, trace.folder)), "other", ("owner",))
    elif name in ("joinpath", "with_name"):
        start = path if name == "joinpath" else path_attribute(path, "parent")
        return joined([start, *arguments.positional], arguments.place)
    elif name == "with_suffix":
        return replace(path, text=posixpath.splitext(path.text)[0] + text_of(first))
    elif name in ("resolve", "absolute", "expanduser", "as_posix", "mktemp"):
        return path
    return None


def text_method(text: Text, name: str, arguments: Arguments) -> Value:
    first, words = arguments.get(0), [text_of(value) for value in arguments.positional]
    if name in ("encode", "decode", "lower", "upper", "casefold"):  # Matching ignores case.
        return text
    if name in ("strip", "rstrip", "lstrip"):
        return replace(text, text=getattr(text.text, name)(*words[:1]))
    if name in ("split", "splitlines") and not arguments.keywords and "" not in words:
        parts = text.text.split(words[0] if words else None if name == "split" else "\n")
        return ListValue([replace(text, text=part) for part in parts[:MAX_ITEMS]])
    if name == "format":
        values = iter(words)
        named = {key: text_of(value) for key, value in arguments.keywords.items()}
        filled = re.sub(
            r"\{(\w*)[^{}]*\}", lambda m: named.get(m[1]) or next(values, HOLE), text.text
        )
        return replace(text, text=filled[:MAX_TEXT])
    if name == "join":
        whole = text.text.join(map(text_of, elements(first)))[:MAX_TEXT]
        return data_in(first) or Text(whole, arguments.place)
    if name == "replace" and len(words) == 2 and words[0] and len(words[1]) < 200:
        return replace(text, text=text.text.replace(words[0], words[1])[:MAX_TEXT])
    return UNKNOWN
