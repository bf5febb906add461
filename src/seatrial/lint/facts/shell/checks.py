"""What a shell script demands of the agent's work."""

import re
from collections.abc import Callable, Iterator

from seatrial.lint.facts.commands import command_facts, unwrapped
from seatrial.lint.facts.observations import HOLE, Fact, Kind, Observations, Origin, resolve
from seatrial.lint.facts.shell.syntax import (
    Chain,
    Command,
    If,
    Loop,
    Node,
    Not,
    Pipeline,
    children,
    commands_in,
)
from seatrial.lint.facts.sources import Place

_CHECKS = {"test", "grep", "egrep", "fgrep", "diff", "cmp", "jq"}


class ScriptReader:
    """``embedded`` is given each command, to read any code of another language in it."""

    def __init__(self, file: str, seen: Observations, embedded: Callable[[Command], None]) -> None:
        self._file, self._seen, self._embedded = file, seen, embedded
        self.facts: list[tuple[Fact, bool]] = []

    def read(self, node: Node, *, firm: bool = True, looping: bool = False) -> None:
        if isinstance(node, Command):
            self._command(node, firm, looping, None)
        elif isinstance(node, Pipeline) and all(isinstance(n, Command) for n in node.nodes):
            origin, commands = None, [part for part in node.nodes if isinstance(part, Command)]
            self._give(commands[0])
            for command in commands:
                origin = self._command(command, firm, looping, origin) or origin
        elif isinstance(node, Chain) and _offers_a_choice(node):
            for side in children(node):
                self.read(side, firm=False, looping=looping)
        elif isinstance(node, If) and not _is_demanded(node):
            self.read(node.condition, firm=False, looping=looping)
            is_guarded = any(
                c.program == "test" and re.search(r"-[efds] ", c.source)
                for c in commands_in(node.condition)
            )
            for branch in (node.then, node.otherwise):
                self.read(branch, firm=firm and not is_guarded, looping=looping)
        else:
            for child in children(node):
                self.read(child, firm=firm, looping=looping or isinstance(node, Loop))

    def _give(self, command: Command) -> None:
        if command.program in ("echo", "printf", "cat"):
            self._seen.given.update([*command.words[1:], *(command.heredoc or ())[:1]])

    def _command(
        self, command: Command, firm: bool, looping: bool, piped: Origin | None
    ) -> Origin | None:
        for inner in command.inner:
            self.read(inner, firm=firm, looping=looping)
        self._seen.made.update(command.writes)
        if any(not path.startswith(("/logs/", "/dev/")) for path in command.writes):
            self._give(command)
        if not (words := unwrapped(command.words)):
            return None
        place = Place(self._file, command.line)
        facts = list(
            command_facts(command.words, [place] * len(command.words), command.folder, self._seen)
        )
        facts += [Fact("path", path, place, "read") for path in command.reads]
        origin = _origin(facts) or piped
        facts += _meaning(command, words, place, origin)
        is_absence = "!" in words and command.program == "test" and not firm
        for fact in facts:
            is_firm = not looping if fact.kind == "sleep" else firm and not is_absence
            self.facts.append((fact, is_firm))
        if command.program in _CHECKS and "$?" not in command.source:
            terms = {fact.value for fact in facts} | {origin.name if origin else ""}
            if terms - {""}:
                self._seen.assertion(
                    place, " ".join(command.source.split())[:300], ""
                ).terms |= terms
        if origin and command.program not in ("test", "grep", "cat"):
            self._seen.inspected.add(origin)
        self._embedded(command)
        return origin


def _origin(facts: list[Fact]) -> Origin | None:
    for fact in facts:
        if fact.kind == "path" and fact.how in ("read", "run"):
            return Origin("file" if fact.how == "read" else "output", fact.value)
    return Origin("response") if any(fact.kind in ("port", "route") for fact in facts) else None


def _meaning(
    command: Command, words: list[str], place: Place, origin: Origin | None
) -> Iterator[Fact]:
    """What particular tools demand, beyond their paths."""
    program, operands = command.program, [word for word in words[1:] if not word.startswith("-")]
    options = "".join(word for word in words[1:] if re.match(r"-\w", word))
    if origin and origin.kind == "output" and not origin.name.startswith("/tests/"):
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
        one, other = sorted(
            (resolve(path, command.folder) for path in operands),
            key=lambda p: p.startswith("/tests/"),
        )
        yield Fact("comparison", other, place, "whole", Origin("file", one))


def _offers_a_choice(chain: Chain) -> bool:
    """``a || b`` does, unless ``b`` only reports the failure, or both sides test for one."""
    programs = {command.program for command in commands_in(chain.right)}
    is_negated = any("!" in c.words for c in commands_in(chain.left)) or isinstance(chain.left, Not)
    return (
        chain.operator == "||"
        and not is_negated
        and bool(programs & {*_CHECKS, "true", ":", "cat", "cp"})
    )


def _is_demanded(node: If) -> bool:
    """Whether the condition must hold, or the thing that it denies must, for a good score."""
    condition = " ".join(command.source for command in commands_in(node.condition))
    inner = node.condition
    while len(children(inner)) == 1 and not isinstance(inner, Not | Command):
        inner = children(inner)[0]
    is_denial = isinstance(inner, Not) or bool(re.search(r"\[ ! |test ! ", condition))
    good, bad = (node.otherwise, node.then) if is_denial else (node.then, node.otherwise)
    if isinstance(bad, If):  # An `elif` offers another way.
        return False
    return _fails(bad) or (not _fails(good) and _gives_credit(good))


def _fails(node: Node) -> bool:
    pattern = (
        r"(?i)^exit\b|^return [1-9]|\bfail|^echo \W?0\b|^\w*(reward|score|ok|pass)\w*=(0|false)\b"
    )
    return any(re.search(pattern, c.source) for c in children(node) if isinstance(c, Command))


def _gives_credit(node: Node) -> bool:
    pattern = r"(?i)^echo \W?1\b|^\w*(reward|score|ok|pass|correct)\w*=(?!0\b)"
    return any(re.search(pattern, command.source) for command in commands_in(node))
