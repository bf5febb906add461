"""What a shell script demands of the agent's work."""

import re
from collections.abc import Callable, Iterator

from seatrial.lint.facts.commands import command_facts, script_of, unwrapped
from seatrial.lint.facts.observations import HOLE, Fact, Kind, Observations, Origin, resolve
from seatrial.lint.facts.shell.equalities import equality_facts, is_inequality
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
)
from seatrial.lint.facts.sources import Place

_CHECKS = {"test", "grep", "egrep", "fgrep", "diff", "cmp", "jq"}


class ScriptReader:
    """``embedded`` is given each command, to read any code of another language in it."""

    def __init__(
        self, file: str, seen: Observations, embedded: Callable[[ShellCommand], None]
    ) -> None:
        self._file, self._seen, self._embedded = file, seen, embedded
        self.facts: list[tuple[Fact, bool]] = []
        self._last_output: Origin | None = None
        self._captured: dict[str, Origin] = {}
        self._origins: dict[int, Origin | None] = {}
        """Of each command that has been read, by its identity."""

    def read(self, node: Node, *, firm: bool = True, looping: bool = False) -> None:
        firm = firm and not _is_optional(node)
        if isinstance(node, ShellCommand):
            self._command(node, firm, looping, None)
        elif isinstance(node, Pipeline) and all(isinstance(n, ShellCommand) for n in node.nodes):
            origin, commands = None, [part for part in node.nodes if isinstance(part, ShellCommand)]
            self._give(commands[0])
            for command in commands:
                origin = self._command(command, firm, looping, origin) or origin
        elif isinstance(node, If):
            is_demanded = _is_demanded(node)
            self._read_condition(node.condition, firm and is_demanded, looping)
            is_guarded = not is_demanded and any(map(_tests_a_path, commands_in(node.condition)))
            for branch in (node.then, node.otherwise):
                self.read(branch, firm=firm and not is_guarded, looping=looping)
        elif isinstance(node, Chain):
            self._read_condition(node.left, firm, looping)
            self.read(node.right, firm=firm, looping=looping)
        else:
            for child in children(node):
                self.read(child, firm=firm, looping=looping or isinstance(node, Loop))

    def _read_condition(self, node: Node, firm: bool, looping: bool) -> None:
        """Whether what a condition denies is demanded depends on what follows it."""
        if not _is_denial(node):
            self.read(node, firm=firm, looping=looping)
            return
        for command in commands_in(node):
            self._command(command, firm, looping, None)

    def _origin(self, command: ShellCommand, facts: list[Fact]) -> Origin | None:
        """Where the text that a command prints or searches comes from."""
        paths = {fact.how: fact.value for fact in reversed(facts) if fact.kind == "path"}
        hosts = [fact.how for fact in facts if fact.kind in ("port", "route")]
        if "run" in paths or hosts:
            is_run = "run" in paths
            output = Origin("output", paths["run"]) if is_run else Origin("response", "", hosts[0])
            self._last_output = output
            self._captured |= dict.fromkeys(command.writes, output)
            return output
        if "read" in paths:
            return self._captured.get(paths["read"], Origin("file", paths["read"]))
        # A variable that is echoed into a pipe most likely holds the last program's output.
        is_echoed = command.program in ("echo", "printf") and command.words[-1] == HOLE
        return self._last_output if is_echoed or "<<<" in command.source else None

    def _give(self, command: ShellCommand) -> None:
        if command.program in ("echo", "printf", "cat"):
            self._seen.given.update([*command.words[1:], *(command.heredoc or ())[:1]])

    def _command(
        self, command: ShellCommand, firm: bool, looping: bool, piped: Origin | None
    ) -> Origin | None:
        for inner in command.inner:
            self.read(inner, firm=firm, looping=looping)
        self._seen.made.update(command.writes)
        if any(not path.startswith(("/logs/", "/dev/")) for path in command.writes):
            self._give(command)
        if not (words := unwrapped(command.words)):
            return None
        place = Place(self._file, command.line)
        places = [place] * len(command.words)
        facts = list(command_facts(command.words, places, command.folder, self._seen))
        facts += [Fact("path", path, place, "read") for path in command.reads]
        origin = self._origins[id(command)] = self._origin(command, facts) or piped
        facts += _meaning(command, words, place, origin)
        for fact in equality_facts(command, place, lambda other: self._origins.get(id(other))):
            facts.append(fact)
            origin = fact.origin
            self._seen.inspected.update(filter(None, [origin]))
        self.facts += [(fact, not looping if fact.kind == "sleep" else firm) for fact in facts]
        terms = {*(fact.value for fact in facts), origin.name if origin else ""} - {""}
        if command.program in _CHECKS and terms:
            text = " ".join(command.source.split())[:300]
            self._seen.assertion(place, text, test="").terms |= terms
        if origin and command.program not in ("test", "grep", "cat"):
            self._seen.inspected.add(origin)
        self._embedded(command)
        return origin


