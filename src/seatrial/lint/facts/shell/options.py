"""Whether a shell option can be changed with no effect but the one that is meant."""

import re
from collections.abc import Sequence
from itertools import dropwhile

from seatrial.lint.facts.shell.rewards import masked_checks
from seatrial.lint.facts.shell.syntax import (
    Block,
    If,
    Node,
    Pipeline,
    ShellCommand,
    commands_in,
    walk,
)

_JUDGE_NOTHING = {"", ":", "echo", "printf", "exit", "mkdir", "set"}
# A reader that stops early, as `head` does, makes the tests die of a broken pipe.
_READ_TO_THE_END = {"tee", "tail", "cat", "tr", "cut", "sort"}
_COMPARISON = re.compile(r'(?:\[\[? |test )?"?\$\{?(\?|\w+)\}?"? (-eq|==?|-ne|!=) "?0"?(?: \]\]?)?')
_SAVED_STATUS = re.compile(r'(\w+)="?\$\?"?')
_ZERO = re.compile(r"""echo ["']?0(\.0)?["']?( *>.*)?""")


def can_drop_errexit(script: Node, check: ShellCommand) -> bool:
    """Whether, with ``set +e`` before a check, its failure earns 0 and nothing else changes."""
    statements = _statements(script)
    place = next((n for n, node in enumerate(statements) if _starts_with(node, check)), None)
    if place is None:
        return False
    rest, status = statements[place + 1 :], "?"
    saved = rest and isinstance(rest[0], ShellCommand) and _SAVED_STATUS.fullmatch(rest[0].source)
    if saved:
        status, rest = saved[1], list(dropwhile(_only_prints, rest[1:]))
    is_redirected = bool(rest) and _is_a_redirection(rest[0])
    match rest[1:] if is_redirected else rest:
        case [If() as decision, *tail] if on_failure := _failure_branch(decision, status):
            branches = commands_in(Block([decision.then, decision.otherwise]))
            writers = [c for c in commands_in(on_failure) if is_redirected or not _is_idle(c)]
            return (
                all(command.program in _JUDGE_NOTHING for command in branches)
                and bool(writers)
                and all(_ZERO.fullmatch(command.source) for command in writers)
                and all(map(_is_idle, commands_in(Block(tail))))
            )
    return False


def can_set_pipefail(script: Node) -> bool:
    """Whether the only pipes whose status is read are those that hide a failure of the tests."""
    masking = [masked.check for masked in masked_checks(script) if masked.is_piped]
    statements = [node for node in _statements(script) if not _is_a_redirection(node)]
    unheeded = [
        node
        for node, following in zip(statements, [*statements[1:], Block([])], strict=True)
        if not any("$?" in command.source for command in commands_in(following)[:1])
    ]
    return all(
        any(pipe is node for node in unheeded) or _passes_on(pipe, masking)
        for pipe in walk(script)
        if isinstance(pipe, Pipeline)
    )


def _statements(node: Node) -> list[Node]:
    if isinstance(node, Block) and node.kind == "group":
        return [statement for inner in node.nodes for statement in _statements(inner)]
    return [node]


def _starts_with(node: Node, command: ShellCommand) -> bool:
    return (node.nodes[0] if isinstance(node, Pipeline) else node) is command


def _failure_branch(decision: If, status: str) -> Node | None:
    match _statements(decision.condition):
        case [ShellCommand() as test] if found := _COMPARISON.fullmatch(test.source):
            if found[1] == status:
                return decision.then if found[2] in ("-ne", "!=") else decision.otherwise
    return None


def _is_a_redirection(node: Node) -> bool:
    """That of a compound command is parsed as a ``:`` before it."""
    return isinstance(node, ShellCommand) and node.words == [":"] and bool(node.writes)


def _only_prints(node: Node) -> bool:
    return isinstance(node, ShellCommand) and node.program in ("echo", "printf") and _is_idle(node)


def _is_idle(command: ShellCommand) -> bool:
    writes_a_file = any(not path.startswith("/dev/") for path in command.writes)
    return command.program in _JUDGE_NOTHING and not writes_a_file


def _passes_on(pipe: Pipeline, checks: Sequence[ShellCommand]) -> bool:
    return any(_starts_with(pipe, check) for check in checks) and all(
        isinstance(node, ShellCommand) and node.program in _READ_TO_THE_END
        for node in pipe.nodes[1:]
    )
