"""What a shell test such as ``[ "$(cat answer.txt)" = 42 ]`` demands."""

import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from seatrial.lint.facts.observations import HOLE, Fact, Origin
from seatrial.lint.facts.shell.syntax import Node, ShellCommand, commands_in
from seatrial.lint.facts.sources import Place

_EQUAL, _UNEQUAL = ("=", "==", "-eq"), ("!=", "-ne")
# What comes out of these is still the answer, or a part of it. A count or a checksum is not.
_TIDIES = {"cat", "tr", "xargs"}
_PICKS = {"head", "tail", "sed", "cut", "awk", "jq"}

OriginOf = Callable[[ShellCommand], Origin | None]


class Printed(NamedTuple):
    """The output of a substitution."""

    origin: Origin
    keys: tuple[str, ...]
    is_whole: bool


def is_inequality(command: ShellCommand) -> bool:
    """Whether a test succeeds when some output is not what was expected."""
    return _compares(command, _UNEQUAL) and "" not in command.words


def equality_facts(command: ShellCommand, place: Place, origin_of: OriginOf) -> Iterator[Fact]:
    if not (_compares(command, _EQUAL) or is_inequality(command)):
        return
    sides = {n: _printed(node, origin_of) for n, node in command.printed_by.items()}
    for position, mine in sides.items():
        if mine is None or mine.origin.is_the_tests_own:
            continue
        opposite = 3 if position == 1 else 1
        word, other = command.words[opposite], sides.get(opposite)
        is_pattern = command.source.startswith("[[") and re.search(r"[*?]", word)
        if mine.origin.kind == "mode":
            yield from _status_facts(mine, word, place)
        elif word and HOLE not in word and not is_pattern:
            yield Fact("answer", word, place, "==", mine.origin, mine.keys)
        elif other and other.origin.is_the_tests_own:
            how = "whole" if mine.is_whole and other.is_whole else ""
            yield Fact("comparison", other.origin.name, place, how, mine.origin, mine.keys)


def _status_facts(printed: Printed, word: str, place: Place) -> Iterator[Fact]:
    fields, values = re.findall(r"%\w", printed.keys[0]), re.split("[ :]", word)
    for field, value in zip(fields, values, strict=False):
        if field == "%a" and re.fullmatch(r"[0-7]{3,4}", value):
            yield Fact("mode", value[-3:], place, origin=printed.origin)
        elif field in ("%U", "%G") and HOLE not in value:
            yield Fact("owner", value, place, origin=printed.origin)


def _compares(command: ShellCommand, operators: tuple[str, ...]) -> bool:
    return bool(command.printed_by) and len(command.words) == 4 and command.words[2] in operators


def _printed(node: Node, origin_of: OriginOf) -> Printed | None:
    commands = [c for c in commands_in(node) if c.program not in ("", ":", "true", "echo")]
    origin = origin_of(commands[0]) if commands else None
    if origin is None or origin.kind == "response" or origin.name.startswith("/logs/verifier"):
        return None
    filters = commands if origin.kind == "file" else commands[1:]
    programs = {command.program for command in filters}
    if programs == {"stat"} and origin.kind == "file":
        return Printed(Origin("mode", origin.name), (" ".join(commands[0].words),), is_whole=False)
    if not programs <= _TIDIES | _PICKS:
        return None
    keys: tuple[str, ...] = ()
    for command in (command for command in filters if command.program == "jq"):
        query = next((word for word in command.words[1:] if not word.startswith("-")), "")
        if not re.fullmatch(r"(\.\w+)+", query):
            return None
        keys += tuple(query.split(".")[1:])
    return Printed(origin, keys, is_whole=programs <= _TIDIES)
