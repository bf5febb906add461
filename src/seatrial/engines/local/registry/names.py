"""An image's name, read as Docker reads it."""

import re
from dataclasses import dataclass

from seatrial.engines.protocol import BuildError

HUB = "docker.io"
DIGEST = r"sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128}"

_HOST = re.compile(r"(?:[A-Za-z0-9][A-Za-z0-9.-]*|\[[0-9A-Fa-f:]+\])(?::\d{1,5})?")
_WORD = r"[a-z0-9]+(?:(?:[._]|__|-+)[a-z0-9]+)*"
_REST = re.compile(rf"({_WORD}(?:/{_WORD})*)(?::(\w[\w.-]{{0,127}}))?(?:@({DIGEST}))?", re.ASCII)


@dataclass(frozen=True)
class Reference:
    host: str
    repository: str
    version: str
    """A digest if the name has one, and else a tag."""

    @property
    def digest(self) -> str | None:
        return self.version if ":" in self.version else None


def parse_name(name: str) -> Reference:
    host, slash, rest = name.partition("/")
    if not (slash and (host == "localhost" or re.search("[.:A-Z]", host))):
        host, rest = HUB, name
    found = _REST.fullmatch(rest)
    if not (found and _HOST.fullmatch(host)):
        raise BuildError(
            f"{name!r} is not an image's name. Write it in lower case, as in python:3.11-slim."
        )
    host, repository = HUB if host == f"index.{HUB}" else host, found[1]
    if host == HUB and "/" not in repository:
        repository = f"library/{repository}"
    return Reference(host, repository, found[3] or found[2] or "latest")
