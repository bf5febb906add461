"""The two ends of a file that is too large to read whole, and changing them in place."""

import base64
import json
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from itertools import product
from typing import Self

END_BYTES = 32 << 10

_COMMAS_TRIED = 40
_JSON_KEY = re.compile(rb'"[^"]*" *:')


@dataclass(frozen=True)
class Excerpt:
    head: bytes
    tail: bytes
    size: int
    """Of the whole file."""
    other_keys: tuple[str, ...] = ()
    """The JSON keys that only its middle has."""

    @classmethod
    def of(cls, head: bytes, tail: bytes, size: int, keys: bytes = b"") -> Self:
        """Cut so that the ends, joined, are a smaller file of the same format."""
        head, tail = _as_json(head, tail) or _whole_lines(head, tail)
        others = (key for key in _JSON_KEY.findall(keys) if key not in head and key not in tail)
        return cls(head, tail, size, tuple(k.decode(errors="replace").rstrip(" :") for k in others))

    @property
    def data(self) -> bytes:
        return self.head + self.tail

    def write_command(self, path: str, data: bytes, *, by_line: bool) -> str | None:
        """Give the file the ends that ``data`` has. None if there is no telling where they meet."""
        cut = self._cut_in(data, by_line=by_line)
        if cut is None:
            return None
        name = shlex.quote(path)
        middle = f"tail -c +{len(self.head) + 1} {name} | head -c -{len(self.tail)}"
        parts = "\n".join([_printing(data[:cut]), middle, _printing(data[cut:])])
        return f'whole=$(mktemp)\n{{\n{parts}\n}} > "$whole"\ncat "$whole" > {name}\nrm "$whole"'

    def _cut_in(self, data: bytes, *, by_line: bool) -> int | None:
        if data.startswith(self.head):
            return len(self.head)
        if data.endswith(self.tail):
            return len(data) - len(self.tail)
        if not (by_line and self.head.endswith(b"\n")):
            return None
        lines = data.split(b"\n")
        count = self.head.count(b"\n") * (len(lines) - 1) // self.data.count(b"\n")
        return sum(len(line) + 1 for line in lines[:count])


def _printing(data: bytes) -> str:
    return f"base64 -d <<'END_OF_PART'\n{base64.encodebytes(data).decode()}END_OF_PART"


def _as_json(head: bytes, tail: bytes) -> tuple[bytes, bytes] | None:
    if not head.lstrip().startswith((b"[", b"{")) or re.match(rb".*[]}]\r?\n[\[{]", head):
        return None
    ends = [comma.end() for comma in re.finditer(b",", head)][-_COMMAS_TRIED:]
    starts = [comma.end() for comma in re.finditer(b",", tail)][:_COMMAS_TRIED]
    # Between records if possible, since a cut within one joins the halves of two.
    ends.sort(key=lambda end: head[end - 2 : end - 1] not in b"]}")
    starts.sort(key=lambda start: tail[start - 2 : start - 1] not in b"]}")
    for end, start in product(ends, starts):
        with suppress(ValueError, RecursionError):
            json.loads(head[:end] + tail[start:])
            return head[:end], tail[start:]
    return None


def _whole_lines(head: bytes, tail: bytes) -> tuple[bytes, bytes]:
    if b"\0" in head + tail or b"\n" not in head or b"\n" not in tail.rstrip():
        return head, tail
    return head[: head.rindex(b"\n") + 1], tail[tail.index(b"\n") + 1 :]
