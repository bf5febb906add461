"""Text that is fit to print: short, and with nothing that a terminal or CI runner would obey."""

import re
from collections.abc import Sequence

_TERMINAL_CODES = re.compile(r"\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(\x07|\x1b\\))")
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
# A CI runner obeys `::` at the start of a line, and `##[` anywhere in one.
_RUNNER_COMMANDS = re.compile(r"(?m)(^(?:[^\S\n]|[\u200b\ufeff])*:(?=:)|##(?=(?:vso)?\[))")


def inert(text: str) -> str:
    """Text that GitHub Actions would not obey: ``::error::`` becomes ``: :error::``."""
    return "\r".join(_RUNNER_COMMANDS.sub(r"\1 ", part) for part in text.split("\r"))


def inert_json(text: str) -> str:
    """The same for JSON, whose values stay as they are."""
    return text.replace("##[", "#\\u0023[").replace("##vso[", "#\\u0023vso[")


def plain(text: str) -> str:
    """Text with no colours, and nothing else that a terminal would obey."""
    text = _TERMINAL_CODES.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    return _CONTROL_CHARACTERS.sub("\ufffd", text).encode(errors="replace").decode()


def first_few(names: Sequence[str], shown: int = 3) -> str:
    """A few of the names, and how many more there are."""
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(names[:shown]) + more
