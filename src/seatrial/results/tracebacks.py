"""The lines that a failure passed through, from a traceback of Python, pytest or another runner."""

import re
from typing import NamedTuple

_FRAME = re.compile(
    r'^(?:E\s)?\s*File "(?P<a>[^"]+)", line (?P<la>\d{1,9})'
    r"|^\s*(?P<b>[^\s:\"'()]+\.(?:py|go)):(?P<lb>\d{1,9}):(?: |$)"
    r"|^\s+(?:at .*?[( ]|at )(?:file://)?(?P<c>[^\s:()]+\.[cm]?[jt]s):(?P<lc>\d{1,9})"
    r"|^# \(?(?:from function .* )?in (?:test )?file (?P<d>\S+), line (?P<ld>\d{1,9})"
)
_HEADING = re.compile(
    r"^_+ (?:ERROR at \w+ of )?(?P<pytest>[^_\s].*?|_\S.*?) _+$"
    r"|^(?:FAIL|ERROR): (?P<unittest>\w+ \(.*\))$"
    r"|^\s*--- FAIL: (?P<go>\S+)|^not ok \d+ -? ?(?P<tap>.+)$"
)
_END = re.compile(r"^(=+ .* =+|-+ Captured .* -+|={20,})$")
_MAX_LINE = 2000


class Frame(NamedTuple):
    path: str
    """As it was printed in the sandbox."""
    line: int


def frames_in(text: str) -> tuple[Frame, ...]:
    """Outermost first."""
    frames, is_innermost_first = [], False
    for line in text.split("\n"):
        if len(line) < _MAX_LINE and (found := _FRAME.match(line)):
            path, number = filter(None, found.groups())
            frames.append(Frame(path, int(number)))
            is_innermost_first = bool(found["c"] or found["d"])
    return tuple(reversed(frames) if is_innermost_first else frames)


def failure_sections(output: str) -> dict[str, str]:
    """What a runner printed under each failed test's heading."""
    sections: dict[str, list[str]] = {}
    lines: list[str] = []
    for line in output.split("\n"):
        if len(line) >= _MAX_LINE:
            continue
        if heading := _HEADING.match(line):
            name = next(filter(None, heading.groups()))
            # Of two files' tests with one name, nothing tells which section is whose.
            lines = []
            sections[name] = [] if name in sections else lines
        elif _END.match(line):
            lines = []
        else:
            lines.append(line)
    return {name: "\n".join(lines) for name, lines in sections.items()}