def _meaning(
    command: ShellCommand, words: list[str], place: Place, origin: Origin | None
) -> Iterator[Fact]:
    """What particular tools demand, beyond their paths."""
    program, operands = command.program, [word for word in words[1:] if not word.startswith("-")]
    options = "".join(word for word in words[1:] if re.match(r"-\w", word))
    if (script := script_of(words)) and not script[0].startswith("/tests/"):
        yield from (Fact("variable", name, place) for name in command.variables)
    if program == "sleep" and operands and re.fullmatch(r"\d+\.?\d*", operands[0]):
        yield Fact("sleep", operands[0], place)
    elif origin is None or origin.is_the_tests_own:
        return
    elif program.endswith("grep") and operands and not re.search("[vc]", options):
        is_plain = "F" in options or not re.search(r"[|\[\\*+?]", operands[0])
        how = "==" if "x" in options or re.fullmatch(r"\^.*\$", operands[0]) else "in"
        kind: Kind = "answer" if how == "==" else "text"
        yield from [Fact(kind, operands[0].strip("^$"), place, how, origin)] if is_plain else ()
    elif program == "jq" and operands and "//" not in operands[0]:
        code = re.sub(r'(?<!has\()"[^"]*"', "", operands[0])
        for key in re.findall(r'(?<![\d$])\.([A-Za-z_]\w*)|has\("(\w+)"\)', code):
            yield Fact("key", key[0] or key[1], place, "", origin)
    elif re.fullmatch(r"(sha\d+|md5)sum", program):
        yield Fact("checksum", origin.name, place, origin=origin)
    elif program == "sort" and re.search("[cC]", options):
        yield Fact("order", "", place, origin=origin)
    elif program in ("diff", "cmp") and len(operands) == 2 and HOLE not in "".join(operands):
        paths = [resolve(path, command.folder) for path in operands]
        one, other = sorted(paths, key=lambda path: path.startswith("/tests/"))
        yield Fact("comparison", other, place, "whole", Origin("file", one))


def _is_optional(node: Node) -> bool:
    """Whether a statement can succeed without some of the things that it names."""
    if not isinstance(node, Chain):
        return isinstance(node, ShellCommand | Not) and _is_denial(node)
    if _is_denial(node.left):  # `[ ! -f x ] && fail` demands x.
        return node.operator == "||"
    # So does `[ -f x ] || fail`, unlike `[ -f x ] || [ -f y ]` and `[ -f x ] && fail`.
    programs = {command.program for command in commands_in(node.right)}
    has_a_fallback = bool(programs & {*_CHECKS, "true", ":", "cat", "cp"})
    return has_a_fallback if node.operator == "||" else _fails(Block([node.right]))


def _tests_a_path(command: ShellCommand) -> bool:
    return command.program == "test" and bool({"-e", "-f", "-d", "-s"} & set(command.words))


def _is_denial(node: Node) -> bool:
    while isinstance(node, Block) and len(node.nodes) == 1:
        node = node.nodes[0]
    if isinstance(node, Chain):
        return _is_denial(node.left)
    if isinstance(node, ShellCommand):
        return node.words[:2] == ["test", "!"] or is_inequality(node)
    return isinstance(node, Not)


def _is_demanded(node: If) -> bool:
    """Whether the condition must hold, or the thing that it denies must, for a good score."""
    is_denial = _is_denial(node.condition)
    good, bad = (node.otherwise, node.then) if is_denial else (node.then, node.otherwise)
    if isinstance(bad, If) or _gives_credit(bad):  # An `elif` offers another way.
        return False
    return _fails(bad) or (not _fails(good) and _gives_credit(good))


def _fails(node: Node) -> bool:
    pattern = (
        r"(?i)^exit\b|^return [1-9]|\bfail|^echo \W?0\b|^\w*(reward|score|ok|pass)\w*=(0|false)\b"
    )
    return any(re.search(pattern, c.source) for c in children(node) if isinstance(c, ShellCommand))


def _gives_credit(node: Node) -> bool:
    pattern = r"(?i)^echo \W?1\b|^\w*(reward|score|ok|pass|correct)\w*=(?!0\b)"
    return any(re.search(pattern, command.source) for command in commands_in(node))
