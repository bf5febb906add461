"""Looser forms of a check in a shell script."""

import re
from collections.abc import Iterator

from seatrial.gate.checks.variants.demand import Demand
from seatrial.gate.results import Replacement

_WORD = r"""(?:"\$\([^()]*\)"|"[^"]*"|'[^']*'|[^\s;&|<>()]+)"""
_FILES = rf"\b(?:diff|cmp)(?: +-[qsu]+)* +({_WORD}) +({_WORD})"
# How to read each of two files that are compared.
_READINGS = {"result-order": "<(sort {})", "final-newline": "<(awk 1 {})"}


def ways(demand: Demand, file: str, text: str, line: int) -> Iterator[list[Replacement]]:
    old = "".join(text.split("\n")[line - 1 : line])
    for pattern, new in _changes(demand, is_bash="bash" in text.partition("\n")[0]):
        if (changed := re.sub(pattern, new, old, count=1)) != old:
            yield [Replacement(file, line, f"{old}\n", f"{changed}\n")]


def _changes(demand: Demand, *, is_bash: bool) -> Iterator[tuple[str, str]]:
    word = re.escape(demand.swap.old) if demand.swap else ""
    if demand.kind in ("unstated-mode", "size"):
        test = r"(?:\[\[? +|\btest +)\"?\$\((?:stat|wc) [^()]*\)\"? +(?:{}) +[\w\"':]+(?: +\]\]?)?"
        yield test.format("==?|-eq|-l[te]"), "true"
        yield test.format("!=|-ne"), "false"
    elif demand.kind == "source-search":
        yield rf"""\bgrep(?: +-\w+)* +(["']?){word}\1 +{_WORD}""", "true"
    elif demand.kind == "unstated-message":  # Some complaint is still needed.
        yield rf"""(?i)(\bgrep(?: +-[qiE]+)* +)(["']?){word}\2(?= +\S*err)""", r"\1."
    elif demand.subject.startswith("exit-") and demand.allowed_by:
        status = demand.subject.removeprefix("exit-")
        yield rf" (-eq|==?) {status}\b", " -ne 0"
        yield rf" (-ne|!=) {status}\b", " -eq 0"
    elif demand.kind == "unstated-value" and demand.allowed_by:
        yield rf""" ==? +(["']?){word}\1(?= +\])""", ' != ""'
    elif (reading := _READINGS.get(demand.kind)) and is_bash:
        sides = " ".join(reading.format(side) for side in (r"\1", r"\2"))
        yield _FILES, f"diff {sides}"
