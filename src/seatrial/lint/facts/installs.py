"""Commands that install or download something."""

import re
from collections.abc import Sequence
from itertools import pairwise

from seatrial.lint.facts.commands import is_external
from seatrial.lint.facts.observations import HOLE

_TAKES_A_VALUE = re.compile(
    r"-[rcitpfCeo]|--(requirement|constraint|(extra-)?index(-url)?|default-index|target|prefix|root"
    r"|cache-dir|python|log|src|find-links|platform|config-settings|trusted-host|timeout|retries"
    r"|(no|only)-binary|editable|progress-bar|upgrade-strategy|index-strategy|root-user-action"
    r"|default-timeout|with-requirements|python-version|proxy|cert|directory|project)"
)
_OTHER_INSTALL = re.compile(
    r"(apk add|(yum|dnf|conda|mamba|gem|cargo|go|brew) install|(npm|pnpm) (install|i|ci)"
    r"|yarn (add|install)|go (get|mod download)|uv (add|sync)|playwright install)\b"
)
_OFFLINE = {"--no-index", "--offline"}


def python_packages(words: Sequence[str]) -> list[str] | None:
    """The requirements that a pip or uv command names, or None for any other command."""
    program, arguments = words[0].rpartition("/")[2], list(words[1:])
    if program.startswith("python") and arguments[:2] == ["-m", "pip"]:
        program, arguments = "pip", arguments[2:]
    elif program == "uv" and arguments[:1] in (["pip"], ["tool"]):
        program, arguments = "pip", arguments[1:]
    if program == "uvx" or (program == "uv" and arguments[:1] == ["run"]):
        extras = _values(arguments, ("--with", "-w", "--from"))
        return extras if extras or program == "uvx" else None
    if not re.fullmatch(r"pip[\d.x]*", program) or "install" not in arguments:
        return None
    arguments = arguments[arguments.index("install") :]
    editable = [value for value in _values(arguments, ("-e", "--editable")) if "://" in value]
    return editable + [
        word
        for before, word in pairwise(arguments)
        if not word.startswith("-") and not _TAKES_A_VALUE.fullmatch(before)
    ]


def is_unpinned(requirement: str) -> bool:
    if "://" in requirement:
        return not re.search(r"@[0-9a-f]{40}\b|#sha256=|\.whl$", requirement)
    is_local = requirement.startswith((".", "/")) or requirement.endswith((".whl", ".gz", ".zip"))
    return not (is_local or HOLE in requirement or re.search(r"(==|@)[^*]+$", requirement))


def apt_action(words: Sequence[str]) -> tuple[str, list[str]] | None:
    """Such as ``("install", ["curl"])``."""
    if words[0].rpartition("/")[2] not in ("apt", "apt-get"):
        return None
    operands = [word for before, word in pairwise(words) if word[:1] != "-" and before != "-o"]
    return (operands[0], operands[1:]) if operands else None


def installs(words: Sequence[str]) -> bool:
    """Whether a command gets packages from a registry."""
    if _OFFLINE & set(words):
        return False
    if (packages := python_packages(words)) is not None:
        is_local = packages and all(name.startswith((".", "/")) for name in packages)
        return not is_local and bool(packages or "-r" in words or words[0].endswith("uvx"))
    action = apt_action(words)
    return action[0] == "install" if action else bool(_OTHER_INSTALL.match(" ".join(words)))


def downloads(words: Sequence[str]) -> str | None:
    """The address that a command fetches from outside."""
    program = words[0].rpartition("/")[2]
    is_fetch = program in ("curl", "wget") or (program == "git" and {"clone", "fetch"} & set(words))
    addresses = (word for word in words if re.match(r"(--url=)?\w+://|git@", word))
    return next(filter(is_external, addresses), None) if is_fetch else None


def _values(arguments: Sequence[str], flags: tuple[str, ...]) -> list[str]:
    joined = [word.partition("=")[2] for word in arguments if word.partition("=")[0] in flags]
    return [value for flag, value in pairwise(arguments) if flag in flags] + [*filter(None, joined)]
