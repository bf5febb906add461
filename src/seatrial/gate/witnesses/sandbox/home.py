"""Seatrial's own folder in the container, and the scripts that go there."""

from functools import cache
from pathlib import Path

HOME = "/tmp/.seatrial-inputs"
LOG = f"{HOME}/log"


@cache
def script(name: str) -> str:
    return (Path(__file__).parent / "scripts" / name).read_text()


def printf_format(data: bytes) -> str:
    """One shell word with which `printf` writes these bytes, whatever they are."""
    signs = {ord("%"): "%%", ord("\\"): "\\\\", ord("\n"): "\\n", ord("'"): "\\047"}
    text = "".join(signs.get(b) or (chr(b) if 32 <= b < 127 else f"\\{b:03o}") for b in data)
    return "'\\055" + text[1:] + "'" if text.startswith("-") else f"'{text}'"
