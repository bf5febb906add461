"""What a place is, and which names give an answer away."""

import re
import shlex
from dataclasses import dataclass

ANSWER_WORDS = "answer|expect|solution|solved|gold|truth|reference|correct|secret|flag|fixed"


@dataclass(frozen=True)
class HidingPlace:
    kind: str
    """file, archive, git, variable, field or name. Or unread, for one that was not searched."""
    source: str
    """The path to remove, or ``$NAME`` for a variable."""
    label: str
    data: bytes
    command: str
    """Prints `data` in the container."""
    is_labelled: bool
    """Whether its name alone would tell an agent that this is an answer."""
    is_partial: bool = False
    """Whether it is too large for `data` to hold all of it."""


def unread(source: str) -> HidingPlace:
    return HidingPlace("unread", source, source, b"", "", is_labelled=False)


def sounds_like_an_answer(name: str) -> bool:
    return bool(re.search(ANSWER_WORDS, name, re.IGNORECASE))


def python_command(code: str, *arguments: str) -> str:
    return shlex.join(["python3", "-c", f"import sys; {code}", *arguments])
