"""Reading files that came out of a sandbox, which may be huge or not text at all."""

import os
import re
from pathlib import Path

MAX_LOG_BYTES = 400_000

_TERMINAL_CODES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def read_log(folder: Path, name: str, limit: int = MAX_LOG_BYTES) -> str:
    """A file as plain text, less its middle if it is long. Empty if it is not in ``folder``."""
    path = folder / name
    if not is_file_within(path, folder):
        return ""
    with path.open("rb") as file:
        excess = os.fstat(file.fileno()).st_size - limit
        data = file.read(limit // 2 if excess > 0 else limit)
        if excess > 0:
            file.seek(excess, os.SEEK_CUR)
            data += f"\n[{excess} bytes left out]\n".encode() + file.read(limit // 2)
    return plain(data.decode(errors="replace"))


def is_file_within(path: Path, folder: Path) -> bool:
    """Another tool's job may hold links to any file on this machine."""
    real = Path(os.path.realpath(path))
    return real.is_relative_to(os.path.realpath(folder)) and real.is_file()


def plain(text: str) -> str:
    """Text with no colours, and nothing else that a terminal would obey."""
    text = _TERMINAL_CODES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL_CHARACTERS.sub("\ufffd", text).encode(errors="replace").decode()
