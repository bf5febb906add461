"""The other forms that correct work can take."""

import json
import posixpath
import re
from functools import partial
from typing import Any

from seatrial.gate.checks.variants.local_names import rename_locals
from seatrial.gate.checks.variants.variant import EXACT, Variant, Writes, in_each_file
from seatrial.gate.deliverables import formats, layouts
from seatrial.gate.deliverables.facts import Deliverable, TaskFacts

_NEWLINE = b"\n"


def _reversed_keys(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _reversed_keys(value[key]) for key in reversed(value)}
    return [_reversed_keys(item) for item in value] if isinstance(value, list) else value


def _key_order(deliverable: Deliverable) -> bytes | None:
    kind, data = deliverable.kind, deliverable.text.encode()
    if kind not in ("json", "jsonl", "yaml"):
        return None
    value = formats.parse(kind, data)
    is_changed = repr(_reversed_keys(value)) != repr(value)
    return layouts.writer_like(kind, data)(_reversed_keys(value)) if is_changed else None


def _whitespace(deliverable: Deliverable) -> bytes | None:
    text = deliverable.text
    ending, dump = text[len(text.rstrip()) :], partial(json.dumps, ensure_ascii=text.isascii())
    if deliverable.kind == "json":
        indent = None if "\n" in text.strip() else 2
        return layouts.as_bytes(dump(json.loads(text), indent=indent) + ending)
    if deliverable.kind == "jsonl":
        separators = (",", ":") if '": ' in text else None
        rows = (dump(row, separators=separators) for row in formats.parse("jsonl", text.encode()))
        return layouts.as_bytes(("\r\n" if "\r\n" in text else "\n").join(rows) + ending)
    return f"{text.rstrip()}\n\n\n".encode() if deliverable.is_program else None


def _final_newline(deliverable: Deliverable) -> bytes | None:
    text = deliverable.text
    if deliverable.before is not None or deliverable.is_program:
        return None  # An edit should leave the rest of a file as it was.
    if text.endswith("\n") and not _is_a_result(deliverable):
        return None
    other = text.removesuffix("\n").removesuffix("\r") if text.endswith("\n") else f"{text}\n"
    return other.encode()


def _is_a_result(deliverable: Deliverable) -> bool:
    """As opposed to a file that some tool reads by the line, such as a crontab."""
    return not re.search(
        r"^/(etc|var/spool)/|/\.|\.(conf|cfg|ini|cron|pem|key|crt|patch|diff|service|sha\d*|md5|sum)$|SUMS$",
        deliverable.path,
    )


def _newline_sentence(facts: TaskFacts, writes: Writes) -> str:
    return " ".join(
        f"`{path}` must {'not ' if data.endswith(_NEWLINE) else ''}end with a newline."
        for path, data in list(writes.items())[:3]
    )


def _key_order_sentence(facts: TaskFacts, writes: Writes) -> str:
    file = next(file for file in facts.written if file.path in writes)
    value = formats.parse(file.kind, file.text.encode())
    record = value[0] if isinstance(value, list) else value
    keys = list(map(str, record)) if isinstance(record, dict) else []
    if keys == sorted(keys):
        return f"The keys in `{file.path}` must be sorted."
    # Keys that the instruction lacks may be the answer.
    is_told = all(key in facts.instruction for key in keys)
    return f"Write the keys of `{file.path}` in this order: {', '.join(keys)}." if is_told else ""


def _layout_sentence(facts: TaskFacts, writes: Writes) -> str:
    file = next(file for file in facts.written if file.path in writes)
    if file.is_program:
        return f"Leave no blank lines at the end of `{file.path}`."
    if indent := re.search(r"\n( +)", file.text):
        return f"Indent `{file.path}` by {len(indent[1])} spaces."
    spaces = "one space" if '": ' in file.text else "no spaces"
    return f"Do not indent `{file.path}`, and put {spaces} after each colon and comma."


def _comments(deliverable: Deliverable) -> bytes | None:
    if not deliverable.is_program and deliverable.kind != "yaml":
        return None
    mark = (
        "#" if deliverable.kind in ("python", "shell") else formats.comment_mark(deliverable.path)
    )
    if deliverable.kind == "code" and formats.suffix_of(deliverable.path) in ("", "php"):
        return None
    return f"{deliverable.text.rstrip()}\n{mark} The end of the file.\n".encode()


def _locals(deliverable: Deliverable) -> bytes | None:
    return rename_locals(deliverable.text).encode() if deliverable.kind == "python" else None


def _scratch_file(facts: TaskFacts) -> Writes:
    folders = {facts.survey.workdir, *(posixpath.dirname(d.path) for d in facts.written)}
    return {posixpath.join(folder, "scratch.tmp"): b"notes\n" for folder in sorted(folders)}


FORMS = (
    Variant(
        "key-order",
        "its keys are in another order",
        r"\b(keys?|fields?|properties)\b.*\b((this|that|same|following|given|exact) order\b"
        r"|in order\b(?! to| of)|(sorted|ordered)\b(?! by)|alphabetical)|sort_keys|key order"
        rf"|\b(order|sort\w*) (of |the |its |all )*(keys|fields)|{EXACT}",
        in_each_file(_key_order),
        _key_order_sentence,
    ),
    Variant(
        "whitespace",
        "its whitespace differs",
        r"indent|compact|minif|pretty|whitespace|no spaces|blank line|separators"
        rf"|(single|one) line\b(?! per| for each)|{EXACT}",
        in_each_file(_whitespace),
        _layout_sentence,
    ),
    Variant(
        "final-newline",
        "it ends with or without a newline, unlike the solution's",
        rf"new ?line(?![- ](delimited|separated))|line (ending|feed|break)|\\n"
        rf"|trailing (white)?space|{EXACT}",
        in_each_file(_final_newline),
        _newline_sentence,
    ),
    Variant(
        "comments",
        "it has a comment",
        rf"\bcomments?\b|lines of code|{EXACT}",
        in_each_file(_comments),
        lambda facts, writes: "Write no comments.",
    ),
    Variant(
        "renamed-locals",
        "its local variables have other names",
        rf"variables? (name|call)|{EXACT}",
        in_each_file(_locals),
    ),
    Variant(
        "scratch-file",
        "a scratch file is left behind",
        r"(no|any) (other|extra|additional|stray|temporary) files|\bthe only files?\b"
        r"|\b(only (create|write|leave)|(create|write|leave|contain|hold) only)\b.*\bfiles?\b"
        r"|nothing else|clean ?up|left ?over|exactly \w+ files?|untracked"
        r"|clean work\w* ?(tree|dir|copy)|(tree|status)\b[^.]{0,20}\bclean",
        _scratch_file,
        lambda facts, writes: "Leave no other files behind.",
    ),
)
