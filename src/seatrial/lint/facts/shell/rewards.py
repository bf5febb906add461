"""The ways through ``test.sh``: whether each writes a reward, and whether it heeds the tests."""

import re
from collections.abc import Callable, Iterator
from itertools import pairwise, takewhile
from typing import NamedTuple

from seatrial.lint.facts.commands import script_of, unwrapped
from seatrial.lint.facts.installs import python_packages
from seatrial.lint.facts.shell.syntax import (
    Block,
    Chain,
    If,
    Loop,
    Node,
    Not,
    Pipeline,
    ShellCommand,
    children,
    commands_in,
    walk,
)

# These fail only when the machine does, and then there should be no reward.
_NEVER_FAIL = set(
    """
    : true echo printf cd pushd popd set shopt export source . mkdir rm cp mv ln chmod chown touch
    cat tee tail head ls sleep apt apt-get apk yum dnf pip pip3 curl wget git date id useradd umask
    unset command which type sed awk tr cut wc sort find tar mktemp dirname basename pwd read kill
    pkill deactivate
    """.split()
)
_RUNNER = re.compile(r"(^|[ /])(pytest|unittest|jest|vitest|bats|(npm|go|cargo) (run )?test)( |$)")
_PASSES_ALONG = {"tee", "tail", "head", "cat", "sed", "awk", "tr", "cut", "sort"}


class RewardState(NamedTuple):
    written: bool = False
    errexit: bool = False
    pipefail: bool = False
    succeeded: bool = True


class Ending(NamedTuple):
    """A way for the script to end with no reward."""

    how: str
    """errexit, exit or end."""
    command: ShellCommand | None = None


class Masked(NamedTuple):
    """A run of the tests, and the command whose status is read in place of its own."""

    check: ShellCommand
    by: ShellCommand
    is_piped: bool = False


def is_check(command: ShellCommand) -> bool:
    """Whether a command can fail because of the agent's work."""
    words = unwrapped(command.words)
    if not words:
        return any(map(is_check, (c for node in command.inner for c in commands_in(node))))
    is_set_up = (
        "install" in words[:5]
        or words[:2] in (["uv", "venv"], ["uv", "init"], ["uv", "add"])
        or words[1:3] == ["-m", "venv"]
    )
    never_fails = words[0].rpartition("/")[2] in _NEVER_FAIL or words in (["sh"], ["bash"])
    return not (never_fails or is_set_up)


def runs_a_suite(command: ShellCommand) -> bool:
    """Whether it is a test runner, or a program from a folder of tests."""
    words = unwrapped(command.words)
    if not is_check(command) or command.program == "test" or "--version" in words:
        return False
    script = script_of(words)
    is_own = script and re.search(r"(^|/)(tests/|test_)", script[0])
    return bool(is_own or _RUNNER.search(" ".join(words)))


def unrewarded_endings(
    script: Node, shebang: str, writes_reward: Callable[[ShellCommand], bool]
) -> list[Ending]:
    flow = _Flow(writes_reward)
    start = RewardState(errexit=bool(re.search(r" -\w*e", shebang)))
    flow.end(Ending("end"), flow.run(script, {start}, tested=False))
    return flow.endings


class _Flow:
    def __init__(self, writes_reward: Callable[[ShellCommand], bool]) -> None:
        self._writes_reward = writes_reward
        self._returned: set[RewardState] = set()
        self.endings: list[Ending] = []

    def run(self, node: Node, states: set[RewardState], *, tested: bool) -> set[RewardState]:
        """``tested`` is true where ``set -e`` does not apply, as in a condition."""
        if not states:
            return states
        match node:
            case ShellCommand():
                return self._stop_on_failure(self._command(node, states), node, tested)
            case Block():
                return self._block(node, states, tested)
            case Pipeline():
                return self._pipeline(node, states, tested)
            case Not():
                after = self.run(node.node, states, tested=True)
                return {state._replace(succeeded=not state.succeeded) for state in after}
            case Chain():
                after = self.run(node.left, states, tested=True)
                going_on = {state for state in after if state.succeeded == (node.operator == "&&")}
                return (after - going_on) | self.run(node.right, going_on, tested=tested)
            case If():
                after = self.run(node.condition, states, tested=True)
                taken = {state for state in after if state.succeeded}
                others = {state._replace(succeeded=True) for state in after - taken}
                after_then = self.run(node.then, taken, tested=tested)
                return after_then | self.run(node.otherwise, others, tested=tested)
            case Loop():
                return self.run(node.body, states, tested=tested)

    def _block(self, block: Block, states: set[RewardState], tested: bool) -> set[RewardState]:
        if block.kind == "trap":
            is_safe = any(map(self._writes_reward, commands_in(block)))
            return {state._replace(written=state.written or is_safe) for state in states}
        outer, endings = self._returned, len(self.endings)
        self._returned = set() if block.kind == "function" else outer
        before = states
        for node in block.nodes:
            states = self.run(node, states, tested=tested)
        if block.kind == "function":
            states, self._returned = states | self._returned, outer
        goes_on = tested or not any(state.errexit for state in before)
        if block.kind == "subshell" and goes_on:  # Its ending is only a failure of its own.
            if self.endings[endings:]:
                states |= {state._replace(succeeded=False) for state in before}
            del self.endings[endings:]
        return states

    def _pipeline(
        self, pipeline: Pipeline, states: set[RewardState], tested: bool
    ) -> set[RewardState]:
        commands = commands_in(pipeline)
        writes, after = any(map(self._writes_reward, commands)), set()
        for state in states:
            deciding = commands if state.pipefail else commands[-1:]
            outcomes = (True, False) if any(map(is_check, deciding)) else (True,)
            after |= {
                state._replace(written=state.written or writes, succeeded=s) for s in outcomes
            }
        culprit = next(filter(is_check, commands), None)
        return self._stop_on_failure(after, culprit, tested) if culprit else after

    def _command(self, command: ShellCommand, states: set[RewardState]) -> set[RewardState]:
        if self._writes_reward(command):
            states = {state._replace(written=True) for state in states}
        if command.program == "set":
            return {_with_options(state, command.words) for state in states}
        if command.program == "return":
            succeeded = command.words[1:] in ([], ["0"])
            self._returned |= {state._replace(succeeded=succeeded) for state in states}
            return set()
        if command.program == "exit":
            self.end(Ending("exit", command), states)
            return set()
        return {
            state._replace(succeeded=outcome) for state in states for outcome in _outcomes(command)
        }

    def _stop_on_failure(
        self, states: set[RewardState], command: ShellCommand, tested: bool
    ) -> set[RewardState]:
        stopped = {s for s in states if s.errexit and not s.succeeded and not tested}
        self.end(Ending("errexit", command), stopped)
        return states - stopped

    def end(self, ending: Ending, states: set[RewardState]) -> None:
        """Record an ending, if it can come before a reward is written."""
        if any(not state.written for state in states):
            self.endings.append(ending)


