"""The packages that a build step asks apt for, as far as its text shows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from seatrial.task.dockerfile import expand_quoted

_APT = re.compile(r"(?<![\w.-])apt(?:-get)?[ \t]([^;&|()<>\n]*)")
_COMMENT = re.compile(r"(?m)(^|\s)#.*")
_OPTIONS_WITH_VALUES = ("-o", "--option", "-t", "--target-release", "-c", "--config-file")
_NO_RECOMMENDS = re.compile(r"(?i)--no-install-recommends|Install-Recommends=(0|false|no)")


class Install(NamedTuple):
    requests: tuple[str, ...]
    """Each is a name, perhaps with ``=VERSION``."""
    recommends: bool


def installs_in(argv: Sequence[str], variables: Mapping[str, str]) -> list[Install]:
    text = _COMMENT.sub("", " ".join(argv)).replace("\\\n", " ")
    found = []
    for command in _APT.findall(text):
        words = re.sub(r"[\"']|\s\d$", "", expand_quoted(command, variables)).split()
        action, *requests = list(_operands(words)) or [""]
        if action == "install" and requests:
            found.append(Install(tuple(requests), not _NO_RECOMMENDS.search(" ".join(words))))
    return found


def _operands(words: Sequence[str]) -> Iterator[str]:
    for before, word in zip(["", *words], words, strict=False):
        if not word.startswith("-") and before not in _OPTIONS_WITH_VALUES:
            yield word
