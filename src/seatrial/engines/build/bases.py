"""The base images for which the host can stand in."""

import re
from pathlib import Path

from seatrial.engines.protocol import UnsupportedError

_OFFICIAL = re.compile(r"(?:(?:index\.)?docker\.io/)?(?:library/)?([a-z]+)(?::([^@]+))?(?:@.+)?")


def tag_of(name: str) -> str:
    """An official image's tag, which is empty if it has none."""
    official = _OFFICIAL.fullmatch(name)
    return (official and official[2]) or ""


def family_of(name: str) -> str:
    """``python`` or ``debian``, or an `UnsupportedError` when the host is no stand-in."""
    official = _OFFICIAL.fullmatch(name)
    family, tag = (official[1], official[2] or "") if official else ("", "")
    if family == "python" and not re.search(r"^2|alpine|windows", tag):
        return "python"
    if family in ("debian", "ubuntu") and Path("/etc/debian_version").exists():
        return "debian"
    raise UnsupportedError(
        f"The local engine cannot stand in for the image {name}. It runs the host's own programs, "
        "which pass only for python:3 and, on a Debian-like host, debian and ubuntu. Use Docker."
    )