def _outcomes(command: ShellCommand) -> tuple[bool, ...]:
    if command.program == "test" and re.search(r"\$\{?PWD", command.source):
        return ("!=" in command.words,)  # A guard against an image with no working folder.
    if command.program == "test" and any(word.startswith("/tests/") for word in command.words):
        return ("!" not in command.words,)
    if command.program == "false":
        return (False,)
    return (True, False) if is_check(command) else (True,)


def _with_options(state: RewardState, words: list[str]) -> RewardState:
    for before, word in pairwise(words):
        if re.fullmatch(r"[-+]\w*e\w*", word):
            state = state._replace(errexit=word[0] == "-")
        elif word == "errexit":
            state = state._replace(errexit=before.startswith("-"))
        elif word == "pipefail":
            state = state._replace(pipefail=before.startswith("-"))
    return state._replace(succeeded=True)


def masked_checks(script: Node) -> Iterator[Masked]:
    has_pipefail = any("pipefail" in command.words for command in commands_in(script))
    for node in walk(script):
        if isinstance(node, If):
            yield from _masked(node.condition, has_pipefail)
        elif isinstance(node, Chain) and any(c.writes for c in commands_in(node.right)):
            yield from _masked(node.left, has_pipefail) if node.operator == "&&" else ()
        elif isinstance(node, Block):
            for position, reader in enumerate(node.nodes[1:], 1):
                if _reads_status(reader):
                    yield from _masked(node.nodes[position - 1], has_pipefail)
                    yield from _overwritten(node.nodes[:position])


def _reads_status(node: Node) -> bool:
    first = [command for command in commands_in(node) if command.words != [":"]][:1]
    return any("$?" in command.source and command.program in ("", "test") for command in first)


def _masked(node: Node, has_pipefail: bool) -> Iterator[Masked]:
    commands = commands_in(node)
    if isinstance(node, Block | Not) and children(node):
        yield from _masked(children(node)[-1], has_pipefail)
    elif isinstance(node, Chain) and node.operator == "&&":
        yield from _masked(node.right, has_pipefail)
    elif commands and (check := next(filter(_runs_tests, commands[:-1]), None)):
        last = commands[-1]
        is_piped = isinstance(node, Pipeline) and last.program in _PASSES_ALONG and not has_pipefail
        if is_piped or (isinstance(node, Chain) and last.program in ("true", ":", "echo")):
            yield Masked(check, last, is_piped)


def _overwritten(earlier: list[Node]) -> Iterator[Masked]:
    """``$?`` after the tests and then an ``echo`` is the status of the ``echo``."""
    after = list(takewhile(_only_tidies, reversed(earlier)))
    before = earlier[: len(earlier) - len(after)]
    if after and before and isinstance(check := before[-1], ShellCommand) and _runs_tests(check):
        yield Masked(check, commands_in(after[0])[-1])


def _only_tidies(node: Node) -> bool:
    commands = commands_in(node)
    is_plain = isinstance(node, ShellCommand | Chain) and "$?" not in commands[0].source
    return is_plain and all(one.program in _NEVER_FAIL for one in commands)


def _runs_tests(command: ShellCommand) -> bool:
    if command.program in ("test", "grep", "") or not is_check(command):
        return False
    return python_packages(command.words) is None or "pytest" in command.words
