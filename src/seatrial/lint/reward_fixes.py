"""Edits to ``test.sh`` after which the tests' own status decides the reward."""

import re

from seatrial.lint.facts.shell.rewards import is_check, runs_a_suite
from seatrial.lint.facts.shell.syntax import Block, Loop, Node, ShellCommand, commands_in, walk
from seatrial.lint.results import Fix

_REWARD = "/logs/verifier/reward.txt"
_OPENING = re.compile(r"(#.*\n)*")
_STOPS_ON_FAILURE = re.compile(r"(?m)^(set|#!.*) -\w*e")


def rewarding(text: str, script: Node) -> Fix | None:
    """Write 0 first, and 1 once the tests pass. None unless one command settles that."""
    commands = commands_in(script)
    suites = list(filter(runs_a_suite, commands))
    if not suites or not _settles_it(text, script, suites):
        return None
    last = suites[-1]
    start = _offset(text, last)
    end = start + len(last.source)
    passing = f"{last.source.removeprefix('exec ')} && echo 1 > {_REWARD}"
    # Braces keep a pipe or a redirection that follows with the tests.
    new = passing if re.match(r" *(#.*)?(\n|$)", text[end:]) else f"{{ {passing}; }}"
    opening = _OPENING.match(text)
    top = opening.end() if opening else 0
    zero = f"mkdir -p /logs/verifier\necho 0 > {_REWARD}\n"
    return Fix(1, text, text[:top] + zero + text[top:start] + new + text[end:])


def saving_status(text: str, check: ShellCommand, last: ShellCommand) -> Fix | None:
    """For tests on a line of their own, whose status is read after other commands have run."""
    end = text.find("\n", _offset(text, check) + len(check.source))
    read = text.find("$?", _offset(text, last))
    is_alone = not re.search(r"\|\||&&|;", text[_offset(text, check) : end])
    if not 0 <= end < read or not is_alone or check.heredoc or _STOPS_ON_FAILURE.search(text):
        return None
    indent = re.match(r"\s*", text.split("\n")[check.line - 1])
    saved = f"\n{indent[0] if indent else ''}tests_status=$?"
    return Fix(1, text, f"{text[:end]}{saved}{text[end:read]}$tests_status{text[read + 2 :]}")


def without_early_exit(text: str, command: ShellCommand) -> Fix | None:
    """A subshell keeps the status for whatever writes the reward, and lets the script go on."""
    new = ("set +e\n" if _STOPS_ON_FAILURE.search(text) else "") + f"({command.source})"
    reads_a_variable = re.search(r"\$[{\w]", command.source)
    return Fix(command.line, command.source, new) if reads_a_variable else None


def _settles_it(text: str, script: Node, suites: list[ShellCommand]) -> bool:
    last, commands = suites[-1], commands_in(script)
    holders = (node for node in walk(script) if node is not script and node is not last)
    repeats = any(
        (isinstance(node, Loop | ShellCommand) or _is_a_function(node))
        and any(one is last for one in commands_in(node))
        for node in holders
    )
    later = commands[next(n for n, one in enumerate(commands) if one is last) + 1 :]
    # A test of a status only passes on what the tests found.
    more_checks = any(is_check(c) and c.program != "exit" and "$" not in c.source for c in later)
    stops = _STOPS_ON_FAILURE.search(text) and not re.search(r"set \+\w*e|\|", text)
    return not (repeats or more_checks or last.heredoc) and (len(suites) == 1 or bool(stops))


def _is_a_function(node: Node) -> bool:
    return isinstance(node, Block) and node.kind == "function"


def _offset(text: str, command: ShellCommand) -> int:
    line_start = sum(len(line) + 1 for line in text.split("\n")[: command.line - 1])
    return text.find(command.source, line_start)
