"""The host's side of ``exec_helper.bash``."""

import os
import secrets
import shlex
from functools import cache
from pathlib import Path

import docker

from seatrial.engines.docker.stream import ExecStream, deadline_in


class ExecHelperGoneError(Exception):
    """Something in the container killed the helper, or the container stopped."""


@cache
def _script() -> bytes:
    return Path(__file__).with_suffix(".bash").read_bytes().replace(b"\r\n", b"\n")


class ExecHelper:
    def __init__(self, api: docker.APIClient, container: str) -> None:
        # In POSIX mode bash skips $BASH_ENV, which belongs to the task's own commands.
        self._stream = ExecStream(api, container, ["bash", "--posix"], user="root", stdin=True)
        self._unsent = _script()

    def ask(self, *words: str, timeout: float | None, enclosed: bytes = b"") -> tuple[int, bytes]:
        """Call one of the script's functions, and return its status and output."""
        mark = secrets.token_hex(8)
        request = f"{shlex.join(words)}; printf '{mark}%03d' $?\n"
        reply, deadline = bytearray(), deadline_in(timeout)
        try:
            self._stream.write(self._unsent + os.fsencode(request) + enclosed)
        except OSError as error:
            raise ExecHelperGoneError from error
        self._unsent = b""
        length = len(mark) + 3
        while reply[-length:-3] != mark.encode():
            chunk = self._stream.read(deadline)
            if not chunk:
                raise ExecHelperGoneError
            reply += chunk
        return int(reply[-3:]), bytes(reply[:-length])

    def close(self) -> None:
        self._stream.close()


def enclose(data: bytes) -> bytes:
    """Any bytes as one line for ``printf %b``. If nothing reads it, bash takes it for a comment."""
    escaped = data.replace(b"\\", b"\\\\").replace(b"\0", b"\\x00").replace(b"\n", b"\\n")
    return b"#%s\\c\n" % escaped


def records(reply: bytes, width: int) -> list[list[bytes]]:
    """A reply's NUL-ended fields, in rows."""
    fields = reply.split(b"\0")[:-1]
    return [fields[start : start + width] for start in range(0, len(fields) - width + 1, width)]
