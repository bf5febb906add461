"""Blanking the values of the host's variables, and putting them back.

A mask is as long as its value, so that an archive or a database stays whole. It begins with a tag
made from the variable's name, so that work which was saved can be run again.
"""

import base64
import binascii
import hashlib
import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import AnyStr
from urllib.parse import quote

from seatrial._util.tree import Entry
from seatrial.engines.protocol import BuildError, EngineError

_SHORTEST_FORM = 10
_TAR_BLOCK, _TAR_MAGIC, _TAR_MAGIC_AT = 512, b"ustar", 257
_URL_PASSWORD = re.compile(r"://[^/\s:]*:([^/\s]+)@")
_BASE64_LINES = re.compile(rb"^(?:[A-Za-z0-9+/]{76}\n)*[A-Za-z0-9+/=]{4,76}\n", re.MULTILINE)

_Swaps = Sequence[tuple[bytes, bytes]]
_CREDENTIAL_NAME = re.compile(
    r"KEY|TOKEN|SECRET|PASS|CRED|AUTH(?!ORS?(_|$))|COOKIE|SESSION|PRIVATE|CERT|SIGNATURE|WEBHOOK"
    r"|BEARER|CONNECTION_?STRING|_PWD|(^|_)(PAT|PIN|PW|DSN|JWT|OTP|SALT|SK)(_|$)",
    re.IGNORECASE,
)
_CREDENTIAL_VALUE = re.compile(
    r"://[^/\s]+@|PRIVATE KEY|(?i:(password|pwd|secret|token|key|sig)\W?[=:]|bearer )"
    r"|\b(sk-|[sr]k_live_|gh[opsur]_|github_pat_|glpat-|hf_|xox.-|AKIA|ASIA|AIza|eyJ)"
)
_LONG_WORD = re.compile(r"[A-Za-z0-9]{20,}|[0-9a-fA-F-]{36}")


class Masks:
    def __init__(self, values: Mapping[str, str], returnable: Collection[str] = ()) -> None:
        """Only the ``returnable`` are put back, so that writing a mask earns a task nothing new."""
        self.values = values
        rows = [(name, *pair) for name in sorted(values) for pair in _pairs(name, values[name])]
        # Where two variables have one value, the mask is that of the one which can be put back.
        rows.sort(key=lambda row: (-len(row[1]), row[0] not in returnable))
        self._blanks = [(form, mask) for _, form, mask in rows]
        self._returns = [(mask, form) for name, form, mask in rows if name in returnable]

    def blank(self, text: AnyStr) -> AnyStr:
        return _swapped(text, self._blanks)

    def restore(self, text: AnyStr) -> AnyStr:
        return _swapped(text, self._returns)

    def blank_tree(self, entries: Sequence[Entry]) -> list[Entry]:
        return [e._replace(path=self.blank(e.path), data=self.blank(e.data)) for e in entries]

    def restore_tree(self, entries: Sequence[Entry]) -> list[Entry]:
        return [e._replace(path=self.restore(e.path), data=self.restore(e.data)) for e in entries]

    @contextmanager
    def blanking_errors(self) -> Iterator[None]:
        """An engine's errors quote what a build or a container printed."""
        try:
            yield
        except EngineError as error:
            error.args = (self.blank(str(error)),)
            if isinstance(error, BuildError):
                error.log = self.blank(error.log)
            raise


def holds_mask(entries: Sequence[Entry], name: str) -> bool:
    start = re.compile(re.escape(_tag(name)) + rb"[*~]")
    return any(start.search(e.data) or start.search(os.fsencode(e.path)) for e in entries)


def is_a_number(value: str) -> bool:
    return not value.strip().strip("0123456789.")


def _tag(name: str) -> bytes:
    return f"*{hashlib.sha256(os.fsencode(name)).hexdigest()[:4]}".encode()


def _pairs(name: str, value: str) -> Iterator[tuple[bytes, bytes]]:
    """Each way in which the value may be printed, with its mask."""
    value = value.strip()
    others = [
        value.replace("'", "'\\''"),  # As by `set -x`.
        json.dumps(value)[1:-1],
        repr(value)[1:-1],
        quote(os.fsencode(value), safe=""),
        base64.b64encode(os.fsencode(value)).decode(),
        *_URL_PASSWORD.findall(value),
        *map(str.strip, value.splitlines()),
    ]
    forms = dict.fromkeys([value, *(form for form in others if len(form) >= _SHORTEST_FORM)])
    for number, form in enumerate(map(os.fsencode, forms)):
        label = os.fsencode(str(number) if number else re.sub(r"\W", "_", name, flags=re.ASCII))
        # Its end is marked, or the mask of a shorter value would be the start of a longer one's.
        yield form, (_tag(name) + b"*" + label).ljust(len(form), b"*")[: len(form) - 1] + b"~"


def _swapped(text: AnyStr, swaps: _Swaps) -> AnyStr:
    if not swaps:
        return text
    if isinstance(text, str):
        data = text.encode(errors="surrogatepass")
        return _swapped(data, swaps).decode(errors="surrogatepass")

    def within(block: re.Match[bytes]) -> bytes:
        with suppress(binascii.Error):
            old = base64.b64decode(block[0])
            if (new := _replaced(old, swaps)) != old and base64.encodebytes(old) == block[0]:
                return base64.encodebytes(new)
        return block[0]

    # The gate's scripts carry binary files in base64, and so do some logs.
    return _BASE64_LINES.sub(within, _replaced(text, swaps))


def _with_tar_checksums(data: bytes) -> bytes:
    """The header of an archive's member ends the archive if a name in it changed."""
    if not data.startswith(_TAR_MAGIC, _TAR_MAGIC_AT):
        return data
    blocks = [data[start : start + _TAR_BLOCK] for start in range(0, len(data), _TAR_BLOCK)]
    for number, block in enumerate(blocks):
        if block.startswith(_TAR_MAGIC, _TAR_MAGIC_AT):
            before, after = block[:148], block[156:]
            blocks[number] = before + b"%06o\0 " % sum(before + b" " * 8 + after) + after
    return b"".join(blocks)


def _replaced(data: bytes, swaps: _Swaps) -> bytes:
    swapped = data
    for old, new in swaps:
        swapped = swapped.replace(old, new)
    return data if swapped == data else _with_tar_checksums(swapped)


def looks_like_a_credential(name: str, value: str) -> bool:
    """A false alarm only costs the user one option."""
    is_random = any(re.search(r"\d", word) for word in _LONG_WORD.findall(value))
    return is_random or bool(_CREDENTIAL_NAME.search(name) or _CREDENTIAL_VALUE.search(value))
